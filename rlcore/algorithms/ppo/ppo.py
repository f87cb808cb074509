"""Proximal policy optimisation (Schulman et al., 2017).

A rollout is costly, so PPO trains on it for several epochs. But the rollout describes only policies near the one that
collected it. So the loss removes the incentive to move far: by clipping the probability ratio, or by a KL penalty.
"""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from rlcore.algorithms.ppo.spec import PPO, PenalisedPPO
from rlcore.core.experiment import Arm, Budget
from rlcore.core.state_io import StateIO
from rlcore.deep.on_policy.batch import Batch
from rlcore.deep.on_policy.losses import critic_loss, probability_ratio, surrogate_loss
from rlcore.deep.on_policy.rollout_learner import GAE_CODE, EpochLearner
from rlcore.envs.environment import Environment

_PENALTY_RANGE = (1e-3, 1e3)  # from further out, halving or doubling would take too long to come back


def clipped_ratio(ratio: Tensor, clip: float) -> Tensor:
    """ρ, limited to 1 ± ε. Outside that range it is constant, so it has no gradient."""
    return ratio.clamp(1 - clip, 1 + clip)


def clipped_loss(ratio: Tensor, advantage: Tensor, clip: float) -> Tensor:
    """−min(ρ A, clip(ρ) A). Moving ρ past 1 ± ε gains nothing, but the min still corrects a move the wrong way."""
    return -torch.minimum(ratio * advantage, clipped_ratio(ratio, clip) * advantage)


def penalised_loss(ratio: Tensor, advantage: Tensor, kl: Tensor, penalty: Tensor) -> Tensor:
    """−ρ A + β KL: the surrogate loss, with a penalty for diverging from the old policy."""
    return surrogate_loss(ratio, advantage) + penalty * kl


def adapted_penalty(penalty: float, kl: float, target_kl: float) -> float:
    """Double β after an update whose KL divergence was well above the target, and halve it if well below."""
    return penalty * (2.0 if kl > 1.5 * target_kl else 0.5 if kl < target_kl / 1.5 else 1.0)


class ProximalLearner(EpochLearner):
    def learn(self, batch: Batch) -> None:
        """For each minibatch of each epoch, one gradient step on the actor's loss and one on the critic's."""
        for minibatch in self.minibatches(batch):
            self.compute_gradient(minibatch)
            self.apply_gradient(batch.seeds)


_SHARED_CODE = *GAE_CODE, ProximalLearner.learn


class PPOLearner(ProximalLearner):
    settings: PPO
    measures = (*ProximalLearner.measures, "clipped")
    explained_by = "rlcore.algorithms.ppo.explain:PPOExplainer"

    def policy_loss(self, outputs: Tensor, batch: Batch) -> Tensor:
        return clipped_loss(self.ratio(outputs, batch), batch.advantage, self.settings.clip)

    def _outcome(self, outputs: Tensor, batch: Batch) -> dict[str, Tensor]:
        outcome, clip = super()._outcome(outputs, batch), self.settings.clip
        ratio = outcome["ratio"]
        return outcome | {"clipped": (ratio - 1).abs() > clip, "clipped_ratio": clipped_ratio(ratio, clip)}

    update_code: tuple[Any, ...] = probability_ratio, clipped_loss, clipped_ratio, critic_loss, *_SHARED_CODE


class PenalisedPPOLearner(ProximalLearner):
    settings: PenalisedPPO
    measures = (*ProximalLearner.measures, "kl_penalty")
    explained_by = "rlcore.algorithms.ppo.explain:PenalisedPPOExplainer"

    def __init__(self, environment: Environment, arm: Arm, seeds: tuple[int, ...], budget: Budget) -> None:
        super().__init__(environment, arm, seeds, budget)
        self.penalties = np.full((len(seeds), 1, 1), self.settings.initial_penalty, np.float32)  # β of the next update
        self._applied_penalties = self.policy.tensor(self.penalties.copy())  # β of the latest one

    def learn(self, batch: Batch) -> None:
        self._applied_penalties[batch.seeds] = self.policy.tensor(self.penalties[batch.seeds])
        super().learn(batch)
        divergences = self.policy.distribution.kl(batch.old_outputs, self.outputs(batch)).mean((1, 2)).tolist()
        for seed, kl in zip(batch.seeds, divergences, strict=True):
            penalty = adapted_penalty(self.penalties[seed].item(), kl, self.settings.target_kl)
            self.penalties[seed] = np.clip(penalty, *_PENALTY_RANGE)

    def policy_loss(self, outputs: Tensor, batch: Batch) -> Tensor:
        kl, penalty = self.policy.distribution.kl(batch.old_outputs, outputs), self._applied_penalties[batch.seeds]
        return penalised_loss(self.ratio(outputs, batch), batch.advantage, kl, penalty)

    def _outcome(self, outputs: Tensor, batch: Batch) -> dict[str, Tensor]:
        return super()._outcome(outputs, batch) | {"penalty": self._applied_penalties[batch.seeds]}

    def _readings(self) -> dict[str, Any]:
        return super()._readings() | {"kl_penalty": self.penalties.ravel()}

    def declare_state(self, io: StateIO) -> None:
        super().declare_state(io)
        io.keep("kl_penalty", self.penalties[:, 0, 0])

    update_code = probability_ratio, penalised_loss, adapted_penalty, critic_loss, *_SHARED_CODE
