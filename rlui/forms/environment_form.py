"""Choosing an environment, and the rules and files of a grid."""

from collections.abc import Sequence
from dataclasses import dataclass

import streamlit as st

from rlcore.core.experiment import Experiment
from rlcore.core.grid import MAX_REWARD, MAX_SIDE, MAX_WIND, Grid
from rlcore.core.mdp import Mdp
from rlcore.core.mdp_limits import MAX_STATES
from rlcore.envs.catalogue import OWN_MAP, OWN_MDP, entry_of
from rlcore.envs.environment import Source
from rlcore.envs.files.maps import format_map
from rlcore.envs.files.reading import LOADED, MAX_BYTES, parse_environment
from rlcore.live.commands import Press
from rlcore.live.edits import RULES, differences
from rlcore.live.form_state import FormState
from rlcore.live.runner import Runner
from rlui.forms.applicable import offers_upload
from rlui.forms.settings_form import whole_numbers
from rlui.forms.stepping import step_for
from rlui.live.mdp_layout import require_drawable
from rlui.server.visitors import in_classroom
from rlui.text import plain, show_problem

_REWARDS = {"step_reward": "Step", "goal_reward": "Goal", "trap_reward": "Trap", "cliff_reward": "Cliff"}
_VISITOR_MEGABYTES = 10  # of a file in a classroom, where reading it takes the time and memory of all


@dataclass(frozen=True)
class EnvironmentForm:
    page: str  # the prefix of its widgets' keys
    runner: Runner
    opened: Experiment | None
    followed: FormState

    def choose(self, names: Sequence[str], opening: str) -> str:
        options = [*names, environment_name(self._own)] if self._own else list(names)
        key = f"{self.page}.env"
        if LOADED and any(not entry_of(name).continuous for name in names):
            opening = environment_name(LOADED[0])
        st.session_state.setdefault(key, environment_name(self.opened.env) if self.opened else opening)
        name = st.selectbox("Environment", options, format_func=_title, key=key, persist_state="session")
        st.caption(plain(entry_of(name).summary))
        return name

    def start_in(self, name: str) -> Experiment | None:
        """The experiment that the page was opened with, if this is its environment."""
        return self.opened if self.opened and environment_name(self.opened.env) == name else None

    def first_grid(self, name: str) -> Grid | None:
        """The grid before the form's rules and any painting are applied."""
        start = self.start_in(name)
        return self.uploaded_map if name == OWN_MAP else start.grid if start else entry_of(name).grid

    def env_and_grid(self, name: str) -> tuple[Source, Grid | None]:
        """A grid has the rules that the form gives it. Painting happens in the live view."""
        grid = self.first_grid(name)
        rules = {}
        if offers_upload(name):
            with st.expander("Map: slip, wind, rewards, files" if grid else "Upload a map or an MDP"):
                rules = self._rules(grid, name) if grid else {}
                self._files(grid)
        env = self._own if isinstance(self._own, Mdp) and name == OWN_MDP else name
        return env, grid and grid.but(**rules | {"wind": _parse_wind(rules["wind"])})

    def was_uploaded(self) -> bool:
        """Whether a file has been uploaded since the last call."""
        return st.session_state.pop(f"{self.page}.just_uploaded", False)

    @property
    def uploaded_map(self) -> Grid | None:
        return self._own if isinstance(self._own, Grid) else None

    @property
    def _own(self) -> Grid | Mdp | None:
        """The environment that was uploaded, or else one that came with the experiment or the command line."""
        env, grid = (self.opened.env, self.opened.grid) if self.opened else (None, None)
        brought = grid if env == OWN_MAP else env if isinstance(env, Mdp) else None
        return st.session_state.get(f"{self.page}.uploaded", brought or next(iter(LOADED), None))

    def _follow(self, grid: Grid, environment: str, key: str) -> None:
        """Show the rules that a replay has changed, except where the user has just changed them too."""
        shown, in_force = self.followed.requested, self.followed.in_force
        if (
            shown
            and in_force
            and shown.grid
            and in_force.grid
            and (shown.env, shown.grid.rows) == (environment, grid.rows)
        ):
            for name in differences(shown.grid, in_force.grid):
                if st.session_state[f"{key}.{name}"] == _in_widget(shown.grid, name):
                    st.session_state[f"{key}.{name}"] = _in_widget(in_force.grid, name)

    def _rules(self, grid: Grid, environment: str) -> dict:
        key = f"{self.page}.{environment}.{hash(grid)}"
        for name in RULES:
            st.session_state.setdefault(f"{key}.{name}", _in_widget(grid, name))
        self._follow(grid, environment, key)

        def kept(name: str) -> dict:
            return {"key": f"{key}.{name}", "persist_state": "session"}

        slip_help = "The probability that a move goes at right angles to the chosen direction."
        wind_help = (
            f"How many cells each of the {grid.shape[1]} columns pushes upwards, from −{MAX_WIND} to {MAX_WIND}."
        )
        calm = " ".join("0" * grid.shape[1])
        rules = {
            "slip": st.slider("Slip", 0.0, 1.0, step=0.05, help=slip_help, **kept("slip")),
            "wind": st.text_input("Wind", placeholder=calm, help=wind_help, **kept("wind")),
        }
        for column, (name, title) in zip(st.columns(2) * 2, _REWARDS.items(), strict=True):
            size = abs(getattr(grid, name))
            step = 1.0 if size in (0, 1) else step_for(size)  # ±1 and 0 are the usual rewards, and one step apart
            rules[name] = column.number_input(
                f"{title} reward", -MAX_REWARD, MAX_REWARD, step=step, format="%g", **kept(name)
            )
        return rules

    def _files(self, grid: Grid | None) -> None:
        letters = "`S` start, `G` goal, `X` or `H` trap, `C` cliff, `#` wall, and `.`, `O` or `F` open"
        help = (
            f"A map is plain text, a row a line, up to {MAX_SIDE}×{MAX_SIDE}: {letters}. An MDP is a CSV of state, "
            f"action, next state, probability and reward, with up to {MAX_STATES:,} states."
        )
        limit = _VISITOR_MEGABYTES if in_classroom() else MAX_BYTES // 10**6
        label, key = "Upload a map or an MDP", f"{self.page}.file"
        st.file_uploader(label, key=key, on_change=self._read_upload, help=help, max_upload_size=limit)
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
                environment = parse_environment(file.getvalue(), file.name)
                if isinstance(environment, Mdp):
                    require_drawable(environment)
                st.session_state[f"{self.page}.uploaded"] = environment
                st.session_state[f"{self.page}.env"] = environment_name(environment)
                st.session_state[f"{self.page}.just_uploaded"] = True
                if (session := self.runner.session) and session.requested.env == OWN_MAP and session.painted:
                    self.runner.send(Press(kind="restore"))  # the same file again means the map without its paint
            except ValueError as error:
                st.session_state[f"{self.page}.upload_problem"] = str(error)


def environment_name(environment: Source | Grid) -> str:
    return OWN_MAP if isinstance(environment, Grid) else OWN_MDP if isinstance(environment, Mdp) else str(environment)


def _title(name: str) -> str:
    return entry_of(name).title


def _in_widget(grid: Grid, rule: str) -> float | str:
    return " ".join(map(str, grid.wind)) if rule == "wind" else getattr(grid, rule)


def _parse_wind(text: str) -> list[int]:
    wind = whole_numbers(text, "Wind", example="0 1 2")
    if invalid := [push for push in wind if abs(push) > MAX_WIND]:
        raise ValueError(f"Wind pushes by at most {MAX_WIND} cells, up or down, and not by {abs(invalid[0]):,}.")
    return wind
