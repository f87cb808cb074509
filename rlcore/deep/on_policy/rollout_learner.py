"""Learning from fixed-length rollouts of several environments, with generalised advantage estimation (GAE)."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from torch import Tensor

from rlcore.core.experiment import Arm, Budget
from rlcore.core.pausing import pausable
from rlcore.core.state_io import StateIO
from rlcore.deep.buffers.returns import discounted_sums
from rlcore.deep.buffers.rollout_buffer import Steps
from rlcore.deep.loop.collection import Transition
from rlcore.deep.on_policy.advantages import mean_and_std, td_errors
from rlcore.deep.on_policy.batch import Batch, Estimates
from rlcore.deep.on_policy.learner import OnPolicyLearner
from rlcore.deep.on_policy.losses import probability_ratio
from rlcore.deep.streams import Purpose, Streams
from rlcore.envs.environment import Environment


class RolloutLearner(OnPolicyLearner):
    paced_by: tuple[str, ...] = ("rollout_steps", "n_envs")

    def estimate(self, seeds: list[int], steps: Steps, valid: np.ndarray, inputs: Tensor, outputs: Tensor) -> Estimates:
        """GAE: later TD errors, discounted by γλ. A lower λ has less variance, but more of the critic's bias."""
        settings, (value, next_value) = self.settings, self._values(seeds, steps, inputs)
        error = td_errors(steps.reward, value, next_value, steps.terminated, settings.gamma)
        advantage = discounted_sums(error, ~steps.done, settings.gamma * settings.lam, settings.n_envs)
        return Estimates(value, next_value, value + advantage, advantage, {"error": error})

    @property
    def _rollout_size(self) -> int:
        return int(self.settings.n_envs * self.settings.rollout_steps)

    @property
    def _capacity(self) -> int:
        return self._rollout_size

    def _is_due(self, transition: Transition) -> bool:
        return self.rollout.filled[transition.seed] == self.rollout.capacity

    def _advantage_scale(self, advantage: np.ndarray, valid: np.ndarray, scale: np.ndarray) -> tuple[Any, Any]:
        if self.settings.normalise_advantages:  # over the whole rollout, so that minibatches of any size work
            return mean_and_std(advantage, valid, scale)
        return super()._advantage_scale(advantage, valid, scale)


GAE_CODE = td_errors, discounted_sums, RolloutLearner.estimate


class EpochLearner(RolloutLearner):
    """It trains on a rollout for several epochs. The policy changes meanwhile, so steps need importance weights."""

    records_outcome = True

    def __init__(self, environment: Environment, arm: Arm, seeds: tuple[int, ...], budget: Budget) -> None:
        super().__init__(environment, arm, seeds, budget)
        self._shuffle_streams = Streams(seeds, Purpose.SHUFFLING)
        self.update_cost *= self.settings.epochs * -(-self._rollout_size // self.settings.batch_size)

    @property
    def steps_to_updates(self) -> float:
        return self._steps_to_multiple(self._rollout_size)

    def minibatches(self, batch: Batch) -> Iterator[Batch]:
        for _ in range(self.settings.epochs):
            yield from pausable(batch.minibatches(self.settings.batch_size, self._shuffle_streams))

    def ratio(self, outputs: Tensor, batch: Batch) -> Tensor:
        return probability_ratio(self.policy.distribution.log_prob(outputs, batch.action), batch.old_log_prob)

    def _outcome(self, outputs: Tensor, batch: Batch) -> dict[str, Tensor]:
        log_prob = self.policy.distribution.log_prob(outputs, batch.action)
        ratio = probability_ratio(log_prob, batch.old_log_prob)
        return super()._outcome(outputs, batch) | {"log_prob": log_prob, "ratio": ratio}

    def declare_state(self, io: StateIO) -> None:
        super().declare_state(io)
        self._shuffle_streams.declare_state(io, "shuffling")
