"""Advantage actor-critic (Mnih et al., 2016): one gradient step for each short rollout."""

from collections.abc import Callable
from typing import Any

import numpy as np
from torch import Tensor

from rlcore.algorithms.a2c.spec import A2C
from rlcore.core.update import Line, line
from rlcore.deep.buffers.returns import fading_sums
from rlcore.deep.buffers.rollout_buffer import Steps
from rlcore.deep.loop.collection import Transition
from rlcore.deep.on_policy.advantages import n_step_advantages, td_errors
from rlcore.deep.on_policy.batch import Estimates, Lesson
from rlcore.deep.on_policy.explain import first, td_error_line
from rlcore.deep.on_policy.losses import critic_loss, policy_gradient_loss, probability_ratio
from rlcore.deep.on_policy.rollout_learner import RolloutLearner


class A2CLearner(RolloutLearner):
    settings: A2C

    def estimate(self, seeds: list[int], steps: Steps, real: np.ndarray, inputs: Tensor, old: Tensor) -> Estimates:
        """Sums of TD errors. An old step, and all that followed it, counts by its importance weight."""
        settings, (value, next_value) = self.settings, self._values(seeds, steps, inputs)
        error = td_errors(steps.reward, value, next_value, steps.terminated, settings.gamma)
        importance = self.importance(steps, old) * real if self._reweighs else real
        weighted, goes_on = importance * error, importance * ~steps.over
        if settings.estimator == "gae":
            advantage = fading_sums(weighted, goes_on, settings.gamma * settings.lam, settings.n_envs)
        else:
            advantage = n_step_advantages(weighted, goes_on, settings.gamma, settings.n_step, settings.n_envs)
        return Estimates(value, next_value, value + advantage, advantage, {"error": error, "importance": importance})

    def importance(self, steps: Steps, now: Tensor) -> np.ndarray:
        """π(a|s) now over π(a|s) then. Products of these would explode, so they stop at 1 (Espeholt et al., 2018)."""
        tensor, log_chance = self.player.tensor, self.player.distribution.log_chance
        action = tensor(steps.action.reshape(*steps.reward.shape, -1))
        ratio = probability_ratio(log_chance(now, action), log_chance(tensor(steps.outputs), action))
        return ratio.clamp(max=1).numpy(force=True)[..., 0].astype(float)

    @property
    def _reweighs(self) -> bool:
        return self.settings.importance_weights and self.settings.replay_rollouts > 0

    @property
    def _capacity(self) -> int:
        return self._rollout_size * (1 + self.settings.replay_rollouts)

    def _is_due(self, move: Transition) -> bool:
        return self.rollout.filled[move.seed] % self._rollout_size == 0

    def _take(self, seeds: list[int]) -> tuple[Steps, np.ndarray]:
        return self.rollout.take(seeds, keep=self._capacity - self._rollout_size)

    def _advantage_scale(
        self, advantage: np.ndarray, real: np.ndarray, unit: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Weighted advantages are not shifted, since the shift would count every old step in full again."""
        centre, spread = super()._advantage_scale(advantage, real, unit)
        return (0 * centre, np.hypot(centre, spread)) if self._reweighs else (centre, spread)

    def _advantage_lines(self, lesson: Lesson) -> list[Line]:
        if self.settings.estimator == "gae" and not self._reweighs:
            return super()._advantage_lines(lesson)
        error, advantage = td_error_line(lesson), first(lesson.estimates.advantage)
        importance = first(lesson.estimates.working["importance"])
        symbols = "γ λ A′" if self.settings.estimator == "gae" else "γ δ′ + γ² δ″ + …"
        later = line("Later errors", f"L = {symbols}", advantage / importance - error.value if importance else 0.0)
        if not self._reweighs:
            return [error, later, line("Advantage", "A = δ + L", advantage, "{} + {}", error.value, later.value)]
        weight = line("Importance weight", "w = min(1, π(a|s) / π_then(a|s))", importance)
        operands = importance, error.value, later.value
        return [error, later, weight, line("Advantage", "A = w (δ + L)", advantage, "{} × ({} + {})", *operands)]

    @property
    def update_code(self) -> tuple[Callable[..., Any], ...]:
        sums = fading_sums if self.settings.estimator == "gae" else n_step_advantages
        weights = (A2CLearner.importance,) if self._reweighs else ()
        return policy_gradient_loss, critic_loss, td_errors, sums, *weights, A2CLearner.estimate
