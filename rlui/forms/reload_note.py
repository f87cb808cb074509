"""The sidebar's offer to reload a user's file that has been saved since a run, a sweep or a tuning loaded it."""

from collections.abc import Callable

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from rlcore.analysis.verdicts import listed
from rlcore.core.model import explain
from rlcore.envs.user.scripts import Script
from rlcore.live.commands import Press
from rlcore.live.job_runner import JobRunner
from rlcore.live.runner import Runner
from rlcore.plugins.baselines import BASELINES
from rlcore.plugins.catalogue import own_algorithms, own_environments
from rlcore.plugins.reloading import baseline_scripts, reload, training_scripts
from rlui.live.layouts import forget_layouts
from rlui.server.visitors import in_classroom
from rlui.text import plain, show_problem

_POLLING_SECONDS = 1.5


def note_place() -> DeltaGenerator | None:
    """None in a classroom, where one visitor's click would change everyone's code."""
    has_files = own_environments() or own_algorithms() or BASELINES
    return st.sidebar.container(key="reload-note", gap=None) if has_files and not in_classroom() else None


def reload_note(page: str, runner: Runner) -> None:
    if place := note_place():
        with place:
            _offer_for_run(page, runner)


def job_reload_note(page: str, runner: JobRunner | None, place: DeltaGenerator | None) -> None:
    """For a sweep or a tuning. Its place is at the top, but its runner is known only after the form."""
    if runner and place:
        with place:
            _offer_for_jobs(page, runner)


@st.fragment(run_every=_POLLING_SECONDS)
def _offer_for_run(page: str, runner: Runner) -> None:
    session, experiment = runner.session, st.session_state.get(f"{page}.described")
    if experiment is None:
        return
    # Another tab may have reloaded a file already, and this run then still has the earlier code.
    is_restarting = session and st.session_state.get(f"{page}.reloaded") is session.scripts
    in_run = session.scripts if session and not is_restarting else []
    trained = [*in_run, *training_scripts(experiment)]
    restarts = any(script.edited_files for script in trained)

    def restart() -> None:
        if restarts and session:
            st.session_state[f"{page}.reloaded"] = session.scripts  # which it keeps until its new run is built
            st.session_state[f"{page}.autoplay"] = True
            runner.send(Press(kind="reset"))

    effect = "Reloading starts a new run. The present curves stay in grey, and the run goes to Recent."
    _offer(page, [*trained, *baseline_scripts(experiment)], effect * restarts, restart)


@st.fragment(run_every=_POLLING_SECONDS)
def _offer_for_jobs(page: str, runner: JobRunner) -> None:
    _offer(page, runner.scripts, "Reloading clears the scores, so first download any that you need.", runner.stop)


def _offer(page: str, scripts: list[Script], effect: str, on_reload: Callable[[], None]) -> None:
    if not (edited := {path: time for script in scripts for path, time in script.edited_files.items()}):
        return
    names = listed([f"**{plain(path.name)}**" for path in edited])
    st.markdown(f"{names} {'has' if len(edited) == 1 else 'have'} changed.")
    failed_for, problem = st.session_state.get(f"{page}.reload_problem", (None, ""))
    if problem and failed_for == edited:
        show_problem(f"Nothing was reloaded. {problem}")
    elif effect:
        st.caption(effect)
    if st.button("Reload", key=f"{page}.reload", icon=":material/refresh:", type="tertiary"):
        st.session_state[f"{page}.reload_problem"] = edited, (problem := _reload(scripts))
        if not problem:
            on_reload()
        st.rerun()


def _reload(scripts: list[Script]) -> str:
    """Returns why it failed, if it did."""
    try:
        reload(scripts)
    except (Exception, SystemExit) as error:  # in the user's code
        return explain(error)
    forget_layouts()
    return ""
