"""An experiment page: its sidebar, its live view, and the menus that take its run elsewhere."""

from functools import partial

import streamlit as st

from rlcore.core.experiment import Experiment
from rlui.forms.sidebar import compare_sidebar, single_sidebar
from rlui.live import charts
from rlui.live.links import follow_address
from rlui.live.opening import Playground
from rlui.live.page_runs import page_runs
from rlui.live.view import live_view
from rlui.menus.export import export_menu
from rlui.menus.save import save_form
from rlui.menus.share import share_menu
from rlui.menus.who_won import who_won


def single_page(playground: Playground, slots: charts.Slots) -> None:
    follow_address(playground.page)
    _show(playground.page, single_sidebar(playground), slots, detailed=True)


def compare_page(page: str) -> None:
    follow_address(page)
    _show(page, compare_sidebar(page), charts.COMPARE, detailed=False)


def _show(page: str, experiment: Experiment | None, slots: charts.Slots, detailed: bool) -> None:
    live_view(page, experiment, slots, detailed=detailed, addressed=True)
    runs = partial(page_runs, page)
    with st.sidebar, st.container(key="takeaways", gap="xsmall"):
        if not detailed:
            who_won(runs)
        with st.container(horizontal=True, gap="xxsmall", key="takeaway-menus"):
            share_menu(page)
            save_form(page)
            export_menu(runs, "run" if detailed else "comparison")
