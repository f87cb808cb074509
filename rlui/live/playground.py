"""An experiment page: its sidebar, its live view, and its Share, Save and Export menus."""

from functools import partial

import streamlit as st

from rlcore.api.train import Run
from rlcore.core.experiment import Experiment
from rlcore.live.session import Session
from rlui.forms.sidebar import compare_sidebar, single_sidebar
from rlui.live import charts
from rlui.live.links import follow_address
from rlui.live.opening import Playground
from rlui.live.view import live_view, page_runner
from rlui.menus.export import export_menu
from rlui.menus.save import save_form
from rlui.menus.share import share_menu
from rlui.menus.trajectories import trajectory_menu
from rlui.menus.who_won import who_won


def single_page(playground: Playground, slots: charts.Slots) -> None:
    follow_address(playground.page)
    _show(playground.page, single_sidebar(playground), slots, detailed=True)


def compare_page(page: str) -> None:
    follow_address(page)
    _show(page, compare_sidebar(page), charts.COMPARE, detailed=False)


def _show(page: str, experiment: Experiment | None, slots: charts.Slots, detailed: bool) -> None:
    live_view(page, experiment, slots, detailed=detailed, addressed=True)
    runs = partial(page_runner(page).ask, _frozen_runs)  # a download's thread has no session state to find it in
    with st.sidebar, st.container(key="run-menus", gap="xsmall"):
        with st.container(horizontal=True, gap="xxsmall", key="run-result-buttons"):
            if not detailed:
                who_won(runs)
            trajectory_menu(runs)
        with st.container(horizontal=True, gap="xxsmall", key="run-menu-buttons"):
            share_menu(page)
            save_form(page)
            export_menu(runs, "run" if detailed else "comparison")


def _frozen_runs(session: Session) -> list[Run]:
    """A copy of each arm as it is now, for statistics and exports."""
    return [Run.frozen(session.run, arm) for arm in range(len(session.run.learners))]
