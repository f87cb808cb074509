"""Frozen action values of one seed, speaking their environment's own observations and actions."""

from collections.abc import Iterable
from contextlib import ExitStack
from functools import cached_property
from typing import Any

import numpy as np

from rlcore.deep.evaluation import GreedyPlay
from rlcore.deep.exploration import chances
from rlcore.deep.values import ActionValues
from rlcore.envs.playing import episode_seed

_SIDE_BY_SIDE = 25  # episodes


class ValueAgent:
    """It explores with `epsilon`. A noisy network is used without its noise."""

    def __init__(self, values: ActionValues, seed: int, epsilon: float) -> None:
        self._values, self._interface, self._seed, self._epsilon = values, values.interface, seed, epsilon
        self._random = np.random.default_rng(seed)

    @cached_property
    def q(self) -> np.ndarray:
        if self._interface.world.table is None:
            raise ValueError(
                f"The states of {self._interface.world.name} cannot be listed: use agent.q_values(observation)."
            )
        return self._values.table()[0]

    @property
    def v(self) -> np.ndarray:
        return self.q.max(axis=1)

    @property
    def policy(self) -> np.ndarray:
        return chances(self.q, self._epsilon)

    def act(self, observation: Any, greedy: bool = True) -> Any:
        actions = self._interface.actions
        if greedy:
            return actions.decode(int(self.q_values(observation).argmax()))
        return actions.decode(int(self._random.choice(actions.size, p=self.probabilities(observation))))

    def q_values(self, observation: Any) -> np.ndarray:
        return self._values.q(self._interface.encoder.encode(observation)[None, None])[0, 0].astype(float)

    def value(self, observation: Any) -> float:
        return float(self.q_values(observation).max())

    def probabilities(self, observation: Any) -> np.ndarray:
        return chances(self.q_values(observation), self._epsilon)

    def explain(self, observations: Iterable[Any]) -> dict[str, np.ndarray]:
        """For n observations, `q` shaped (n, actions).

        If dueling, also `state_value` (n,) and `advantage` (n, actions), which add up to it.
        If categorical, also `distribution` (n, actions, atoms) and `atoms`.
        """
        parts = self._values.parts(self._interface.encoder.encode_many(observations)[None])
        return {name: part[0] for name, part in parts.items()}

    def play(self, episodes: int) -> np.ndarray:
        """Greedy episodes: their returns, lengths and arrivals, shaped (3, episodes)."""
        results = []
        with ExitStack() as stack:
            made = [stack.enter_context(self._interface.world.make()) for _ in range(min(episodes, _SIDE_BY_SIDE))]
            envs = list({id(env.unwrapped): env for env in made}.values())  # a function may return the same one again
            for first in range(0, episodes, len(envs)):
                numbers = range(first, min(first + len(envs), episodes))
                seeds = [episode_seed(self._seed, number, "evaluation") for number in numbers]
                play = GreedyPlay(self._values, envs[: len(seeds)], seeds)
                while not play.finished:
                    play.step()
                results += [(sum(episode.rewards), len(episode.rewards), episode.arrived) for episode in play.episodes]
        return np.array(results, float).T
