"""A sweep on the Tuning page: its form, its live plot and its downloads."""

from functools import partial
from typing import Any, NamedTuple

import streamlit as st

from rlcore.exports.tables import csv_bytes
from rlcore.live.registry import REGISTRY
from rlcore.live.sweep_runner import SweepRunner
from rlcore.plugins.catalogue import own_algorithms, own_environments
from rlcore.storage.sharing import to_toml
from rlcore.sweeps.composing import BASE_FILE, command_line
from rlcore.sweeps.sweep import Sweep
from rlui.forms.reload_note import job_reload_note, note_place
from rlui.forms.sidebar import compare_sidebar
from rlui.live.opening import open_in_playground
from rlui.server.visitors import visitor
from rlui.sweeps.component import ByVisitor, live_view
from rlui.sweeps.form import MAX_POINTS, MAX_RUNS, OPENING, PAGE, form_values, sweep_form
from rlui.sweeps.links import follow_link, link_to
from rlui.text import show_problem

_RUNNER = f"{PAGE}.sweep_runner"


class _Latest(NamedTuple):
    runner: SweepRunner
    form: dict[str, Any]


_latest = ByVisitor[_Latest]()


def sweep_page() -> None:
    follow_link()
    _return_to_latest_sweep()
    note = note_place()
    base, applied = compare_sidebar(PAGE, is_live=False), False
    with st.container(key="sweep-head"):
        try:
            if base:
                _configure(sweep_form(base))
                applied = True
        except ValueError as error:
            show_problem(f"Not applied. {error}")
    job_reload_note(PAGE, st.session_state.get(_RUNNER), note)
    _sweep_view(current=applied)


def _return_to_latest_sweep() -> None:
    """In a new session, set the widgets as they were for the visitor's latest sweep."""
    if _RUNNER not in st.session_state and f"{PAGE}.opened" not in st.session_state:
        if latest := _latest.get():
            st.session_state[f"{PAGE}.opened"] = latest.runner.results.plan.sweep.base
            st.session_state.update(latest.form)
        elif not own_environments() and not own_algorithms():  # a user's own code comes first
            st.session_state[f"{PAGE}.opened"] = OPENING


def _configure(sweep: Sweep) -> None:
    if _RUNNER not in st.session_state:
        earlier = latest.runner if (latest := _latest.get()) else None
        was_reloaded = earlier and earlier.running and not earlier.viewers
        allocation = partial(REGISTRY.allocation, visitor())
        st.session_state[_RUNNER] = earlier if was_reloaded else SweepRunner(sweep, allocation, earlier)
    runner = st.session_state[_RUNNER]
    _latest.put(runner, _Latest(runner, form_values()))
    runner.configure(sweep)


def _sweep_view(*, current: bool) -> None:
    """While the form has an error, the last sweep stays, and is not `current`."""
    if (runner := st.session_state.get(_RUNNER)) is None:
        return
    plan, chosen = live_view(PAGE, runner, runner.results.plan, current)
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
        with st.popover("Link", icon=":material/link:"):
            if link := link_to(sweep):
                st.caption("It opens this sweep, ready to run.")
                st.code(f"{st.context.url}?{link}", language=None, wrap_lines=True)
            else:
                st.caption("This sweep is too large for a link. Share its command and its file.")
        st.caption(f"Here: up to {MAX_POINTS} points and {MAX_RUNS:,} runs, on one core, while this page stays open.")
