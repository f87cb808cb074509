"""How each environment's states are laid out for drawing, and what they are called."""

from collections.abc import Callable, Sequence
from contextlib import closing
from functools import lru_cache
from itertools import product
from typing import Any

import numpy as np
from gymnasium.envs.toy_text import BlackjackEnv, CliffWalkingEnv, FrozenLakeEnv, TaxiEnv
from gymnasium.spaces import Discrete

from rlcore.core.grid import Grid
from rlcore.core.mdp import Mdp
from rlcore.envs.builtin import blackjack
from rlcore.envs.builtin.grids import DIRECTIONS, action_names
from rlcore.envs.builtin.known import known_rows
from rlcore.envs.catalogue import ENVIRONMENTS
from rlcore.envs.environment import Environment, Source, open_environment
from rlcore.envs.spaces.encoding import number_actions
from rlui.live.mdp_layout import mdp_layout, plots_layout
from rlui.live.playing_layout import numbered_layout, playing_layout

Layout = dict[str, Any]
_MOST_SYMBOLS = 6


def layout(env: Source, grid: Grid | None) -> Layout:
    return mdp_layout(env) if isinstance(env, Mdp) else _layout(env, grid)


def forget_layouts() -> None:
    """They are cached by name, and a file that has been reloaded keeps its name."""
    _layout.cache_clear()
    binned_actions.cache_clear()


@lru_cache(maxsize=32)
def _layout(env: Source, grid: Grid | None) -> Layout:
    if grid:
        return _own_grid(grid)
    environment = open_environment(env)
    with closing(environment.make()) as made:
        if environment.table:
            core = made.unwrapped
            return _BY_CLASS[type(core)](core) if type(core) in _BY_CLASS else _bars(environment)
        if _has_many_choices(environment) and (model := environment.model):
            states, actions = ([str(each.decode(at)) for at in range(each.size)] for each in environment.numberings())
            return playing_layout(made) | plots_layout(states, actions, model.reachable)
        return (_binned(environment) if environment.axes else numbered_layout(made)) | playing_layout(made)


def _has_many_choices(environment: Environment) -> bool:
    """Whether its states and actions are single numbers, and the actions too many for a symbol each."""
    states, actions = environment.observation_space, environment.action_space
    return isinstance(states, Discrete) and isinstance(actions, Discrete) and bool(actions.n > _MOST_SYMBOLS)


@lru_cache(maxsize=32)
def binned_actions(env: Source, count: int) -> Layout:
    """The values, names and symbols of the `count` actions that `action_bins` makes of a continuous action space."""
    controls = layout(env, None)["controls"]
    numbering = number_actions(open_environment(env), bins=round(count ** (1 / len(controls))))
    levels = [numbering.decode(action).ravel().tolist() for action in range(count)]
    prefix = f"{controls[0]['name']} " * (len(controls) == 1)

    def name(value: float) -> str:
        return f"{round(value, 2):+g}".replace("-", "−") if round(value, 2) else "0"

    def glyph(value: float, control: Layout) -> str:
        offset = (2 * value - control["low"] - control["high"]) / (control["high"] - control["low"])
        return control["glyphs"][offset > 0] * (abs(offset) > 1e-6)

    return {
        "levels": levels,
        "actions": [prefix + ", ".join(map(name, values)) for values in levels],
        "glyphs": ["".join(map(glyph, values, controls)) or "·" for values in levels],
    }


def _grid(rows: Sequence[str], actions: Sequence[str]) -> Layout:
    return {"kind": "grid", "rows": rows, "actions": actions, "moves": [DIRECTIONS.get(name) for name in actions]}


def _own_grid(grid: Grid) -> Layout:
    extras = grid.model_dump(include={"wind", "jumps", "cell_rewards", "swapped", "blind", "step_reward"})
    return _grid(grid.rows, action_names(grid)) | extras | {"paintable": True}


def _cliff(env: CliffWalkingEnv) -> Layout:
    cliff = ENVIRONMENTS["cliff"].grid
    assert cliff
    return _own_grid(cliff) | {"paintable": False}


