"""The menu that downloads runs as figures, tables, a report, a GIF or a policy."""

from collections.abc import Callable
from dataclasses import replace

import streamlit as st

from rlcore.exports.formats import FORMATS, Format, Options
from rlcore.exports.run_set import Runs, RunSet
from rlcore.storage.store import VISITOR_BYTES
from rlui.menus.who_won import chosen_target
from rlui.server.queues import EXPORTS, PREVIEWS
from rlui.server.visitors import visitor
from rlui.text import plain, show_problem

_MOST_EPISODES = 1000
_BY_LABEL = {f"{each.title} ({each.suffix[1:].upper()})": each for each in FORMATS}


@st.fragment
def export_menu(runs: Callable[[], Runs], name: str, *, key: str = "export", title: str = "", note: str = "") -> None:
    """`name` begins the files' names, and `title` and `note` head the report.

    `runs` is called when the menu opens, and again for each download, since training may have gone on.
    """
    if st.button("Export", key=f"{key}.open", icon=":material/download:", width="stretch"):
        _dialog(runs, name, key, title, note)


@st.dialog("Export", on_dismiss="rerun")  # the rerun stops the polling in `_show_status`
def _dialog(runs: Callable[[], Runs], name: str, key: str, title: str, note: str) -> None:
    try:
        with PREVIEWS.turn(visitor()):
            _offer(runs, name, key, Options(title=title, note=note))
    except ValueError as error:
        st.info(plain(str(error)))


def _offer(runs: Callable[[], Runs], name: str, key: str, heading: Options) -> None:
    run_set = RunSet.of(runs())
    labels = [label for label, each in _BY_LABEL.items() if any(map(each.applies, run_set.members))]
    chosen = _BY_LABEL[st.selectbox("What to export", labels, key=f"{key}.format", persist_state="session")]
    arm, seed = _choose_agent(run_set, chosen, key)
    options, title, note = Options(seed, chosen_target(run_set)), heading.title, heading.note
    if chosen.kind == "report":
        # Live, or what was typed last would reach the server only after the click on Download.
        title = st.text_input("Title", title, 80, f"{key}.title.{title}", placeholder="Optional", live=True)
        note = st.text_input("Note", note, key=f"{key}.note.{note}", placeholder="Your name, your findings…", live=True)
        options = Options(seed, options.target, title, note)
    if chosen.kind == "trajectories":
        episodes = st.number_input("Episodes for each seed", 1, _MOST_EPISODES, options.episodes, key=f"{key}.episodes")
        explores = st.toggle("Explore as in training", key=f"{key}.explore")
        options = replace(options, episodes=episodes, greedy=not explores)
    chosen.check(run_set.only(arm), options)
    whose = "" if arm is None else run_set.members[arm].name
    _download(chosen, lambda: RunSet.of(runs()).only(arm), options, f"{name} {whose}", key)


def _download(chosen: Format, run_set: Callable[[], RunSet], options: Options, name: str, key: str) -> None:
    """A button that makes the file when it is clicked."""
    status = {"waiting": "", "error": ""}
    who = visitor()

    def make() -> bytes:
        status["error"] = ""
        try:
            with EXPORTS.turn(who, lambda waiting: status.update(waiting=waiting)):
                data = chosen.make(run_set(), options)
            if who and len(data) > VISITOR_BYTES:  # it stays in memory until the visitor leaves the page
                raise ValueError(
                    f"This file would take {len(data) / 1e6:,.0f} MB, and a visitor may download "
                    f"{VISITOR_BYTES // 10**6} MB. Export one algorithm or one seed."
                )
            return data
        except ValueError as error:
            status.update(waiting="", error=str(error))
            raise

    st.download_button(
        "Download",
        make,
        chosen.file_name(name),
        key=f"{key}.download",
        on_click="ignore",
        type="primary",
        width="stretch",
    )
    _show_status(status)


@st.fragment(run_every=1)
def _show_status(status: dict[str, str]) -> None:
    """Streamlit only says that a download failed, and its thread cannot draw. So the page polls for the reason."""
    if status["waiting"]:
        st.caption(status["waiting"])
    if status["error"]:
        show_problem(status["error"])


def _choose_agent(run_set: RunSet, chosen: Format, key: str) -> tuple[int | None, int | None]:
    """An arm's position and a seed, where the format takes one. None stands for all."""
    if chosen.seeds == "all":
        return None, None

    def pick(label: str, names: dict[int, str]) -> int | None:
        if len(names) < 2:
            return None
        names = names if chosen.seeds == "one" else {-1: "All", **names}
        picked = st.selectbox(label, names, format_func=names.__getitem__, key=f"{key}.{label}.{chosen.seeds}")
        return None if picked == -1 else picked

    arm = pick("Algorithm", {at: each.name for at, each in enumerate(run_set.members)})
    shared = set.intersection(*(set(each.run.seeds) for each in run_set.only(arm).members))
    return arm, pick("Seed", {seed: str(seed) for seed in sorted(shared)})
