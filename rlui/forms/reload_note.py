"""The sidebar's offer to reload a user's file that has been saved since the run loaded it."""

import streamlit as st

from rlcore.analysis.verdicts import listed
from rlcore.core.model import explain
from rlcore.envs.user.scripts import Script
from rlcore.live.commands import Press
from rlcore.live.runner import Runner
from rlcore.plugins.baselines import BASELINES
from rlcore.plugins.catalogue import own_algorithms, own_environments
from rlcore.plugins.reloading import baseline_scripts, reload, training_scripts
from rlui.live.layouts import forget_layouts
from rlui.server.visitors import in_classroom
from rlui.text import plain, show_problem

_POLLING_SECONDS = 1.5


def reload_note(page: str, runner: Runner) -> None:
    """Not in a classroom, where one visitor's click would change everyone's code."""
    if (own_environments() or own_algorithms() or BASELINES) and not in_classroom():
        with st.container(key="reload-note", gap=None):
            _offer(page, runner)


@st.fragment(run_every=_POLLING_SECONDS)
def _offer(page: str, runner: Runner) -> None:
    session, experiment = runner.session, st.session_state.get(f"{page}.described")
    if experiment is None:
        return
    # Another tab may have reloaded a file already, and this run then still has the earlier code.
    is_restarting = session and st.session_state.get(f"{page}.reloaded") is session.scripts
    in_run = session.scripts if session and not is_restarting else []
    scripts = [*in_run, *training_scripts(experiment), *baseline_scripts(experiment)]
    if not (edited := {path: time for script in scripts for path, time in script.edited_files.items()}):
        return
    names = listed([f"**{plain(path.name)}**" for path in edited])
    st.markdown(f"{names} {'has' if len(edited) == 1 else 'have'} changed.")
    failed_for, problem = st.session_state.get(f"{page}.reload_problem", (None, ""))
    restarts = any(script.edited_files for script in [*in_run, *training_scripts(experiment)])
    if problem and failed_for == edited:
        show_problem(f"Nothing was reloaded. {problem}")
    elif restarts:
        st.caption("Reloading starts a new run. The present curves stay in grey, and the run goes to Recent.")
    if st.button("Reload", key=f"{page}.reload", icon=":material/refresh:", type="tertiary"):
        st.session_state[f"{page}.reload_problem"] = edited, _reload(page, runner, scripts, restarts)
        st.rerun()


def _reload(page: str, runner: Runner, scripts: list[Script], restarts: bool) -> str:
    """Returns why it failed, if it did."""
    try:
        reload(scripts)
    except (Exception, SystemExit) as error:  # in the user's code
        return explain(error)
    forget_layouts()
    if restarts and (session := runner.session):
        st.session_state[f"{page}.reloaded"] = session.scripts  # which it keeps until its new run is built
        st.session_state[f"{page}.autoplay"] = True
        runner.send(Press(kind="reset"))
    return ""
