"""Greedy evaluation, which every trained agent supports."""

from contextlib import closing
from functools import cached_property
from typing import Self

import numpy as np

from rlcore.envs.environment import Environment
from rlcore.envs.playing import Job, complete, episode_seed, playing, step_cap
from rlcore.envs.spaces.masks import MaskReader


class Evaluable:
    """An agent that plays greedy episodes. Its seed determines their reset seeds."""

    _environment: Environment
    _seed: int

    def act(self, observation: object, mask: object = None, greedy: bool = True) -> object:
        """`mask` is the state's action mask, in any form that an environment may give it."""
        raise NotImplementedError

    @property
    def environment(self) -> Environment:
        """What it is scored in. Its `make` gives a copy of the environment as it was when the agent last learned."""
        return self._environment

    def scored_in(self, environment: Environment) -> Self:
        self._environment = environment
        return self

    @property
    def greedy_policy(self) -> np.ndarray | None:
        """The probabilities of `act`, shaped (observations, actions), in a tabular environment. None if unknown."""
        return None

    def play(self, episodes: int, longest: int = 0) -> np.ndarray:
        """Each greedy episode's return, length and whether it terminated: (3, episodes). `longest`: see `step_cap`."""
        return complete(self.playing(episodes, longest))

    def playing(self, episodes: int, longest: int = 0) -> Job[np.ndarray]:
        """As `play`, a step at a time."""
        results, cap = np.zeros((3, episodes)), step_cap(self._environment, longest)
        with closing(self._environment.make()) as env:
            for episode in range(episodes):
                seed = episode_seed(self._seed, episode, "evaluation")
                results[:, episode] = yield from playing(env, self.act, seed, cap)
        return results

    def _legal(self, mask: object) -> np.ndarray | None:
        """Whether a caller's mask allows each numbered action."""
        if isinstance(mask, bool):
            raise ValueError(f"An action mask comes after the observation. Write greedy={mask} by name.")
        return None if mask is None else self._mask_reader.read(mask)

    @cached_property
    def _mask_reader(self) -> MaskReader:
        return MaskReader(self._environment.action_space)
