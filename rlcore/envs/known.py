"""What is known for certain about particular environments: their exact tables, and bins that suit them."""

from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.envs.classic_control import CartPoleEnv, MountainCarEnv
from gymnasium.envs.toy_text import BlackjackEnv, CliffWalkingEnv, FrozenLakeEnv, TaxiEnv
from gymnasium.wrappers import OrderEnforcing, PassiveEnvChecker, TimeLimit

from rlcore.envs.blackjack import blackjack_table
from rlcore.envs.numbering import Axis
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


def time_limit(env: gym.Env[Any, Any]) -> int | None:
    return min((layer._max_episode_steps for layer in _layers(env) if isinstance(layer, TimeLimit)), default=None)


def known_axes(env: gym.Env[Any, Any]) -> tuple[Axis, ...]:
    same_observations = env.observation_space is env.unwrapped.observation_space
    return _AXES.get(type(env.unwrapped), ()) if same_observations else ()


def known_table(env: gym.Env[Any, Any]) -> Table | None:
    """The environment's table, or None if anything (a wrapper, a subclass, an option) could make it untrue."""
    *wrappers, core = layers = _layers(env)
    if any(type(wrapper) not in (TimeLimit, OrderEnforcing, PassiveEnvChecker) for wrapper in wrappers):
        return None
    if any(callable(attribute) for layer in layers for attribute in vars(layer).values()):
        return None  # a method was replaced on the instance
    if type(core) is TableEnv:
        return core.table
    if type(core) is BlackjackEnv and core.sab:
        return blackjack_table()
    if type(core) in (CliffWalkingEnv, FrozenLakeEnv) or (type(core) is TaxiEnv and not core.fickle_passenger):
        return _toy_text_table(core)
    return None


def _layers(env: Any) -> list[Any]:
    return [env, *_layers(env.env)] if isinstance(env, gym.Wrapper) else [env]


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
