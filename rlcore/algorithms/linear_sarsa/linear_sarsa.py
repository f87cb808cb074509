"""Semi-gradient SARSA on tiles (Sutton & Barto, §10.1): the step from a table towards a network."""

from collections.abc import Callable
from typing import Any

import numpy as np

from rlcore.algorithms.linear_sarsa.spec import LinearSarsa
from rlcore.algorithms.linear_sarsa.tiles import TileValues
from rlcore.core.experiment import Arm, Budget
from rlcore.core.update import Experience, Update, line
from rlcore.deep.loop.learner import between
from rlcore.deep.loop.value_learner import ValueLearner
from rlcore.envs.environment import Environment

_LARGEST_ERROR = 1e30  # beyond this the weights would soon overflow


class LinearSarsaLearner(ValueLearner):
    settings: LinearSarsa
    player: TileValues
    update_cost = 1.0

    def __init__(self, environment: Environment, arm: Arm, seeds: tuple[int, ...], budget: Budget) -> None:
        super().__init__(environment, arm, seeds, budget)
        self.player = TileValues(self.interface, len(seeds), self.settings.tilings, self.settings.tiles)
        # Kept from step to step, since SARSA must take the very action that it bootstrapped from.
        self._actions: dict[int, int] = {}
        self._features: dict[int, np.ndarray] = {}
        self._latest: tuple[Experience, float, float, float, float] | None = None  # and α, γ, Q(s, a), Q(s′, a′)
        self._begin_episodes(self.running)

    def _step(self) -> None:
        settings, first_state = self.settings, self.collector.observations[0].copy()
        moves = self._collect(self._actions)
        seen = self.collector.observations.copy()
        for move in moves:
            seen[move.seed] = move.next_observation
        next_features, next_q = self._consider(seen)

        for move in moves:
            seed, next_action = move.seed, self._choose(move.seed, next_q[move.seed])
            weights, active = self.player.weights[seed, :, move.action], self._features[seed]
            target = move.reward + (0.0 if move.terminated else settings.gamma * next_q[seed][next_action])
            q = sum(weights[active].tolist())
            error = target - q
            if abs(error) > _LARGEST_ERROR:
                self._stop(seed, "it diverged, and its values are about to overflow. Lower alpha or the rewards")
                continue
            alpha = between(settings.alpha, settings.alpha_end, self.schedule(seed))
            weights[active] += alpha / len(active) * error  # the gradient is 1 on each active tile
            self.updates[seed] += 1
            if self._curves:
                self._curves.note(seed, td_error=abs(error))
                if seed == 0:
                    step = Experience(first_state, move.action, move.reward, seen[0], next_action, move.terminated)
                    self._latest = step, alpha, settings.gamma, q, next_q[0][next_action]
            self._features[seed], self._actions[seed] = next_features[seed], next_action

        if ended := [move.seed for move in moves if move.over]:
            self._begin_episodes(ended)

    def _begin_episodes(self, seeds: list[int]) -> None:
        features, q = self._consider(self.collector.observations)
        for seed in seeds:
            self._features[seed], self._actions[seed] = features[seed], self._choose(seed, q[seed])

    def _consider(self, observations: np.ndarray) -> tuple[np.ndarray, list[list[float]]]:
        """Each seed's active features and action values."""
        features = self.player.features(observations[:, None])
        return features[:, 0], self.player.of_features(features)[:, 0].tolist()

    def last_update(self) -> Update | None:
        if self._latest is None:
            return None
        step, alpha, gamma, q, next_q = self._latest
        reward = step.reward or 0.0
        target = line("Target", "r + γ Q(s′, a′)", reward + gamma * next_q, "{} + {} × {}", reward, gamma, next_q)
        target = line("Target", "r", reward) if step.terminated else target
        error = line("TD error δ", "target − Q(s, a)", target.value - q, "{} − {}", target.value, q)
        after = line("New Q(s, a)", "Q(s, a) + α δ", q + alpha * error.value, "{} + {} × {}", q, alpha, error.value)
        if not np.ndim(step.state):
            step = step._replace(state=int(step.state), next_state=int(step.next_state))
        return Update(
            step, (target, error, after), "Q(s, a) is a sum over the tiles that hold s, which share the change."
        )

    @property
    def update_code(self) -> tuple[Callable[..., Any], ...]:
        return (LinearSarsaLearner._step,)

    @property
    def metrics(self) -> set[str]:
        return super().metrics - {"loss"}
