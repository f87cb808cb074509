"""Advantage actor-critic (Mnih et al., 2016): one gradient step for each short rollout."""

from collections.abc import Callable
from typing import Any

import numpy as np
from torch import Tensor

from rlcore.algorithms.a2c.spec import A2C
from rlcore.deep.buffers.returns import discounted_sums
from rlcore.deep.buffers.rollout_buffer import Steps
from rlcore.deep.loop.collection import Transition
from rlcore.deep.on_policy.advantages import n_step_advantages, td_errors
from rlcore.deep.on_policy.batch import Estimates
from rlcore.deep.on_policy.losses import critic_loss, policy_gradient_loss, probability_ratio
from rlcore.deep.on_policy.rollout_learner import RolloutLearner


class A2CLearner(RolloutLearner):
    settings: A2C
    explained_by = "rlcore.algorithms.a2c.explain:A2CExplainer"

    def estimate(self, seeds: list[int], steps: Steps, valid: np.ndarray, inputs: Tensor, outputs: Tensor) -> Estimates:
        """GAE or n-step advantages. With replayed rollouts, each TD error counts by its importance weight."""
        settings, (value, next_value) = self.settings, self._values(seeds, steps, inputs)
        error = td_errors(steps.reward, value, next_value, steps.terminated, settings.gamma)
        importance = self.importance(steps, outputs) * valid if self._uses_importance else valid
        weighted, continues = importance * error, importance * ~steps.done
        if settings.estimator == "gae":
            advantage = discounted_sums(weighted, continues, settings.gamma * settings.lam, settings.n_envs)
        else:
            advantage = n_step_advantages(weighted, continues, settings.gamma, settings.n_step, settings.n_envs)
        terms = {"error": error, "importance": importance} if self._uses_importance else {"error": error}
        return Estimates(value, next_value, value + advantage, advantage, terms)

    def importance(self, steps: Steps, outputs: Tensor) -> np.ndarray:
        """π(a|s) / π_old(a|s). Products of these would explode, so each is clipped at 1 (Espeholt et al., 2018)."""
        tensor, log_prob = self.policy.tensor, self.policy.distribution.log_prob
        action = tensor(steps.action.reshape(*steps.reward.shape, -1))
        ratio = probability_ratio(log_prob(outputs, action), log_prob(tensor(steps.outputs), action))
        return ratio.clamp(max=1).numpy(force=True)[..., 0].astype(float)

    @property
    def _uses_importance(self) -> bool:
        return self.settings.importance_weights and self.settings.replay_rollouts > 0

    @property
    def _capacity(self) -> int:
        return self._rollout_size * (1 + self.settings.replay_rollouts)

    def _is_due(self, transition: Transition) -> bool:
        return self.rollout.filled[transition.seed] % self._rollout_size == 0

    def _take(self, seeds: list[int]) -> tuple[Steps, np.ndarray]:
        return self.rollout.take(seeds, keep=self._capacity - self._rollout_size)

    def _advantage_scale(self, advantage: np.ndarray, valid: np.ndarray, scale: np.ndarray) -> tuple[Any, Any]:
        """Weighted advantages are not centred, since the shift would give every old step its full weight again."""
        mean, std = super()._advantage_scale(advantage, valid, scale)
        return (0 * mean, np.hypot(mean, std)) if self._uses_importance else (mean, std)

    @property
    def update_code(self) -> tuple[Callable[..., Any], ...]:
        sums = discounted_sums if self.settings.estimator == "gae" else n_step_advantages
        weights = (A2CLearner.importance,) if self._uses_importance else ()
        return policy_gradient_loss, critic_loss, td_errors, sums, *weights, A2CLearner.estimate
