"""Semi-gradient SARSA with tile coding (Sutton & Barto, §10.1): linear function approximation."""

import numpy as np
import torch
from torch import Tensor

from rlcore.algorithms.linear_sarsa.spec import LinearSarsa
from rlcore.algorithms.linear_sarsa.tiles import TileValues
from rlcore.core.state_io import SeedIO
from rlcore.deep.interface import Interface
from rlcore.deep.learner import DeepLearner, RollingOut, Rollout, Terms
from rlcore.deep.nn.exploration import EpsilonGreedy
from rlcore.deep.nn.primitives import require_finite
from rlcore.deep.nn.saving import keep_tensor
from rlcore.deep.on_policy.equations import td_errors

_HEADROOM = 1e8  # an error that would overflow if it were this many times larger counts as diverged


class LinearSarsaLearner(DeepLearner):
    settings: LinearSarsa
    policy: TileValues

    def __init__(self, interface: Interface, settings: LinearSarsa, seed: int) -> None:
        super().__init__(interface, settings, seed)
        self.data = RollingOut(steps=1)
        self.policy = TileValues(interface, settings)
        self.epsilon_greedy = EpsilonGreedy(seed)
        self.next_action = torch.zeros(1)  # SARSA must take the very action that it bootstrapped from

    def act(self, obs: Tensor, episode_step: Tensor) -> Tensor:
        if episode_step == 0:
            return self.epsilon_greedy(self.policy.q_values(obs), self.settings.epsilon)
        return self.next_action.long()

    def update(self, step: Rollout) -> Terms:
        settings, weights = self.settings, self.policy.weights
        active = self.policy.features(step.obs)[0]
        q = weights[active].sum(0)[step.action]
        next_q_values = self.policy.q_values(step.next_obs)
        next_action = self.epsilon_greedy(next_q_values, settings.epsilon)
        next_q = next_q_values[0][next_action]
        error = td_errors(step, q, next_q, settings.gamma)
        require_finite(_HEADROOM * error)

        # The gradient of Q(s, a) is 1 on each active tile of the action taken, and 0 elsewhere.
        is_taken = torch.arange(weights.shape[1]) == step.action
        change = settings.alpha / len(active) * error * is_taken  # the active tiles share it
        weights.index_add_(0, active, change.expand(len(active), -1))
        self.next_action.copy_(next_action)
        return Terms(active=active, q=q, next_q=next_q, next_action=next_action, error=error)

    def declare_state(self, io: SeedIO) -> None:
        keep_tensor(io, "weights", self.policy.weights)
        keep_tensor(io, "episode/next_action", self.next_action[0], np.int64, below=self.policy.weights.shape[1])
