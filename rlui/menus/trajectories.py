"""The "Trajectory" button, and the table of an agent's episodes behind it."""

from collections.abc import Callable

import pandas as pd
import streamlit as st

from rlcore.analysis.numbers import counted, number
from rlcore.exports.files import safe_name
from rlcore.exports.run_set import Runs, RunSet
from rlcore.exports.tables import csv_bytes, with_safe_text
from rlcore.training.results import AgentResults
from rlui.server.queues import COMPARISONS
from rlui.server.visitors import visitor
from rlui.text import plain

_MOST_EPISODES = 20
_NOT_PLOTTED = ("seed", "episode", "step", "terminated", "truncated")


@st.fragment
def trajectory_menu(runs: Callable[[], Runs], *, key: str = "trajectory") -> None:
    help = "An episode of the agent, with each step's observation, action, reward and info"
    if st.button("Trajectory", key=f"{key}.open", help=help, icon=":material/table_rows:", width="stretch"):
        try:
            with COMPARISONS.turn(visitor()):
                run_set = RunSet.of(runs())
        except ValueError as error:
            st.toast(plain(str(error)))
        else:
            _dialog(run_set, key)


@st.dialog("Trajectory", width="large")
def _dialog(run_set: RunSet, key: str) -> None:
    """It shows the agents as they were when it was opened, while training goes on behind it."""
    runs = {each.name: each.run for each in run_set.members}
    baselines = {each.name: each.policy for each in run_set.baselines}
    with (choices := st.container(horizontal=True, vertical_alignment="bottom")):
        names = [*runs, *baselines]
        name = st.selectbox("Policy", names, key=f"{key}.policy", width=220) if len(names) > 1 else names[0]
        try:
            agents: AgentResults = runs[name] if name in runs else run_set.baseline(baselines[name])
            seeds = agents.seeds
            seed = st.selectbox("Seed", seeds, key=f"{key}.seed", width=110) if len(seeds) > 1 else seeds[0]
            episode = st.number_input("Episode", 0, _MOST_EPISODES - 1, key=f"{key}.episode", width=140)
            explores = name in runs and st.toggle("Explore as in training", key=f"{key}.explore")
            with COMPARISONS.turn(visitor()):
                table = agents.trajectories(episode + 1, seed=seed, greedy=not explores)
        except ValueError as error:
            problem = str(error)
        else:
            problem = ""
    if problem:
        st.info(plain(problem))
        return
    table = table[table["episode"] == episode]
    st.markdown(_summary(table) + (f" The agent is that of step {runs[name].steps:,}." if name in runs else ""))
    table = with_safe_text(table)  # the grid has its own download and copy
    _plot(table, choices, key)
    shown = [name for name in table if name not in ("seed", "episode") and not name.startswith("next_")]
    st.dataframe(table, column_order=shown, hide_index=True, height=248, row_height=26)
    with st.container(horizontal=True, vertical_alignment="center"):
        file = f"{safe_name(name)}-seed-{seed}-episode-{episode}.csv"
        st.download_button("Download CSV", csv_bytes(table), file, on_click="ignore", icon=":material/download:")
        st.caption(
            "The file adds each next observation. For more episodes and all seeds, choose Trajectories under Export."
        )


def _summary(table: pd.DataFrame) -> str:
    ending = "terminated" if table["terminated"].iloc[-1] else "truncated"
    return f"**Return {number(table['reward'].sum(), 4)}** in {counted(len(table), 'step')}, then {ending}."


def _plot(table: pd.DataFrame, choices: st.delta_generator.DeltaGenerator, key: str) -> None:
    numeric = table.select_dtypes("number")
    names = [name for name in numeric if name not in _NOT_PLOTTED and not name.startswith("next_")]
    if len(table) > 1:
        chosen = choices.multiselect("Plot", names, names[:1], key=f"{key}.plot.{names[0]}")
        lines = numeric.melt("step", chosen, "column", "value")
        encoding = {
            "x": {"field": "step", "type": "quantitative", "axis": {"tickMinStep": 1}, "scale": {"nice": False}},
            "y": {"field": "value", "type": "quantitative", "title": None, "scale": {"zero": False}},
            "color": {"field": "column", "title": None, "legend": {"orient": "right"}},
        }
        mark = {"type": "line", "interpolate": "step-after"}
        st.vega_lite_chart(lines, {"mark": mark, "encoding": encoding}, height=170)
