"""What is known for certain about particular environments: their exact tables, and bins that suit them."""

from math import pi
from typing import Any, NamedTuple

import gymnasium as gym
import numpy as np
from gymnasium import spaces
from gymnasium.envs.classic_control import CartPoleEnv, MountainCarEnv
from gymnasium.envs.toy_text import BlackjackEnv, CliffWalkingEnv, FrozenLakeEnv, TaxiEnv
from gymnasium.wrappers import FrameStackObservation, OrderEnforcing, PassiveEnvChecker, TimeLimit

from rlcore.envs.builtin.blackjack import blackjack_table
from rlcore.envs.builtin.puck import TOP_SPEED, WALL
from rlcore.envs.spaces.numbering import Axis
from rlcore.envs.spaces.observations import entry_names
from rlcore.envs.table import Outcome, Table, TableEnv

_AXES: dict[type, tuple[Axis, ...]] = {
    CartPoleEnv: (
        Axis("cart position", -2.4, 2.4, 1),
        Axis("cart speed", -1.5, 1.5, 3),
        Axis("pole angle", -0.16, 0.16, 8),
        Axis("pole spin", -1.2, 1.2, 8),
    ),
    MountainCarEnv: (Axis("position", -1.2, 0.6, 20), Axis("speed", -0.07, 0.07, 20)),
}
_OBSERVATION_NAMES: dict[type, tuple[str, ...]] = {BlackjackEnv: ("player's sum", "dealer shows", "usable ace")}
_ACTION_NAMES: dict[type, tuple[str, ...]] = {
    BlackjackEnv: ("stick", "hit"),
    CartPoleEnv: ("push left", "push right"),
    CliffWalkingEnv: ("up", "right", "down", "left"),
    FrozenLakeEnv: ("left", "down", "right", "up"),
    MountainCarEnv: ("push left", "coast", "push right"),
    TaxiEnv: ("down", "up", "right", "left", "pick up", "drop off"),
}
_MINIGRID_CODES = (11, 6, 4)  # how many objects, colours and states a cell can have
_MOST_QUANTITIES = 12


class Quantity(NamedTuple):
    """One entry of an observation, and the range that it usually keeps to."""

    name: str
    low: float
    high: float


def _symmetric(**extents: float) -> tuple[Quantity, ...]:
    return tuple(Quantity(name.replace("_", " "), -extent, extent) for name, extent in extents.items())


# By class name, since importing LunarLander needs Box2D.
_QUANTITIES = {
    "CartPoleEnv": _symmetric(cart_position=2.4, cart_speed=2, pole_angle=0.21, pole_spin=2),
    "MountainCarEnv": tuple(Quantity(*axis[:3]) for axis in _AXES[MountainCarEnv]),
    "Continuous_MountainCarEnv": tuple(Quantity(*axis[:3]) for axis in _AXES[MountainCarEnv]),
    "Puck": _symmetric(position=WALL, speed=TOP_SPEED),
    "AcrobotEnv": _symmetric(
        cos_shoulder=1, sin_shoulder=1, cos_elbow=1, sin_elbow=1, shoulder_spin=2 * pi, elbow_spin=4 * pi
    ),
    "PendulumEnv": _symmetric(cos_angle=1, sin_angle=1, spin=8),
    "LunarLander": (
        Quantity("x", -1, 1),
        Quantity("height", -0.25, 1.5),
        *_symmetric(sideways_speed=1, upward_speed=1, angle=1, spin=1),
        Quantity("left leg down", 0, 1),
        Quantity("right leg down", 0, 1),
    ),
}


def time_limit(env: gym.Env[Any, Any]) -> int | None:
    return min((layer._max_episode_steps for layer in layers(env) if isinstance(layer, TimeLimit)), default=None)


def known_axes(env: gym.Env[Any, Any]) -> tuple[Axis, ...]:
    return _AXES.get(type(env.unwrapped), ()) if _observes_as_made(env) else ()


def known_scenery(env: gym.Env[Any, Any]) -> str | None:
    """The name of its class, if the viewer can draw it from its observations."""
    kind = type(env.unwrapped)
    is_known = kind.__module__.startswith(("gymnasium.", "rlcore.")) and _observes_as_made(env)
    return kind.__name__ if is_known and kind.__name__ in _QUANTITIES else None


def known_quantities(env: gym.Env[Any, Any]) -> tuple[Quantity, ...]:
    """Of any other environment, those of a short vector, with their declared bounds."""
    space = env.observation_space
    if scenery := known_scenery(env):
        return _QUANTITIES[scenery]
    if not (isinstance(space, spaces.Box) and space.low.dtype.kind == "f" and space.low.ndim == 1):
        return ()
    fits = 2 <= space.low.size <= _MOST_QUANTITIES and (space.low < space.high).all()
    return tuple(map(Quantity, observation_names(env), space.low.tolist(), space.high.tolist())) if fits else ()


