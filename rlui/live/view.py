"""The live view of a page, and the runner behind it."""

import secrets
from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from functools import partial

import streamlit as st

from rlcore.core.experiment import Experiment
from rlcore.live.commands import Acknowledge, Configure, Keep, RunTo
from rlcore.live.form_state import FormState
from rlcore.live.registry import REGISTRY, wait_until_kept
from rlcore.live.reopening import resume
from rlcore.live.runner import Runner
from rlcore.training.live_run import LiveRun
from rlui.live.charts import Slots
from rlui.locations import ASSETS_URL, SOCKET_URL
from rlui.server.visitors import visitor

DEMONSTRATION = "home"  # the page whose run is never kept under Recent
_KEEPING_SECONDS = 3.0
_SHOWN_RUNNER = "shown_runner"

# Streamlit resends this with every rerun, so the real code is served as files.
_LOADER = f"""
export default ({{ parentElement, data, setTriggerValue }}) => {{
  const load = (name) => import(`${{location.origin}}{ASSETS_URL}/${{name}}.js`);
  const view = Promise.all([load("live/main"), load("common/reruns")]).then(([main, reruns]) => {{
    const mounted = main.mount(parentElement, data);
    reruns.formWasApplied();
    reruns.followRun(mounted, data.revision, () => setTriggerValue("outdated", true));
    return mounted;
  }});
  return () => view.then((mounted) => mounted.close());
}};
"""


@dataclass(frozen=True)
class Opening:
    """How to make a page's first run, when that is not just the form's experiment at step 0."""

    make: Callable[[], LiveRun]
    clock: int = 0  # it is trained up to this step, unless it is there already

    @classmethod
    def at(cls, experiment: Experiment, clock: int, or_later: bool = False) -> "Opening":
        """The experiment's run at this step, from the nearest of the visitor's files."""
        return cls(partial(resume, visitor(), experiment, clock, or_later), clock)

    def start(self, runner: Runner, form: Experiment) -> None:
        runner.send(Configure(experiment=form, opening=self.make))
        if self.clock:
            runner.send(RunTo(clock=self.clock))


def _token(page: str) -> str:
    """This tab's secret name for its run on this page. It never appears in a link."""
    return st.session_state.setdefault(f"{page}.token", secrets.token_urlsafe(18))


def page_runner(page: str) -> Runner:
    """The page's runner. If it has expired, a new one resumes its run."""
    runner = REGISTRY.runner_for(_token(page), visitor(), is_work=page != DEMONSTRATION)
    if (before := st.session_state.get(f"{page}.runner")) is not runner:
        st.session_state[f"{page}.runner"] = runner
        if before and before.position and before.form.requested and not runner.session:
            experiment, clock = before.position
            Opening.at(experiment, clock, or_later=True).start(runner, before.form.requested)
    return runner


def keep_last_run() -> None:
    """Save the previous page's run to Recent now, since its socket closes only after this page is drawn."""
    runner = st.session_state.pop(_SHOWN_RUNNER, None)
    leaving = [runner] if runner and len(runner.listeners) <= 1 else []  # another tab may be watching the same lesson
    for runner in leaving:
        runner.send(Keep())
    wait_until_kept(leaving, _KEEPING_SECONDS)


def state_to_follow(page: str) -> FormState:
    """The run's state for its form. It has no settings until the run has applied the form's last edit."""
    state = st.session_state[f"{page}.drawn"] = page_runner(page).form
    current = state.requested == st.session_state.get(f"{page}.described", state.requested)
    return state if current else replace(state, requested=None, in_force=None)


def acknowledge(page: str, followed: FormState) -> None:
    """Call it once the form shows the run's current settings, so that they do not count as the user's edits."""
    if followed.in_force and followed.in_force != followed.requested:
        page_runner(page).send(Acknowledge(experiment=followed.in_force))
        st.session_state[f"{page}.described"] = followed.in_force


def take_over(page: str, token: str) -> None:
    """Make this the page's run, as after a reload."""
    st.session_state[f"{page}.token"] = token


def forget(page: str) -> None:
    """Reset the page's widgets to their defaults, and release its run, which goes to Recent."""
    token = st.session_state.get(f"{page}.token", "")
    if (
        page != DEMONSTRATION
        and (runner := REGISTRY.find(token))
        and (session := runner.session)
        and session.holds_work
    ):
        st.session_state["replaced_work"] = True
    REGISTRY.release(token)
    for key in [key for key in st.session_state if str(key).startswith(f"{page}.")]:
        del st.session_state[key]


def play_on_arrival(page: str) -> None:
    """Reset the page to its default experiment, and start that as soon as it is shown."""
    forget(page)
    st.session_state[f"{page}.autoplay"] = True


def live_view(
    page: str, experiment: Experiment | None, charts: Slots, *, detailed: bool, addressed: bool = False
) -> None:
    """Show the page's run. Without an experiment (the form has an error), the last one stays.

    If `addressed`, the address bar holds the experiment.
    """
    runner, drawn = page_runner(page), st.session_state.get(f"{page}.drawn")
    if experiment:
        opening = st.session_state.pop(f"{page}.opening", None)
        opening.start(runner, experiment) if opening else runner.send(Configure(experiment=experiment))
        st.session_state[f"{page}.described"] = experiment
    st.session_state[_SHOWN_RUNNER] = runner
    if drawn and (drawn.replaced_work or st.session_state.get("replaced_work")):
        _point_to_recent()
    data = {
        "revision": drawn and drawn.revision,
        "rerun": secrets.token_hex(4),  # new each time, so that the script runs on every rerun
        "detailed": detailed,
        "addressed": addressed,
        "charts": [[asdict(chart) for chart in slot] for slot in charts],
        "socket": f"{SOCKET_URL}/{_token(page)}",
        "autoplay": st.session_state.pop(f"{page}.autoplay", False),
    }
    component = st.components.v2.component("live_view", js=_LOADER, isolate_styles=False)
    component(key=f"live-{page}", data=data, on_outdated_change=lambda: None)


def _point_to_recent() -> None:
    """Once in a session is enough."""
    if not st.session_state.get("told_of_recent"):
        st.session_state["told_of_recent"] = True
        st.toast("The run before this one is kept under **Recent**, on the Runs page.", icon=":material/history:")
