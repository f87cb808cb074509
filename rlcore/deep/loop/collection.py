"""Collecting experience: one or more environments for each seed, and the record of their episodes."""

import math
from typing import Any, NamedTuple

import numpy as np

from rlcore.core.history import History
from rlcore.core.model import TrainingError
from rlcore.core.pausing import pausable
from rlcore.deep.policy import Interface
from rlcore.envs.playing import episode_seed
from rlcore.envs.user.mistakes import NotFinite
from rlcore.envs.visit_counts import VisitCounts

MOST_PLAYED = 100_000  # actions kept of one episode, since it may never end


class Transition(NamedTuple):
    seed: int  # its position among the seeds
    action: Any  # its number, or continuous ones in −1 … 1
    reward: float
    next_observation: np.ndarray  # the true one, also when the episode is over
    following: np.ndarray  # what the agent acts on next: the same, or after an ending the start of a new episode
    terminated: bool
    over: bool  # terminated, or cut off by a time limit
    depth: int  # steps into its episode, from 0
    total: float  # the episode's return so far


class Collector:
    """A seed's environments are its lanes, which take turns. Lists by environment hold a seed's lanes side by side."""

    def __init__(self, interface: Interface, seeds: tuple[int, ...], n_envs: int = 1) -> None:
        environment, encoder, total = interface.environment, interface.encoder, len(seeds) * n_envs
        self.seeds, self.n_envs, self._encoder, self._actions = seeds, n_envs, encoder, interface.actions
        self.envs = [environment.make() for _ in pausable(range(total))]
        if len({id(env.unwrapped) for env in self.envs}) < total:
            raise ValueError("The environment function must make a new environment each time: seeds cannot share one.")
        self.time_limit: int | None = None  # a learner's own, beside the environment's
        self.history = History(len(seeds), 64)
        self.visit_counts = VisitCounts(environment, len(seeds), n_envs) if environment.table else None
        self.steps, self.episodes = [0] * len(seeds), [0] * len(seeds)
        self.depths, self._returns = [0] * total, [0.0] * total  # of the episodes under way
        self.numbers = [0] * total  # of the same episodes; with their actions, a saved run can play them again
        self.played: list[list[Any]] = [[] for _ in range(total)]
        self.observations: np.ndarray = np.zeros((total, *encoder.shape), encoder.dtype)
        for at in pausable(range(total)):
            self._reset(at, episode=at % n_envs)

    def step(self, seed: int, action: Any) -> Transition:
        """One step of one seed. A finished episode is followed at once by the next reset, which is not a step."""
        at = seed * self.n_envs + self.steps[seed] % self.n_envs
        env = self.envs[at]
        observation, reward, terminated, truncated, _ = env.step(self._actions.decode(action))
        if self.depths[at] < MOST_PLAYED:
            self.played[at].append(action.tolist() if isinstance(action, np.ndarray) else action)
        reward, over = float(reward), bool(terminated or truncated) or self.depths[at] + 1 == self.time_limit
        if not math.isfinite(reward):
            raise NotFinite(f"a reward of {reward}")
        seen = following = self._see(at, observation)
        depth, total = self.depths[at], self._returns[at] + reward
        if self.visit_counts:
            self.visit_counts.move(at, env, action, reward, observation, over)
        self.steps[seed] += 1
        self.depths[at], self._returns[at] = (0, 0.0) if over else (depth + 1, total)
        if over:
            self.history.add(seed, self.episodes[seed], depth + 1, total, self.steps[seed])
            self.episodes[seed] += 1
            following = self._reset(at, episode=self.episodes[seed] + self.n_envs - 1)
        return Transition(seed, action, reward, seen, following, bool(terminated), over, depth, total)

    def close(self) -> None:
        for env in self.envs:
            env.close()

    def _reset(self, at: int, episode: int) -> np.ndarray:
        self.numbers[at], self.played[at] = episode, []
        observation, _ = self.envs[at].reset(seed=episode_seed(self.seeds[at // self.n_envs], episode))
        seen = self._see(at, observation)
        if self.visit_counts:
            self.visit_counts.stand(at, self.envs[at], observation)
        return seen

    def _see(self, at: int, observation: Any) -> np.ndarray:
        try:
            encoded = self._encoder.encode(observation)
        except ValueError as error:
            raise TrainingError(f"The environment returned a bad observation: {error}") from None
        if encoded.dtype.kind == "f" and not math.isfinite(sum(encoded.tolist())):
            raise NotFinite("an observation with NaN or infinity in it")
        self.observations[at] = encoded
        return encoded
