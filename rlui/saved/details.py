"""One saved run with its actions, or several overlaid."""

from functools import lru_cache, partial
from pathlib import Path
from typing import Any

import streamlit as st

from rlcore.analysis.figures import ARM_COLOURS, Chart, interactive
from rlcore.analysis.returns import Figure
from rlcore.core.experiment import Experiment
from rlcore.exports.files import safe_name
from rlcore.exports.run_set import RunSet
from rlcore.live.reopening import preview, reopener
from rlcore.storage import saved_run, store
from rlcore.storage.about import About, Label
from rlcore.storage.archive import SUFFIX
from rlcore.storage.store import Entry
from rlcore.training.results import RunResults
from rlui.live.opening import open_in_playground
from rlui.live.view import Opening
from rlui.menus.export import export_menu
from rlui.menus.save import label_fields
from rlui.menus.trajectories import trajectory_menu
from rlui.menus.who_won import who_won
from rlui.saved.cards import curves_in_words, heading, settings_table, step_and_date
from rlui.saved.run_list import show, widget_key
from rlui.server.queues import PREVIEWS
from rlui.server.visitors import visitor
from rlui.text import plain, show_problem

Columns = dict[str, tuple[RunResults, Figure]]  # by name, a run and its training return
_LONGEST_NAME = 28  # in a legend
_GREY = "#7d8899"
_IN_EITHER_THEME = {
    "height": 360,
    "margin": {"l": 55, "r": 10, "t": 68, "b": 45},
    "font": {"family": "Source Sans, sans-serif", "color": _GREY},
    "title": {"x": 0, "xref": "container", "y": 0.95},
    "yaxis": {"gridcolor": "rgba(136, 147, 166, 0.25)"},
    "legend": {"orientation": "h", "y": 0, "yref": "container", "yanchor": "bottom"},
}


def show_run(entry: Entry) -> None:
    st.html(heading(entry))
    if entry.about and not entry.has_state:
        _show_experiment_alone(entry, entry.about)
        return
    try:
        columns, problem = _columns([entry]), ""
    except ValueError as error:
        columns, problem = {}, str(error)
    uses, manage = _button_rows()
    errors = st.empty()
    if columns:
        with uses:
            try:
                _playback(entry)
            except ValueError as error:
                errors.error(plain(str(error)))
            with st.container(width=100):
                export_menu(partial(_runs, columns), entry.title, key=_key("export", [entry]), title=entry.title)
            with st.container(width=125):
                trajectory_menu(partial(_runs, columns), key=_key("trajectory", [entry]))
    with manage:
        _file_actions(entry)
    show_problem(problem) if problem else _results(columns)
    if entry.about:
        versions = ", ".join(f"{name} {version}" for name, version in entry.about.libraries.items())
        st.caption(plain(f"{entry.id} · format {entry.about.format} · {versions}"))


def show_overlay(entries: list[Entry]) -> None:
    st.html(f'<div class="rl-run-heading"><h2>{len(entries)} runs, overlaid</h2></div>')
    try:
        columns = _columns(entries)
    except ValueError as error:
        show_problem(str(error))
        return
    uses, manage = _button_rows()
    with uses:
        with st.container(width=130):
            who_won(partial(_runs, columns), key=_key("who-won", entries))
        with st.container(width=100):
            export_menu(partial(_runs, columns), "saved runs", key=_key("export", entries))
    with manage:
        st.button("Untick all", type="tertiary", on_click=show, args=(entries[-1].id,))
        if st.button("Delete these", _key("delete", entries), type="tertiary", icon=":material/delete:"):
            _confirm_deleting(entries)
    _results(columns)


def _show_experiment_alone(entry: Entry, about: About) -> None:
    uses, manage = _button_rows()
    with manage:
        _delete_button(entry)
    try:
        with uses:
            opens = _button("Open", entry, "visibility", f"Train it again, up to step {about.steps:,}.", primary=True)
            replays = _replay_button(entry)
        if opens or replays:
            experiment = _experiment(entry)
            open_in_playground(experiment, Opening.at(experiment, about.steps) if opens else None, play=replays)
    except ValueError as error:
        show_problem(str(error))
    st.info(
        "This run's state was too large to keep, or an error had stopped it. Its experiment is kept, with every "
        f"change, so **Open** trains it again up to step {about.steps:,}."
    )


def _key(action: str, entries: list[Entry]) -> str:
    return f"runs.{action}.{widget_key(entries)}"


def _button(label: str, entry: Entry, icon: str, help: str, primary: bool = False) -> bool:
    kind: Any = "primary" if primary else "secondary"
    return st.button(label, _key(label, [entry]), help, type=kind, icon=f":material/{icon}:")


def _replay_button(entry: Entry) -> bool:
    return _button("Replay", entry, "replay", "Watch it learn again, from the start.")


