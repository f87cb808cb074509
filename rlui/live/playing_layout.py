"""Layouts of environments whose transition table is not known: their actions, observations and numbered states."""

from math import ceil, prod, sqrt
from typing import Any

import gymnasium as gym
import numpy as np

from rlcore.envs.builtin.grids import DIRECTIONS
from rlcore.envs.builtin.known import observation_names
from rlcore.envs.rendering.rendered_episode import MAX_PLOTTED
from rlcore.envs.spaces.bounds import Bounds, is_continuous
from rlcore.envs.spaces.encoding import MAX_ACTIONS
from rlcore.envs.spaces.numbering import Numbering, number_space
from rlcore.envs.spaces.observations import entries
from rlcore.envs.user.loading import MAX_SHOWN_STATES

Env = gym.Env[Any, Any]

_ACTIONS = {
    "CartPoleEnv": {"push left": "←", "push right": "→"},
    "MountainCarEnv": {"push left": "←", "coast": "·", "push right": "→"},
    "AcrobotEnv": {"torque −1": "−", "no torque": "·", "torque +1": "+"},
    "LunarLander": {"coast": "·", "steer left": "←", "main engine": "↑", "steer right": "→"},
    "Catch": {"left": "←", "stay": "·", "right": "→"},
}
# Each continuous action's name, and symbols for its low and its high end.
_CONTROLS = {
    "PendulumEnv": [("torque", "−+")],
    "Puck": [("push", "←→")],
    "Continuous_MountainCarEnv": [("push", "←→")],
    "LunarLander": [("main engine", "·↑"), ("steering", "←→")],
}
# Steps a second in human play. CartPole's own 50 are too fast for a person.
_PLAY_RATES = {
    "CartPoleEnv": 8,
    "Catch": 4,
    "Puck": 6,
    "AcrobotEnv": 12,
    "PendulumEnv": 20,
    "MountainCarEnv": 35,
    "Continuous_MountainCarEnv": 35,
    "LunarLander": 30,
}
_GLYPHS = {"up": "↑", "right": "→", "down": "↓", "left": "←", "stay": "·"}
_MOST_PANELS = 4


def playing_layout(env: Env) -> dict[str, Any]:
    """The scenery to draw, and each action's name and symbol."""
    kind, names = type(env.unwrapped), observation_names(env)
    known = kind.__module__.startswith(("gymnasium.", "rlcore.")) and env.action_space is env.unwrapped.action_space
    scenery, numbering = kind.__name__ if known else "", number_space(env.action_space)
    shown = {"scenery": kind.__name__, "entries": names[:MAX_PLOTTED], "entry_count": len(names)}
    shown["play_rate"] = _PLAY_RATES.get(kind.__name__, 15)
    if is_continuous(env.action_space):
        return shown | {"controls": _controls(env, scenery)}
    if scenery in _ACTIONS:
        return shown | {"actions": list(_ACTIONS[scenery]), "glyphs": list(_ACTIONS[scenery].values())}
    actions = _action_names(env, numbering) if numbering and numbering.size <= MAX_ACTIONS else []
    moves = [DIRECTIONS.get(name) for name in actions]
    return shown | {"actions": actions, "glyphs": _glyphs(actions), "moves": moves}


def _glyphs(actions: list[str]) -> list[str]:
    """An arrow for a direction. Others get their initials if those tell them apart, and else their numbers."""
    initials = [_GLYPHS.get(name, name[:1].upper()) for name in actions]
    if len(actions) > 1 and len(set(initials)) == len(actions) and all(name[:1].isalpha() for name in actions):
        return initials
    return [_GLYPHS.get(name, f"a{number}") for number, name in enumerate(actions)]


def _controls(env: Env, scenery: str) -> list[dict[str, Any]]:
    """An action without bounds is drawn from −1 to 1, where a policy starts."""
    bounds = Bounds(env.action_space)
    names = _given_names(env, bounds.size) or [f"action {number + 1}" for number in range(bounds.size)]
    reach = np.where(bounds.reach > 0, bounds.reach, 1)
    controls = _CONTROLS.get(scenery) or [(name, "−+") for name in names]
    return [
        {"name": name, "glyphs": list(ends), "low": centre - half, "high": centre + half}
        for (name, ends), centre, half in zip(controls, bounds.centre.tolist(), reach.tolist(), strict=True)
    ]


def _action_names(env: Env, numbering: Numbering) -> list[str]:
    numbers = (entries(env.action_space, numbering.decode(number)) for number in range(numbering.size))
    return _given_names(env, numbering.size) or [
        "action " + ", ".join(f"{part:g}" for part in parts) for parts in numbers
    ]


def _given_names(env: Env, count: int) -> list[str]:
    """From its metadata, or as Atari and MiniGrid give them."""
    core: Any = env.unwrapped
    atari = core.get_action_meanings() if hasattr(core, "get_action_meanings") else ()
    names = env.metadata.get("action_names") or atari or getattr(getattr(core, "actions", None), "__members__", ())
    return [str(name).lower() for name in names] if len(names) == count else []


def numbered_layout(env: Env) -> dict[str, Any]:
    """The last two parts of a state span each panel. States with no such parts are laid out in rows."""
    space, states = env.observation_space, number_space(env.observation_space)
    if states is None or states.size > MAX_SHOWN_STATES:
        return {"kind": "playing"}
    names = observation_names(env)
    parts = np.array([entries(space, states.decode(state)) for state in range(states.size)], int)
    values = [np.unique(column).tolist() for column in parts.T]
    labels = [_label(names, row) for row in parts.tolist()]
    if len(names) > 1 and prod(map(len, values[:-2])) <= _MOST_PANELS:
        blocks = np.lexsort(parts.T[::-1]).reshape(-1, len(values[-2]), len(values[-1]))
        panels = [{"title": _label(names[:-2], parts[block[0, 0]]), "states": block.tolist()} for block in blocks]
        x, y = ({"label": names[at], "ticks": values[at]} for at in (-1, -2))
    else:
        width, numbers = ceil(sqrt(states.size)) if states.size > 12 else states.size, list(range(states.size))
        panels = [{"title": "", "states": [numbers[at : at + width] for at in numbers[::width]]}]
        first = values[0][0] if len(names) == 1 else 0
        x = {
            "label": "state: row + column" if width < states.size else "state",
            "ticks": [at + first for at in numbers[:width]],
        }
        y = {"label": "", "ticks": numbers[::width] if width < states.size else [""]}
    return {"kind": "panels", "labels": labels, "x": x, "y": y, "panels": panels}


def _label(names: list[str], values: Any) -> str:
    pairs = zip(names, values, strict=False)
    return ", ".join(f"{'state' if name == 's' else name} {value}" for name, value in pairs)
