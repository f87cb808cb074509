"""Semi-gradient SARSA with tile coding (Sutton & Barto, §10.1): linear function approximation."""

from typing import NamedTuple

import numpy as np

from rlcore.algorithms.linear_sarsa.spec import LinearSarsa
from rlcore.algorithms.linear_sarsa.tiles import TileValues
from rlcore.core.experiment import Arm, Budget
from rlcore.core.state_io import StateIO
from rlcore.core.update import Experience
from rlcore.deep.loop.learner import linear_schedule
from rlcore.deep.loop.value_learner import ValueLearner
from rlcore.envs.environment import Environment

_LARGEST_ERROR = 1e30  # beyond this the weights would soon overflow


class UpdateRecord(NamedTuple):
    experience: Experience
    features: np.ndarray  # the active ones, whose weights were updated
    alpha: float
    gamma: float
    q: float
    next_q: float
    target: float
    error: float


class LinearSarsaLearner(ValueLearner):
    settings: LinearSarsa
    policy: TileValues
    update_cost = 1.0
    explained_by = "rlcore.algorithms.linear_sarsa.explain:LinearSarsaExplainer"

    def __init__(self, environment: Environment, arm: Arm, seeds: tuple[int, ...], budget: Budget) -> None:
        super().__init__(environment, arm, seeds, budget)
        self.policy = TileValues(self.interface, len(seeds), self.settings.tilings, self.settings.tiles)
        # Kept from step to step, since SARSA must take the very action that it bootstrapped from.
        self._actions: dict[int, int] = {}
        self._features: dict[int, np.ndarray] = {}
        self._begin_episodes(self.running)

    def _step(self) -> None:
        settings, first_state = self.settings, self.collector.observations[0].copy()
        transitions = self._collect(self._actions)
        obs = self.collector.observations.copy()
        for transition in transitions:
            obs[transition.seed] = transition.next_observation
        next_features, next_q = self._features_and_q(obs)

        for seed, action, reward, _, _, terminated, *_ in transitions:
            next_action = self._choose(seed, next_q[seed])
            weights, active = self.policy.weights[seed, :, action], self._features[seed]
            q, next_value = sum(weights[active].tolist()), next_q[seed][next_action]
            target = reward + (0.0 if terminated else settings.gamma * next_value)
            error = target - q
            if abs(error) > _LARGEST_ERROR:
                self._stop(seed, "it diverged, and its values are about to overflow. Lower alpha or the rewards")
                continue
            alpha = linear_schedule(settings.alpha, settings.alpha_end, self.schedule(seed))
            weights[active] += alpha / len(active) * error  # the gradient is 1 on each active tile
            self.updates[seed] += 1
            if self._curves:
                self._curves.note(seed, td_error=abs(error))
                if seed == 0:
                    step = Experience(first_state, action, reward, obs[0], next_action, terminated)
                    self.record = UpdateRecord(step, active, alpha, settings.gamma, q, next_value, target, error)
            self._features[seed], self._actions[seed] = next_features[seed], next_action

        if ended := [transition.seed for transition in transitions if transition.done]:
            self._begin_episodes(ended)

    def _begin_episodes(self, seeds: list[int]) -> None:
        features, q = self._features_and_q(self.collector.observations)
        for seed in seeds:
            self._features[seed], self._actions[seed] = features[seed], self._choose(seed, q[seed])

    def _features_and_q(self, observations: np.ndarray) -> tuple[np.ndarray, list[list[float]]]:
        features = self.policy.features(observations[:, None])
        return features[:, 0], self.policy.of_features(features)[:, 0].tolist()

    def declare_state(self, io: StateIO) -> None:
        super().declare_state(io)
        io.keep("weights", self.policy.weights)
        actions = io.value("episode/next_action", list(self._actions.values()), self.interface.actions.size)
        if io.restoring:
            self._actions = dict(enumerate(actions.tolist()))
            self._features = dict(enumerate(self._features_and_q(self.collector.observations)[0]))

    def _truncate_episode(self, seed: int, env_index: int, first_observation: np.ndarray) -> None:
        self._begin_episodes([seed])

    update_code = (_step,)

    @property
    def metrics(self) -> set[str]:
        return super().metrics - {"loss"}
