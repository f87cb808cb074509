"""The list of saved and recent runs, with its search and its upload."""

import re

import streamlit as st

from rlcore.analysis.numbers import counted
from rlcore.storage import saved_run, store
from rlcore.storage.archive import SUFFIX
from rlcore.storage.store import Entry
from rlui.live.view import play_on_arrival
from rlui.saved.cards import card
from rlui.server.visitors import visitor
from rlui.text import plain, show_problem

_PER_PAGE = 25
_RECENT_ABOVE_SAVED = 3  # at first, so that the saved runs are in sight
_MEANINGS = {"Recent": "Kept automatically, until newer ones push them out", "Saved": "Kept until you delete them"}
_SHOWN, _TICKED, _UPLOADS = "runs.shown", "runs.ticked", "runs.uploads"


def show(id: str) -> None:
    """Put this run, alone, beside the list."""
    st.session_state[_SHOWN], st.session_state[_TICKED] = id, []


def widget_key(entries: list[Entry]) -> str:
    """A button acts in the next rerun. With this key, its click is dropped if other runs are shown by then."""
    return " ".join(f"{entry.path.parent.name}/{entry.id}" for entry in entries)


def run_list(entries: list[Entry]) -> tuple[Entry, list[Entry]]:
    """Returns the run that was clicked last, and those that are ticked."""
    by_id = {entry.id: entry for entry in entries}
    if st.session_state.get(_SHOWN) not in by_id:  # once chosen it stays, whatever newer runs arrive
        st.session_state[_SHOWN] = entries[0].id
    shown = by_id[st.session_state[_SHOWN]]
    ticked = [by_id[id] for id in st.session_state.get(_TICKED, []) if id in by_id]
    with st.container(horizontal=True, vertical_alignment="center"):
        hint = f"Search {counted(len(entries), 'run')}"
        words = st.text_input(
            "Search", key="runs.search", placeholder=hint, label_visibility="collapsed", icon=":material/search:"
        )
        with st.popover("Upload", icon=":material/upload:"):
            uploader()
    found = [entry for entry in entries if all(word in _text(entry) for word in words.casefold().split())]
    with st.container(key="run-list", gap="xsmall"):
        selected = ticked if len(ticked) > 1 else [shown]
        recent, saved = ([entry for entry in found if entry.automatic == kind] for kind in (True, False))
        _section("Recent", recent, _RECENT_ABOVE_SAVED if saved else _PER_PAGE, ticked, selected)
        _section("Saved", saved, _PER_PAGE, ticked, selected)
        if not found:
            st.caption("No name, note, algorithm or environment has all these words.")
    st.caption("Tick two or more to overlay them.")
    return shown, ticked


def empty_state() -> None:
    st.title("No saved runs yet", anchor=False, text_alignment="center")
    st.markdown(
        "Press **Save** beside any experiment to list it here. You can then open it, compare it with others, or "
        "continue training it. Runs that you replace or leave are listed too, under Recent.",
        text_alignment="center",
    )
    if st.button("Start a first run", type="primary", icon=":material/play_arrow:"):
        play_on_arrival("tabular")
        st.switch_page("pages/tabular.py")
    whose = "They are kept for this browser, and no other visitor sees them."
    st.caption(whose if visitor() else "From a terminal: `rlcore train sarsa cliff --save`", text_alignment="center")


def uploader() -> None:
    """Its key changes once a file is accepted, which empties it."""
    uploads = st.session_state.get(_UPLOADS, 0)
    file = st.file_uploader(
        "Add a run that someone sent you",
        type=SUFFIX,
        key=f"runs.upload.{uploads}",
        max_upload_size=(store.VISITOR_BYTES if visitor() else store.MAX_UPLOAD_BYTES) // 10**6,
        width=380,
    )
    if file is None:
        return
    errors = st.session_state.setdefault("runs.refused", {})
    if file.file_id not in errors:
        try:
            with st.spinner("Checking it…"):
                show(saved_run.add_upload(file, visitor()).stem)
        except ValueError as error:
            errors[file.file_id] = str(error)
        else:
            st.session_state[_UPLOADS] = uploads + 1
            st.rerun()
    with st.container(width=380):
        show_problem(errors[file.file_id])


def _section(name: str, entries: list[Entry], at_first: int, ticked: list[Entry], selected: list[Entry]) -> None:
    if not entries:
        return
    count = st.session_state.get(key := f"runs.count.{name}", at_first)
    with st.container(key=f"section-{name.lower()}", gap="xsmall"):
        st.html(f'<div class="rl-run-section"><h3>{name}</h3><small>{_MEANINGS[name]}</small></div>')
        for entry in entries[:count]:
            _row(entry, entry in ticked, entry in selected)
        if len(entries) > count:
            st.button(
                f"Show more ({len(entries) - count:,} left)",
                key=f"{key}.more",
                type="tertiary",
                on_click=st.session_state.update,
                args=({key: count + _PER_PAGE},),
            )


def _row(entry: Entry, ticked: bool, selected: bool) -> None:
    """Its button is invisible, and covers the card. Selecting it changes no key, so the focus stays."""
    title, key = plain(" ".join(entry.title.split())), widget_key([entry])
    with st.container(key=f"saved-{key}", horizontal=True, vertical_alignment="center", gap=None):
        spoken = " ".join(re.findall(r"[^\W_]+", entry.title))  # a hidden label is read out with its escapes
        st.session_state[f"runs.tick.{key}"] = ticked
        st.checkbox(
            f"Overlay {spoken}",
            key=f"runs.tick.{key}",
            on_change=_tick,
            args=(entry.id,),
            label_visibility="collapsed",
            disabled=not entry.has_state,
        )
        st.html(card(entry, selected))
        st.button(title, key=f"runs.show.{key}", on_click=show, args=(entry.id,))


def _tick(id: str) -> None:
    ticked = st.session_state.get(_TICKED, [])
    st.session_state[_TICKED] = ticked = [each for each in ticked if each != id] if id in ticked else [*ticked, id]
    st.session_state[_SHOWN] = ticked[-1] if ticked else id


def _text(entry: Entry) -> str:
    about = entry.about
    more = [about.note, about.world, *(arm.title for arm in about.arms)] if about else []
    return " ".join(
        [entry.id, entry.title, "recent" * entry.automatic, "checkpoint" * entry.is_checkpoint, *more]
    ).casefold()
