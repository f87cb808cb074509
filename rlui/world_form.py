"""Choosing a world, and the rules and files of a grid."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import streamlit as st

from rlcore.envs.maps import format_map, parse_map
from rlcore.runs.runner import Runner
from rlcore.spec.grid import MAX_REWARD, MAX_SIDE, MAX_WIND, Grid
from rlcore.spec.worlds import OWN_MAP, WORLDS

_REWARDS = {"step_reward": "Step", "goal_reward": "Goal", "trap_reward": "Trap", "cliff_reward": "Cliff"}


@dataclass(frozen=True)
class WorldForm:
    page: str
    runner: Runner

    def choose(self, names: Sequence[str]) -> str:
        options = [*names, OWN_MAP] if self.uploaded else list(names)
        key = f"{self.page}.world"
        name = st.selectbox("World", options, format_func=_title, key=key, persist_state="session")
        st.caption(WORLDS[name].summary if name in WORLDS else "Read from your file. Its rewards are under “Map”.")
        return name

    def grid(self, name: str) -> Grid | None:
        """The world's grid with the rules that the form gives it. Painting happens in the live view."""
        grid = self.uploaded if name == OWN_MAP else WORLDS[name].grid
        with st.expander("Map: slip, wind, rewards, files" if grid else "Upload a map"):
            rules = self._rules(grid, f"{self.page}.{name}.{hash(grid)}") if grid else {}
            self._files(grid)
        return grid and grid.but(**rules | {"wind": _parse_wind(rules["wind"])})

    @property
    def uploaded(self) -> Grid | None:
        return st.session_state.get(f"{self.page}.uploaded")

    def _rules(self, grid: Grid, key: str) -> dict:
        def kept(name: str) -> dict:
            return {"key": f"{key}.{name}", "persist_state": "session"}

        slip_help = "The chance that a move goes at right angles to the chosen direction."
        wind_help = (
            f"How many cells each of the {grid.shape[1]} columns pushes upwards, from −{MAX_WIND} to {MAX_WIND}."
        )
        calm = " ".join("0" * grid.shape[1])
        rules = {
            "slip": st.slider("Slip", 0.0, 1.0, grid.slip, 0.05, help=slip_help, **kept("slip")),
            "wind": st.text_input(
                "Wind", " ".join(map(str, grid.wind)), placeholder=calm, help=wind_help, **kept("wind")
            ),
        }
        for column, (name, title) in zip(st.columns(2) * 2, _REWARDS.items(), strict=True):
            limits = -MAX_REWARD, MAX_REWARD
            rules[name] = column.number_input(f"{title} reward", *limits, getattr(grid, name), 1.0, "%g", **kept(name))
        return rules

    def _files(self, grid: Grid | None) -> None:
        letters = "`S` start, `G` goal, `X` or `H` trap, `C` cliff, `#` wall, and `.`, `O` or `F` open"
        help = f"Plain text, a row a line, up to {MAX_SIDE}×{MAX_SIDE}: {letters}."
        st.file_uploader("Upload a map", key=f"{self.page}.file", on_change=self._read_upload, help=help)
        if problem := st.session_state.get(f"{self.page}.upload_problem"):
            show_problem(problem)
        if grid:

            def painted_map() -> str:
                scene = self.runner.snapshot.scene
                return format_map((scene and scene["grid"]) or grid)

            help = "The cells as painted. Rewards, slip and wind are not part of a map file."
            st.download_button("Download the map", painted_map, "map.txt", "text/plain", help=help, on_click="ignore")

    def _read_upload(self) -> None:
        st.session_state[f"{self.page}.upload_problem"] = None
        if file := st.session_state[f"{self.page}.file"]:
            try:
                st.session_state[f"{self.page}.uploaded"] = parse_map(file.getvalue())
                st.session_state[f"{self.page}.world"] = OWN_MAP
            except ValueError as error:
                st.session_state[f"{self.page}.upload_problem"] = str(error)


def show_problem(message: str) -> None:
    """Messages can quote what a user typed, which must not turn into Markdown."""
    st.error(re.sub(r"([!-/:-@\[-`{-~])", r"\\\1", message))


def _title(name: str) -> str:
    return WORLDS[name].title if name in WORLDS else "Your map"


def _parse_wind(text: str) -> list[str]:
    return re.findall(r"[^\s,;]+", text.replace("−", "-"))
