"""What A2C, TRPO and PPO share: a fixed number of steps from several environments, judged by GAE."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from torch import Tensor

from rlcore.core.experiment import Arm, Budget
from rlcore.core.pausing import pausable
from rlcore.core.update import Line, line
from rlcore.deep.buffers.returns import fading_sums
from rlcore.deep.buffers.rollout_buffer import Steps
from rlcore.deep.loop.collection import Transition
from rlcore.deep.on_policy.advantages import centre_and_spread, td_errors
from rlcore.deep.on_policy.batch import Batch, Estimates, Lesson
from rlcore.deep.on_policy.explain import first, scaled_advantage_line, td_error_line
from rlcore.deep.on_policy.learner import OnPolicyLearner
from rlcore.deep.on_policy.losses import probability_ratio
from rlcore.deep.streams import Purpose, Streams
from rlcore.envs.environment import Environment


class RolloutLearner(OnPolicyLearner):
    paced_by = "rollout_steps or n_envs"

    def estimate(self, seeds: list[int], steps: Steps, real: np.ndarray, inputs: Tensor, old: Tensor) -> Estimates:
        """Generalised advantage estimation: each TD error also counts, fading by γλ, for the steps before it."""
        settings, (value, next_value) = self.settings, self._values(seeds, steps, inputs)
        error = td_errors(steps.reward, value, next_value, steps.terminated, settings.gamma)
        advantage = fading_sums(error, ~steps.over, settings.gamma * settings.lam, settings.n_envs)
        return Estimates(value, next_value, value + advantage, advantage, {"error": error})

    @property
    def _rollout_size(self) -> int:
        return int(self.settings.n_envs * self.settings.rollout_steps)

    @property
    def _capacity(self) -> int:
        return self._rollout_size

    def _is_due(self, move: Transition) -> bool:
        return self.rollout.filled[move.seed] == self.rollout.capacity

    def _advantage_scale(
        self, advantage: np.ndarray, real: np.ndarray, unit: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        if self.settings.normalise_advantages:  # over the whole rollout, so a minibatch of one is as good as any
            return centre_and_spread(advantage, real, unit)
        return super()._advantage_scale(advantage, real, unit)

    def _advantage_lines(self, lesson: Lesson) -> list[Line]:
        settings, advantages, error = lesson.settings, lesson.estimates.advantage[0], td_error_line(lesson)
        if lesson.steps.over[0, 0] or len(advantages) == settings.n_envs:
            return [error, line("Advantage", "A = δ", advantages[0])]
        operands = error.value, settings.gamma, settings.lam, advantages[settings.n_envs]
        return [error, line("Advantage", "A = δ + γ λ A′", advantages[0], "{} + {} × {} × {}", *operands)]

    @property
    def _advantage_code(self) -> tuple[Callable[..., Any], ...]:
        return td_errors, fading_sums, RolloutLearner.estimate


class EpochLearner(RolloutLearner):
    """It goes through a rollout several times, so it must weigh each step by how its probability has changed."""

    def __init__(self, environment: Environment, arm: Arm, seeds: tuple[int, ...], budget: Budget) -> None:
        super().__init__(environment, arm, seeds, budget)
        self._shuffling = Streams(seeds, Purpose.SHUFFLING)
        self.update_cost *= self.settings.epochs * -(-self._rollout_size // self.settings.batch_size)

    @property
    def steps_to_updates(self) -> float:
        return self._steps_to_multiple(self._rollout_size)

    def minibatches(self, batch: Batch) -> Iterator[Batch]:
        for _ in range(self.settings.epochs):
            yield from pausable(batch.minibatches(self.settings.batch_size, self._shuffling))

    def ratio(self, outputs: Tensor, batch: Batch) -> Tensor:
        return probability_ratio(self.player.distribution.log_chance(outputs, batch.action), batch.old_log_chance)

    def _ratio_lines(self, lesson: Lesson) -> list[Line]:
        """The scaled advantage, and the ratio at the end of the update."""
        batch = lesson.batch
        ratio, old = first(self.ratio(self.outputs(batch), batch)), np.exp(first(batch.old_log_chance))
        ratio_line = line("Ratio", "ρ = π(a|s) / π_old(a|s)", ratio, "{} / {}", ratio * old, old)
        return [scaled_advantage_line(lesson), ratio_line]
