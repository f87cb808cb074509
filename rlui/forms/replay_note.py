"""The sidebar's note that a run has changes still to replay."""

import streamlit as st

from rlcore.analysis.numbers import counted
from rlcore.live.commands import RunTo
from rlcore.live.form_state import Waiting
from rlcore.live.runner import Runner


def replay_note(runner: Runner, waiting: Waiting | None) -> None:
    """The container is always drawn, so that the widgets below are not recreated when the note appears."""
    with st.container(key="replay-note", gap=None):
        if waiting is None:
            return
        edits = [counted(waiting.edits, "change")] * bool(waiting.edits)
        what = " and ".join(edits + ["manual moves"] * waiting.has_moves)
        verb = "waits" if (waiting.edits, waiting.has_moves) == (1, False) else "wait"
        st.markdown(f"**{what.capitalize()} {verb} to be replayed**, up to step {waiting.last_step:,}.")
        st.caption(
            "These are the settings at the current step. Editing one ends the replay, which is kept under Recent."
        )
        st.button(
            "Skip to the last change",
            icon=":material/fast_forward:",
            type="tertiary",
            on_click=runner.send,
            args=[RunTo(clock=waiting.last_step)],
        )
