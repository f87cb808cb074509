"""The "Who won?" button, and the statistics behind it."""

from collections.abc import Callable

import streamlit as st

from rlcore.exports.comparison import compare_run_set
from rlcore.exports.run_set import Runs, RunSet
from rlui.server.queues import COMPARISONS
from rlui.server.visitors import visitor
from rlui.text import plain

_TARGET_HELP = (
    "Steps are counted until the training return reaches this. The default is the environment's reward threshold, or "
    "else 90 % of the way from the best initial return to the best final one."
)


@st.fragment
def who_won(runs: Callable[[], Runs], *, key: str = "who-won") -> None:
    if st.button("Who won?", key=key, icon=":material/trophy:", type="primary", width="stretch"):
        _dialog(runs)


def chosen_target(run_set: RunSet) -> float | None:
    """The return that the user has set as the target for this environment."""
    return st.session_state.get(_target_key(run_set))


@st.dialog("Who won?", width="large")
def _dialog(runs: Callable[[], Runs]) -> None:
    waiting = st.empty()
    try:
        with (
            st.spinner("Comparing the seeds…"),
            COMPARISONS.turn(visitor(), lambda words: waiting.caption(words) if words else waiting.empty()),
        ):
            run_set = RunSet.of(runs())
            comparison = compare_run_set(run_set, chosen_target(run_set))
    except ValueError as error:
        st.info(plain(str(error)))
        return
    st.html(comparison.html)
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown("Target return", help=_TARGET_HELP, width="content")
        st.number_input(
            "Target return",
            value=None,
            step=1.0,
            format="%g",
            key=_target_key(run_set),
            placeholder="" if comparison.target is None else f"{comparison.target:g}",
            label_visibility="collapsed",
            persist_state="session",
            width=170,
        )
        st.space("stretch")
        st.button("Update", icon=":material/refresh:", help="Training continues behind this window.", type="tertiary")


def _target_key(run_set: RunSet) -> str:
    return f"target.{run_set.environment_title}"