def _lake(env: FrozenLakeEnv) -> Layout:
    return _grid(known_rows(env), ("left", "down", "right", "up"))


def _taxi(env: TaxiEnv) -> Layout:
    stands = "RGYB"
    labels = [
        f"({row}, {column}), {'aboard' if at == len(stands) else 'at ' + stands[at]}, to {stands[to]}"
        for row, column, at, to in map(env.decode, range(len(env.P)))
    ]
    fences = [(row, column) for row, column in product(range(5), range(4)) if env.desc[row + 1, 2 * column + 2] == b"|"]
    taxi = {"kind": "taxi", "labels": labels, "stands": dict(zip(stands, env.locs, strict=True)), "fences": fences}
    return _grid(["....."] * 5, ("down", "up", "right", "left", "pick up", "drop off")) | taxi | {"step_reward": -1}


def _blackjack(env: BlackjackEnv) -> Layout:
    states = np.arange(np.prod(blackjack.SHAPE)).reshape(blackjack.SHAPE)
    cards = ["?", "A", *map(str, range(2, 11))]
    return {
        "kind": "panels",
        "scenery": "blackjack",
        "actions": ["stick", "hit"],
        "glyphs": ["S", "H"],
        "labels": [
            f"{'soft' if ace else 'hard'} {total} against {cards[up]}" for total, up, ace in np.ndindex(states.shape)
        ],
        "hands": [[total, cards[up], ace] for total, up, ace in np.ndindex(states.shape)],
        "x": {"label": "dealer shows", "ticks": cards[1:]},
        "y": {"label": "player's sum", "ticks": list(range(21, 10, -1))},
        "panels": [
            {"title": title, "states": states[21:10:-1, 1:, ace].tolist()}
            for ace, title in enumerate(("No usable ace", "Usable ace"))
        ],
    }


def _binned(environment: Environment) -> Layout:
    """The last two axes span each panel, and every combination of the others gets a panel."""
    *outer, across, upward = environment.axes
    observations, _ = environment.numberings()
    centres = np.array([observations.decode(state) for state in range(observations.size)])
    states = np.arange(observations.size).reshape(-1, across.bins, upward.bins)

    def describe(state: int, count: int) -> str:
        pairs = zip(environment.axes[:count], centres[state], strict=False)
        return ", ".join(
            f"{axis.name} {round(value, 3) + 0:g}".replace("-", "−") for axis, value in pairs if axis.bins > 1
        )

    return {
        "kind": "panels",
        "labels": [describe(state, len(environment.axes)) for state in range(observations.size)],
        "x": {"label": across.name, "range": [across.low, across.high]},
        "y": {"label": upward.name, "range": [upward.low, upward.high]},
        "panels": [{"title": describe(panel[0, 0], len(outer)), "states": panel.T[::-1].tolist()} for panel in states],
    }


def _bars(environment: Environment) -> Layout:
    """A group of bars for each of the first few states."""
    observations, actions = environment.numberings()
    names = [str(action + 1) for action in range(actions.size)]
    labels = [f"state {state}" for state in range(observations.size)]
    groups = [{"state": state, "title": label, "actions": names} for state, label in enumerate(labels[:6])]
    if environment.name == "bandit":
        labels, groups[0]["title"] = ["the only state"], "Value of each arm"
    if environment.name == "maximisation-bias":
        labels = ["A", "B", "end"]
        groups = [
            {"state": 0, "title": "A, the start", "actions": ["left, to B", "right, end"]},
            {"state": 1, "title": "B: ten noisy actions", "actions": names},
        ]
    return {"kind": "bars", "actions": names, "labels": labels, "groups": groups}


_BY_CLASS: dict[type, Callable[[Any], Layout]] = {
    CliffWalkingEnv: _cliff,
    FrozenLakeEnv: _lake,
    TaxiEnv: _taxi,
    BlackjackEnv: _blackjack,
}
