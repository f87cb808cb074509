"""Collecting experience: an environment for each seed, and the record of their episodes."""

import math
from typing import Any, NamedTuple

import numpy as np

from rlcore.deep.footprints import Footprints
from rlcore.envs.encoding import Encoder
from rlcore.envs.numbering import Numbering
from rlcore.envs.playing import episode_seed
from rlcore.envs.world import World
from rlcore.spec.base import TrainingError
from rlcore.spec.history import History


class Transition(NamedTuple):
    seed: int  # its position among the seeds
    action: int
    reward: float
    next_observation: np.ndarray  # the true one, also when the episode is over
    following: np.ndarray  # what the agent acts on next: the same, or after an ending the start of a new episode
    terminated: bool
    over: bool  # terminated, or cut off by a time limit
    depth: int  # steps into its episode, from 0
    total: float  # the episode's return so far


class NotFinite(Exception):
    """An environment returned NaN or infinity."""


class Collector:
    def __init__(self, world: World, seeds: tuple[int, ...], encoder: Encoder, actions: Numbering) -> None:
        self.seeds, self._encoder, self._actions = seeds, encoder, actions
        self.envs = [world.make() for _ in seeds]
        if len({id(env.unwrapped) for env in self.envs}) < len(seeds):
            raise ValueError("The environment function must make a new environment each time: seeds cannot share one.")
        self.history = History(len(seeds), 64)
        self.footprints = Footprints(world, len(seeds)) if world.table else None
        self.steps, self.episodes = [0] * len(seeds), [0] * len(seeds)
        self.depths, self._returns = [0] * len(seeds), [0.0] * len(seeds)  # of the episodes under way
        self.observations: np.ndarray = np.zeros((len(seeds), *encoder.shape), encoder.dtype)
        try:
            for seed in range(len(seeds)):
                self._reset(seed)
        except NotFinite as error:
            raise TrainingError(f"The environment's first reset() returned {error}. Fix the environment.") from None

    def step(self, seed: int, action: int) -> Transition:
        """One step of one seed. A finished episode is followed at once by the next reset, which is not a step."""
        env = self.envs[seed]
        observation, reward, terminated, truncated, _ = env.step(self._actions.decode(action))
        reward, over = float(reward), bool(terminated or truncated)
        if not math.isfinite(reward):
            raise NotFinite(f"a reward of {reward}")
        seen = following = self._see(seed, observation)
        depth, total = self.depths[seed], self._returns[seed] + reward
        if self.footprints:
            self.footprints.move(seed, env, action, reward, observation, over)
        self.steps[seed] += 1
        self.depths[seed], self._returns[seed] = depth + 1, total
        if over:
            self._note_episode(seed)
            following = self._reset(seed)
        return Transition(seed, action, reward, seen, following, bool(terminated), over, depth, total)

    def close(self) -> None:
        for env in self.envs:
            env.close()

    def _reset(self, seed: int) -> np.ndarray:
        observation, _ = self.envs[seed].reset(seed=episode_seed(self.seeds[seed], self.episodes[seed]))
        seen = self._see(seed, observation)
        if self.footprints:
            self.footprints.stand(seed, self.envs[seed], observation)
        return seen

    def _see(self, seed: int, observation: Any) -> np.ndarray:
        try:
            encoded = self._encoder.encode(observation)
        except ValueError as error:
            raise TrainingError(f"The environment returned a bad observation: {error}") from None
        if encoded.dtype.kind == "f" and not math.isfinite(sum(encoded.tolist())):
            raise NotFinite("an observation with NaN or infinity in it")
        self.observations[seed] = encoded
        return encoded

    def _note_episode(self, seed: int) -> None:
        if self.episodes[seed] == self.history.capacity:
            self.history.grow()
        row = self.history.rows[seed, self.episodes[seed] // self.history.bin_size]
        row["episodes"] += 1
        row["steps"] += self.depths[seed]
        row["reward"] += self._returns[seed]
        self.episodes[seed] += 1
        self.depths[seed], self._returns[seed] = 0, 0.0
