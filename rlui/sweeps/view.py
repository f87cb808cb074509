"""The live plot of this tab's sweep, and its downloads."""

import secrets
from functools import partial
from threading import Lock
from typing import Any, NamedTuple

import streamlit as st

from rlcore.exports.tables import csv_bytes
from rlcore.live.registry import REGISTRY
from rlcore.live.sweep_runner import SweepRunner
from rlcore.plugins.catalogue import own_algorithms, own_environments
from rlcore.storage.sharing import to_toml
from rlcore.sweeps.composing import BASE_FILE, command_line
from rlcore.sweeps.sweep import Sweep
from rlui.live.opening import open_in_playground
from rlui.locations import ASSETS_URL
from rlui.server.visitors import visitor
from rlui.sweeps.form import MAX_POINTS, MAX_RUNS, OPENING, PAGE, form_values
from rlui.sweeps.socket import RUNNERS, SWEEP_SOCKET_URL

_LOADER = f"""
export default ({{ parentElement, data, setTriggerValue }}) => {{
  const load = (name) => import(`${{location.origin}}{ASSETS_URL}/${{name}}.js`);
  const view = Promise.all([load("sweeps/main"), load("common/reruns")]).then(([main, reruns]) => {{
    const mounted = main.mount(parentElement, data, (run) => setTriggerValue("open", {{ ...run, drawn: data.drawn }}));
    reruns.formWasApplied();
    return mounted;
  }});
  return () => view.then((mounted) => mounted.close());
}};
"""
_RUNNER, _PLANS = f"{PAGE}.sweep_runner", f"{PAGE}.plans"
_DRAWINGS_KEPT, _VISITORS_REMEMBERED = 3, 100


class _Latest(NamedTuple):
    runner: SweepRunner
    form: dict[str, Any]


_latest: dict[str, _Latest] = {}  # by visitor, since session state does not survive a reload
_latest_lock = Lock()


def return_to_latest_sweep() -> None:
    """In a new session, set the widgets as they were for the visitor's latest sweep."""
    if _RUNNER not in st.session_state and f"{PAGE}.opened" not in st.session_state:
        if latest := _latest.get(visitor()):
            st.session_state[f"{PAGE}.opened"] = latest.runner.results.plan.sweep.base
            st.session_state.update(latest.form)
        elif not own_environments() and not own_algorithms():  # a user's own code comes first
            st.session_state[f"{PAGE}.opened"] = OPENING


def configure(sweep: Sweep) -> None:
    with _latest_lock:
        latest = _latest.pop(visitor(), None)
        if _RUNNER not in st.session_state:
            allocation = partial(REGISTRY.allocation, visitor())
            st.session_state[_RUNNER] = SweepRunner(sweep, allocation, latest.runner if latest else None)
        _latest[visitor()] = _Latest(st.session_state[_RUNNER], form_values())
        if len(_latest) > _VISITORS_REMEMBERED:
            del _latest[next(iter(_latest))]
    st.session_state[_RUNNER].configure(sweep)


def sweep_view(*, current: bool) -> None:
    """While the form has an error, the last sweep stays, and is not `current`."""
    if (runner := st.session_state.get(_RUNNER)) is None:
        return
    token = st.session_state.setdefault(f"{PAGE}.sweep_token", secrets.token_urlsafe(18))
    RUNNERS[token] = runner
    component = st.components.v2.component("sweep_view", js=_LOADER, isolate_styles=False)
    data = {"socket": f"{SWEEP_SOCKET_URL}/{token}", "current": current, "drawn": secrets.token_hex(4)}
    # The click on a point may also be what applies typed values. It opens a point of the sweep that was drawn.
    plans = dict([*st.session_state.get(_PLANS, {}).items()][-_DRAWINGS_KEPT:]) | {data["drawn"]: runner.results.plan}
    st.session_state[_PLANS] = plans
    chosen = component(key="sweep-view", data=data, on_open_change=lambda: None).open
    plan = chosen and plans.get(chosen["drawn"])
    if plan and chosen["point"] < len(plan.points) and chosen["arm"] < len(plan.arms[0]):
        open_in_playground(plan.sweep.base.but(arms=[plan.arms[chosen["point"]][chosen["arm"]]]))
    _downloads(runner)


def _downloads(runner: SweepRunner) -> None:
    def table() -> bytes:
        with runner.lock:
            return csv_bytes(runner.results.sheet())

    sweep = runner.results.plan.sweep
    with st.container(horizontal=True, vertical_alignment="center", key="sweep-downloads"):
        help = "A row per algorithm and point: the mean score so far, and its 95 % interval."
        st.download_button(
            "Table as CSV", table, "sweep.csv", "text/csv", help=help, on_click="ignore", icon=":material/download:"
        )
        with st.popover("Command line", icon=":material/terminal:"):
            st.caption("The same numbers from a terminal, on every core.")
            st.code(command := command_line(sweep), language=None, wrap_lines=True)
            if BASE_FILE in command.split():
                st.download_button(f"Download {BASE_FILE}", to_toml(sweep.base), BASE_FILE, on_click="ignore")
        st.caption(f"Here: up to {MAX_POINTS} points and {MAX_RUNS:,} runs, on one core, while this page stays open.")
