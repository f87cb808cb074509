"""Seeding and playing episodes of a real Gymnasium environment."""

from __future__ import annotations

from collections.abc import Callable, Generator
from hashlib import blake2b
from typing import TYPE_CHECKING, Any, TypeVar

import gymnasium as gym
import numpy as np

from rlcore.envs.spaces.masks import CheckedMask
from rlcore.envs.user.guard import action_mask

if TYPE_CHECKING:
    from rlcore.envs.environment import Environment

LOOP_CAP = 10_000  # steps before a greedy episode with no time limit counts as a loop

Result = TypeVar("Result")
Job = Generator[None, None, Result]  # a computation that yields often, so that its caller can pause it


def complete(job: Job[Result]) -> Result:
    """Run a job to its end."""
    try:
        while True:
            next(job)
    except StopIteration as done:
        return done.value


def episode_seed(seed: int, episode: int, purpose: str = "training") -> int:
    """The seed of one reset. It depends on nothing that happened in earlier episodes."""
    return int.from_bytes(blake2b(f"{purpose} {seed} {episode}".encode(), digest_size=4).digest()) >> 1


def step_cap(environment: Environment, longest: int = 0) -> int:
    """The steps after which a greedy episode is cut off. `longest` is the longest training episode that terminated."""
    return environment.time_limit or (environment.table.step_cap if environment.table else max(LOOP_CAP, 2 * longest))


def choose(act: Callable[..., Any], observation: Any, mask: np.ndarray | None) -> Any:
    """An agent's action. It is given the action mask only where there is one."""
    return act(observation) if mask is None else act(observation, CheckedMask(mask))


def playing(env: gym.Env[Any, Any], act: Callable[..., Any], seed: int, cap: int) -> Job[tuple[float, int, bool]]:
    """One episode's return and length, and whether it terminated."""
    observation, _ = env.reset(seed=seed)
    total, length, terminated, truncated = 0.0, 0, False, False
    while not (terminated or truncated or length == cap):
        observation, reward, terminated, truncated, _ = env.step(choose(act, observation, action_mask(env)))
        total, length = total + float(reward), length + 1
        yield
    return total, length, bool(terminated)


def play(env: gym.Env[Any, Any], act: Callable[..., Any], seed: int, cap: int) -> tuple[float, int, bool]:
    return complete(playing(env, act, seed, cap))