def _delete_button(entry: Entry) -> None:
    if st.button("Delete", _key("delete", [entry]), type="tertiary", icon=":material/delete:"):
        _confirm_deleting([entry])


def _experiment(entry: Entry) -> Experiment:
    with saved_run.opened(entry.path) as saved:
        return saved.experiment()


def _button_rows() -> list[st.delta_generator.DeltaGenerator]:
    """Two groups, side by side where there is room. Each wraps as a whole."""
    both = st.container(horizontal=True, key="run-actions", gap="xsmall", horizontal_alignment="distribute")
    return [both.container(horizontal=True, key=key, gap="xsmall", width="content") for key in ("uses", "manage")]


def _playback(entry: Entry) -> None:
    assert entry.about
    more = "to the end of its budget" if entry.about.progress < 1 else "for as long as its first budget"
    opens = _button("Open", entry, "visibility", "See it as it was when saved.", primary=True)
    goes_on = _button("Continue", entry, "play_arrow", f"Continue training from the saved step, {more}.")
    if (replays := _replay_button(entry)) or opens or goes_on:
        opening = None if replays else Opening(reopener(entry, goes_on))
        open_in_playground(_experiment(entry), opening, play=not opens)


def _file_actions(entry: Entry) -> None:
    rename = "Keep" if entry.automatic else "Rename"
    if entry.about and st.button(rename, _key("rename", [entry]), type="tertiary", icon=":material/edit:"):
        _rename(entry, Label(name=entry.about.name, note=entry.about.note))
    st.download_button(
        "Download",
        entry.path.read_bytes,
        safe_name(entry.title) + SUFFIX,
        key=_key("download", [entry]),
        on_click="ignore",
        type="tertiary",
        icon=":material/save_alt:",
    )
    _delete_button(entry)


def _results(columns: Columns) -> None:
    try:
        with PREVIEWS.turn(visitor()):
            chart = _chart(tuple(_runs(columns).items()))
        figure = interactive(chart).update_layout(_IN_EITHER_THEME, showlegend=len(columns) + len(chart.levels) > 1)
        st.plotly_chart(figure, config={"displayModeBar": False}, key="runs.figure", alt=curves_in_words(columns))
    except ValueError as error:
        st.info(plain(str(error)))
    st.html(settings_table(columns))


@st.dialog("Name and note")
def _rename(entry: Entry, label: Label) -> None:
    with st.form("runs.rename", border=False):
        label = label_fields(f"runs.rename.{entry.id}", label)
        if entry.automatic:
            st.caption("Newer runs push older ones out of Recent. Once saved, this one stays until you delete it.")
        if not st.form_submit_button("Save", type="primary"):
            return
    try:
        show(store.rename(entry, label).stem)
    except ValueError as error:
        show_problem(str(error))
        return
    st.rerun()


@st.dialog("Delete permanently?")
def _confirm_deleting(entries: list[Entry]) -> None:
    for entry in entries:
        st.text("\n".join([entry.title, *([" · ".join(step_and_date(entry.about))] if entry.about else [])]))
    with st.container(horizontal=True):
        if st.button("Yes, delete", _key("confirm", entries), type="primary"):
            try:
                for entry in entries:
                    store.delete(entry)
            except ValueError as error:
                show_problem(str(error))
                return
            st.rerun()
        if st.button("Cancel"):
            st.rerun()


def _columns(entries: list[Entry]) -> Columns:
    if (count := sum(len(entry.about.arms) for entry in entries if entry.about)) > len(ARM_COLOURS):
        raise ValueError(f"These have {count} curves, and {len(ARM_COLOURS)} can be told apart. Untick some.")
    columns: Columns = {}
    for entry in entries:
        if (about := entry.about) is None:
            raise ValueError(entry.problem)
        for run, arm in zip(_preview(entry.path, entry.modified), about.arms, strict=False):
            name, own = arm.title, about.name.strip()
            if len(entries) > 1 and own:
                own = own if len(own) <= _LONGEST_NAME else own[: _LONGEST_NAME - 1] + "…"
                name = own if len(about.arms) == 1 else f"{name} · {own}"
            columns[f"{name} ({len(columns) + 1})" if name in columns else name] = run, run.training_return()
    return columns


def _runs(columns: Columns) -> dict[str, RunResults]:
    return {name: run for name, (run, _) in columns.items()}


@lru_cache(maxsize=4)
def _chart(runs: tuple[tuple[str, RunResults], ...]) -> Chart:
    """Its baselines would otherwise play their episodes again at every click."""
    return RunSet.of(dict(runs)).chart("returns")


@lru_cache(maxsize=8)
def _preview(path: Path, modified: float) -> list[RunResults]:
    return preview(path)
