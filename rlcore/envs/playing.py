"""Seeding and playing episodes of a real Gymnasium environment."""

from collections.abc import Callable
from hashlib import blake2b
from typing import Any

import gymnasium as gym

LOOP_CAP = 10_000  # steps before a greedy episode with no time limit counts as a loop


def episode_seed(seed: int, episode: int, purpose: str = "training") -> int:
    """The seed of one reset. It depends on nothing that happened in earlier episodes."""
    return int.from_bytes(blake2b(f"{purpose} {seed} {episode}".encode(), digest_size=4).digest()) >> 1


def play(env: gym.Env[Any, Any], act: Callable[[Any], Any], seed: int, cap: int) -> tuple[float, int, bool]:
    """One episode's return and length, and whether it ended by itself."""
    observation, _ = env.reset(seed=seed)
    total, length, terminated, truncated = 0.0, 0, False, False
    while not (terminated or truncated or length == cap):
        observation, reward, terminated, truncated, _ = env.step(act(observation))
        total, length = total + float(reward), length + 1
    return total, length, bool(terminated)