def observation_names(env: gym.Env[Any, Any]) -> list[str]:
    """One for each number in an observation: those in its metadata, if they are as many."""
    names, given = entry_names(env.observation_space), env.metadata.get("observation_names", ())
    given = given or _OBSERVATION_NAMES.get(type(env.unwrapped), ())
    return list(map(str, given)) if len(given) == len(names) else names


def known_action_names(env: gym.Env[Any, Any], count: int) -> list[str]:
    """Of Gymnasium's small environments, from its metadata, or as Atari and MiniGrid give them. Otherwise none."""
    core: Any = env.unwrapped
    built_in = _ACTION_NAMES.get(type(core), ()) if env.action_space is core.action_space else ()
    atari = core.get_action_meanings() if hasattr(core, "get_action_meanings") else ()
    minigrid = getattr(getattr(core, "actions", None), "__members__", ())
    names = env.metadata.get("action_names") or built_in or atari or minigrid
    return [str(name).lower() for name in names] if len(names) == count else []


def known_space(env: gym.Env[Any, Any]) -> gym.Space[Any]:
    """Its observation space, put more exactly where that helps: MiniGrid's "image" holds codes, not brightness."""
    space = env.observation_space
    in_minigrid = any(kind.__module__.startswith("minigrid.") for kind in type(env.unwrapped).__mro__)
    if not (in_minigrid and _observes_as_made(env) and isinstance(space, spaces.Dict)):
        return space
    codes = spaces.MultiDiscrete(np.broadcast_to(_MINIGRID_CODES, space["image"].shape or ()))
    return spaces.Dict({**space, "image": codes})


def known_rows(env: gym.Env[Any, Any]) -> tuple[str, ...]:
    """The map of one of Gymnasium's gridworlds, in our letters."""
    core = env.unwrapped
    if type(core) is FrozenLakeEnv and _observes_as_made(env):
        return tuple(np.asarray(row).tobytes().decode().replace("F", ".").replace("H", "X") for row in core.desc)
    return ("." * 12,) * 3 + ("S" + "C" * 10 + "G",) if type(core) is CliffWalkingEnv and _observes_as_made(env) else ()


def frame_stack(env: gym.Env[Any, Any]) -> int:
    """How many of the latest frames make an observation, where an episode's first frame fills the gap at its start."""
    return env.stack_size if type(env) is FrameStackObservation and env.padding_type == "reset" else 1


def true_state(env: gym.Env[Any, Any], observed: int) -> int:
    """The state that an environment with a table is in. It differs from the observed one where states look alike."""
    core = env.unwrapped
    return core.state if type(core) is TableEnv else observed


def known_table(env: gym.Env[Any, Any]) -> Table | None:
    """The environment's table, or None if anything (a wrapper, a subclass, an option) could make it untrue."""
    core = layers(env)[-1]
    if not is_unaltered(env):
        return None
    if type(core) is TableEnv:
        return core.table
    if type(core) is BlackjackEnv and core.sab:
        return blackjack_table()
    if type(core) in (CliffWalkingEnv, FrozenLakeEnv) or (type(core) is TaxiEnv and not core.fickle_passenger):
        return _toy_text_table(core)
    return None


def is_unaltered(env: gym.Env[Any, Any]) -> bool:
    """Whether its wrappers only check it or limit its time, and no method was replaced on an instance."""
    if any(type(wrapper) not in (TimeLimit, OrderEnforcing, PassiveEnvChecker) for wrapper in layers(env)[:-1]):
        return False
    return not any(callable(attribute) for layer in layers(env) for attribute in vars(layer).values())


def _observes_as_made(env: gym.Env[Any, Any]) -> bool:
    return env.observation_space is env.unwrapped.observation_space


def layers(env: Any) -> list[Any]:
    return [env, *layers(env.env)] if isinstance(env, gym.Wrapper) else [env]


def _toy_text_table(env: Any) -> Table:
    choices = [
        [[Outcome(*outcome) for outcome in env.P[state][action]] for action in range(env.action_space.n)]
        for state in range(env.observation_space.n)
    ]
    start = dict(enumerate(env.initial_state_distrib))
    as_listed = Table.from_lists(choices, start)
    # Gymnasium lists moves out of some final states, such as the cliff's goal, though none is ever made.
    for state in np.setdiff1d(as_listed.endings, np.flatnonzero(as_listed.reachable)):
        choices[state] = []
    return Table.from_lists(choices, start)
