"""Resuming an unfinished episode of a saved run. No environment is saved: the episode's actions are replayed."""

from collections.abc import Iterable
from typing import Any

import gymnasium as gym
import numpy as np

from rlcore.envs.user.guard import is_legal


def replay_actions(env: gym.Env[Any, Any], seed: int, actions: Iterable[Any]) -> tuple[Any, float]:
    """The observation and the return that these actions lead to. NaN if one is illegal, or the episode ends."""
    (observation, _), total = env.reset(seed=seed), 0.0
    for action in actions:
        if not is_legal(env, action):
            return observation, np.nan
        observation, reward, terminated, truncated, _ = env.step(action)
        if terminated or truncated:
            return observation, np.nan
        total += float(reward)
    return observation, total


def matches_saved(replayed: Any, saved: Any) -> bool:
    """Whether they are equal, allowing for another machine's rounding."""
    return np.allclose(replayed, saved, rtol=1e-5, atol=1e-6)
