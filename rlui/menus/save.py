"""The button that keeps a page's run among the saved runs."""

from dataclasses import dataclass
from pathlib import Path

import streamlit as st

from rlcore.live.session import Session
from rlcore.storage import saved_run, store
from rlcore.storage.about import MAX_NAME, MAX_NOTE, Label
from rlui.live.view import page_runner
from rlui.server.visitors import visitor
from rlui.text import plain, show_problem


def label_fields(key: str, label: Label) -> Label:
    name = st.text_input("Name", label.name, MAX_NAME, f"{key}.name", placeholder="Optional")
    note = st.text_area("Note", label.note, 90, MAX_NOTE, f"{key}.note", placeholder="What you tried, what you saw…")
    return Label(name=name[:MAX_NAME], note=note[:MAX_NOTE])


@dataclass
class _Saving:
    """What one opening of the menu has done. Another click saves again only under another name or note."""

    label: Label | None = None
    step: int = 0


@st.fragment
def save_form(page: str) -> None:
    key = f"{page}.save"
    menu = st.popover(
        "Save",
        icon=":material/bookmark_add:",
        width="stretch",
        key=f"{key}.menu",
        on_change=st.session_state.pop,
        args=(f"{key}.done", None),
    )
    saving = st.session_state.setdefault(f"{key}.done", _Saving())
    with menu, st.container(width=320):
        outcome = st.container()  # above, so that a menu that grows upwards leaves its button under the pointer
        with st.form(key, border=False):
            label = label_fields(key, Label())
            experiment = page_runner(page).form.requested
            st.caption(plain(saved_run.what_is_saved(experiment)) if experiment else "It is saved as it is now.")
            submitted = st.form_submit_button("Save run", type="primary", width="stretch")
        try:
            if submitted and saving.label != label:
                with store.adding(visitor()) as path:
                    saving.step = page_runner(page).ask(lambda session: _save(session, path, label))
                    saving.label = label
        except ValueError as error:
            with outcome:
                show_problem(str(error))
            return
        if saving.label:
            outcome.success(f"Saved at step {saving.step:,}.", icon=":material/check:")
            outcome.page_link("pages/runs.py", label="See your saved runs", icon=":material/arrow_forward:")


def _save(session: Session, path: Path, label: Label) -> int:
    saved_run.save(session.run, path, label)
    return session.run.clock
