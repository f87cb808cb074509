"""The list of saved runs, with its search and its upload."""

import re

import streamlit as st

from rlcore.runs.storage import store
from rlcore.runs.storage.archive import SUFFIX
from rlcore.runs.storage.store import Entry
from rlui.live import play_on_arrival
from rlui.saved.cards import card
from rlui.text import plain, show_problem
from rlui.visitors import visitor

_PER_PAGE = 25
_SHOWN, _TICKED, _UPLOADS = "runs.shown", "runs.ticked", "runs.uploads"


def show(id: str) -> None:
    """Put this run, alone, beside the list."""
    st.session_state[_SHOWN], st.session_state[_TICKED] = id, []


def shelf(entries: list[Entry]) -> tuple[Entry, list[Entry]]:
    """Gives the run that was clicked last, and those that are ticked."""
    by_id = {entry.id: entry for entry in entries}
    shown = by_id.get(st.session_state.get(_SHOWN, ""), entries[0])
    ticked = [by_id[id] for id in st.session_state.get(_TICKED, []) if id in by_id]
    with st.container(horizontal=True, vertical_alignment="center"):
        hint = f"Search {len(entries):,} saved run{'s' * (len(entries) > 1)}"
        words = st.text_input(
            "Search", key="runs.search", placeholder=hint, label_visibility="collapsed", icon=":material/search:"
        )
        with st.popover("Upload", icon=":material/upload:"):
            uploader()
    found = [entry for entry in entries if all(word in _text(entry) for word in words.casefold().split())]
    count = st.session_state.get("runs.count", _PER_PAGE)
    with st.container(key="shelf", gap="xsmall"):
        for number, entry in enumerate(found[:count]):
            _row(entry, number, entry in ticked, lit=entry in ticked if len(ticked) > 1 else entry == shown)
        if len(found) > count:
            more = {"runs.count": count + _PER_PAGE}
            st.button(
                f"Show more ({len(found) - count:,} left)",
                type="tertiary",
                on_click=st.session_state.update,
                args=(more,),
            )
        if not found:
            st.caption("No name, note, algorithm or world has all these words.")
    st.caption("Tick two or more to overlay them.")
    return shown, ticked


def invitation() -> None:
    st.title("Keep the runs you learn from", anchor=False, text_alignment="center")
    st.markdown(
        "Press **Save** beside any experiment, and it waits here: to look at again, to lay over another, or to "
        "continue from the very step where it stopped. Long runs save themselves.",
        text_alignment="center",
    )
    if st.button("Start a first run", type="primary", icon=":material/play_arrow:"):
        play_on_arrival("tabular")
        st.switch_page("pages/tabular.py")
    whose = "They are kept for this browser, and no other visitor sees them."
    st.caption(whose if visitor() else "From a terminal: `rlcore train sarsa cliff --save`", text_alignment="center")


def uploader() -> None:
    """Its key changes once a file is taken in, which empties it."""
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
    refusals = st.session_state.setdefault("runs.refused", {})
    if file.file_id not in refusals:
        try:
            with st.spinner("Checking it…"):
                show(store.add(file, visitor()).stem)
        except ValueError as error:
            refusals[file.file_id] = str(error)
        else:
            st.session_state[_UPLOADS] = uploads + 1
            st.rerun()
    with st.container(width=380):
        show_problem(refusals[file.file_id])


def _row(entry: Entry, number: int, ticked: bool, lit: bool) -> None:
    """Its button is invisible, and covers the card. The keys stay the same when it is lit, so the focus stays too."""
    with st.container(key=f"saved-{number}", horizontal=True, vertical_alignment="center", gap=None):
        title, key = plain(" ".join(entry.title.split())), f"{entry.id}.{entry.automatic}"
        spoken = " ".join(re.findall(r"[^\W_]+", entry.title))  # a hidden label is read out with its escapes
        st.session_state[f"runs.tick.{key}"] = ticked
        st.checkbox(
            f"Overlay {spoken}",
            key=f"runs.tick.{key}",
            on_change=_tick,
            args=(entry.id,),
            label_visibility="collapsed",
            disabled=not entry.about,
        )
        st.html(card(entry, lit))
        st.button(title, key=f"runs.show.{key}", on_click=show, args=(entry.id,))


def _tick(id: str) -> None:
    ticked = st.session_state.get(_TICKED, [])
    st.session_state[_TICKED] = ticked = [each for each in ticked if each != id] if id in ticked else [*ticked, id]
    st.session_state[_SHOWN] = ticked[-1] if ticked else id


def _text(entry: Entry) -> str:
    about = entry.about
    more = [about.note, about.world, *(arm.title for arm in about.arms)] if about else []
    return " ".join([entry.id, entry.title, "checkpoint" * entry.automatic, *more]).casefold()
