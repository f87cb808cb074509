"""Semi-gradient SARSA on tiles (Sutton & Barto, §10.1): the step from a table towards a network."""

from math import prod

import numpy as np

from rlcore.deep.learner import SteppingLearner, between
from rlcore.deep.tiles import TileValues, weights_shape
from rlcore.envs.world import World
from rlcore.spec.deep_settings import LinearSarsa
from rlcore.spec.experiment import Arm, Budget

_LARGEST_ERROR = 1e30  # beyond this the weights would soon overflow


class LinearSarsaLearner(SteppingLearner):
    settings: LinearSarsa
    values: TileValues
    update_cost = 1.0

    def __init__(self, world: World, arm: Arm, seeds: tuple[int, ...], budget: Budget) -> None:
        super().__init__(world, arm, seeds, budget)
        self.values = TileValues(self.interface, len(seeds), self.settings.tilings, self.settings.tiles)
        self.loss_sum[:] = np.nan  # it has no loss to show
        # Kept from step to step, since SARSA must take the very action that it bootstrapped from.
        self._features, _, self._actions = self._consider(self.collector.observations, self.running)

    def _step(self) -> None:
        moves = self._collect(self._actions)
        seen, over = self.collector.observations.copy(), np.zeros(len(self.seeds), bool)
        for move in moves:
            seen[move.seed], over[move.seed] = move.next_observation, move.over
        next_features, next_q, next_actions = self._consider(seen, self.running)
        alpha = between(self.settings.alpha, self.settings.alpha_end, self.schedule)

        for seed, action, reward, _, terminated, _, _ in moves:
            weights, active = self.values.weights[seed, :, action], self._features[seed]
            target = reward if terminated else reward + self.settings.gamma * float(next_q[seed, next_actions[seed]])
            error = target - float(weights[active].sum())
            if abs(error) > _LARGEST_ERROR:
                self._stop(seed, "it diverged, and its values are about to overflow. Lower alpha or the rewards")
                continue
            weights[active] += alpha[seed] / len(active) * error  # the gradient is 1 on each active tile
            self.updates[seed] += 1
            self.error_sum[seed] += abs(error)
            self._features[seed], self._actions[seed] = next_features[seed], next_actions[seed]

        if over.any():
            features, _, actions = self._consider(self.collector.observations, over)
            self._features[over], self._actions[over] = features[over], actions[over]

    def _consider(self, observations: np.ndarray, who: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each seed's active features, action values and ε-greedy action."""
        features = self.values.features(observations[:, None])
        q = self.interface.legal_only(self.values.of_features(features)[:, 0], observations)
        return features[:, 0], q, self._choose(q, who)

    def _memory_needs(self) -> dict[str, int]:
        return {"tilings": 2 * 4 * prod(weights_shape(self.interface, self.settings.tilings))}
