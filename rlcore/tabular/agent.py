"""A trained table, which takes and gives its environment's own observations and actions."""

from functools import cached_property
from typing import Any

import numpy as np

from rlcore.core.streams import PURPOSES
from rlcore.envs.environment import Environment
from rlcore.envs.evaluation import Evaluable
from rlcore.envs.playing import Job
from rlcore.envs.simulation import dynamics_of
from rlcore.envs.spaces.masks import among_legal, best_legal
from rlcore.tabular.loop.simulation import play_many


class TableAgent(Evaluable):
    """`policy` is the behaviour policy. If it `follows_policy`, it samples from that even when asked to be greedy.

    A planner also gives its best `choices` in each state. The first of them is its greedy policy.
    """

    def __init__(
        self,
        environment: Environment,
        seed: int,
        v: np.ndarray,
        q: np.ndarray | None,
        policy: np.ndarray,
        follows_policy: bool,
        choices: np.ndarray | None = None,
    ) -> None:
        self.v, self.policy = v, policy
        self._q, self._environment, self._seed, self._follows_policy = q, environment, seed, follows_policy
        self._scores, self._choices = policy if follows_policy else self.q, choices
        self._observations, self._actions = environment.numberings()

    @cached_property
    def _random(self) -> np.random.Generator:
        return np.random.default_rng(self._seed)

    @property
    def q(self) -> np.ndarray:
        if self._q is None:
            raise ValueError("Prediction learns state values only: use run.v or agent.value, or a control method.")
        return self._q

    def act(self, observation: Any, mask: Any = None, greedy: bool = True) -> Any:
        if greedy and not self._follows_policy:
            scores = self._scores[self._observations.encode(observation)]
            return self._actions.decode(best_legal(scores, self._legal(mask)))
        probabilities = self.probabilities(observation, mask)
        return self._actions.decode(int(self._random.choice(self._actions.size, p=probabilities)))

    def q_values(self, observation: Any, mask: Any = None) -> np.ndarray:
        q, legal = self.q[self._observations.encode(observation)], self._legal(mask)
        return q.copy() if legal is None else np.where(legal, q, -np.inf)

    def value(self, observation: Any, mask: Any = None) -> float:
        if mask is None or self._follows_policy:
            return float(self.v[self._observations.encode(observation)])
        return float(self.q_values(observation, mask).max())

    def probabilities(self, observation: Any, mask: Any = None) -> np.ndarray:
        """If the mask rules out the greedy action, the best legal one takes over its probability."""
        state, legal = self._observations.encode(observation), self._legal(mask)
        probabilities = self.policy[state].copy()
        if legal is not None and not self._follows_policy:
            swapped = [int(self.q[state].argmax()), best_legal(self.q[state], legal)]
            probabilities[swapped] = probabilities[swapped[::-1]]
        return among_legal(probabilities, legal)

    @property
    def greedy_policy(self) -> np.ndarray:
        if self._follows_policy and self._choices is None:
            return self.policy
        return np.eye(self._actions.size)[(self.q if self._choices is None else self._choices).argmax(axis=1)]

    def playing(self, episodes: int, longest: int = 0) -> Job[np.ndarray]:
        if (table := self._environment.table) is None:
            return (yield from super().playing(episodes, longest))
        dynamics, streams = dynamics_of(table, self._environment.time_limit), np.zeros(len(PURPOSES), np.uint64)
        results = np.zeros((3, episodes))
        play_many(dynamics, streams, self._scores, self._follows_policy, self._seed, results)
        return results
