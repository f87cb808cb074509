"""PPO with an adaptive penalty on the KL divergence in place of clipping (Schulman et al., 2017, section 4)."""

from typing import Any

import torch
from torch import Tensor

from rlcore.algorithms.ppo.spec import PenalisedPPO
from rlcore.core.state_io import SeedIO
from rlcore.deep.interface import Interface
from rlcore.deep.learner import DeepLearner, RollingOut, Rollout, Terms
from rlcore.deep.nn.optimiser import actor_and_critic_optimisers
from rlcore.deep.nn.random import Purpose, Random
from rlcore.deep.nn.saving import keep_tensor
from rlcore.deep.on_policy.actor import StochasticPolicy
from rlcore.deep.on_policy.equations import critic_loss, discounted_sums, mean_and_std, minibatches, td_errors

_PENALTY_RANGE = (1e-3, 1e3)  # from further out, halving or doubling would take too long to come back


def penalised_loss(ratio: Tensor, advantage: Tensor, kl: Tensor, penalty: Tensor) -> Tensor:
    """−ρ A + β KL: the surrogate loss, with a penalty for diverging from the old policy."""
    return -ratio * advantage + penalty * kl


def adapted_penalty(penalty: Tensor, kl: Tensor, target_kl: Any) -> Tensor:
    """Double β after an update whose KL divergence was well above the target, and halve it if well below."""
    return penalty * torch.where(kl > 1.5 * target_kl, 2.0, torch.where(kl < target_kl / 1.5, 0.5, 1.0))


class PenalisedPPOLearner(DeepLearner):
    settings: PenalisedPPO
    policy: StochasticPolicy

    def __init__(self, interface: Interface, settings: PenalisedPPO, seed: int) -> None:
        super().__init__(interface, settings, seed)
        self.data = RollingOut(steps=settings.n_envs * settings.rollout_steps)
        self.policy = StochasticPolicy(interface, settings, seed, self.device)
        self.actor_optimiser, self.critic_optimiser = actor_and_critic_optimisers(self.policy, self.settings)
        self.acting, self.shuffling = (Random(seed, each, self.device) for each in (Purpose.ACTIONS, Purpose.SHUFFLING))
        self.penalty = torch.tensor(settings.initial_penalty, device=self.device)  # β

    def act(self, obs: Tensor, episode_step: Tensor) -> Tensor:
        return self.policy(obs).sample(self.acting)

    def update(self, rollout: Rollout) -> Terms:
        settings, policy, penalty = self.settings, self.policy, self.penalty.clone()
        with torch.no_grad():
            old = policy(rollout.obs)
            old_log_prob = old.log_prob(rollout.action)
            value, next_value = policy.value(rollout.obs), policy.value(rollout.next_obs)
            td_error = td_errors(rollout, value, next_value, settings.gamma)
            advantage = discounted_sums(td_error, settings.gamma * settings.lam * rollout.continues, settings.n_envs)
            target = value + advantage
            mean, std = mean_and_std(advantage, settings.normalise_advantages)
            weight = (advantage - mean) / std

        for rows in minibatches(len(target), settings.batch_size, settings.epochs, self.shuffling):
            obs = rollout.obs[rows]
            distribution = policy(obs)
            ratio = (distribution.log_prob(rollout.action[rows]) - old_log_prob[rows]).exp()
            kl = policy.distribution(old.outputs[rows]).kl(distribution)
            loss = penalised_loss(ratio, weight[rows], kl, penalty) - settings.entropy_bonus * distribution.entropy()
            self.actor_optimiser.minimise(loss.mean())
            self.critic_optimiser.minimise(critic_loss(policy.value(obs), target[rows]).mean())
        policy.clamp_log_std()

        with torch.no_grad():
            kl = old.kl(policy(rollout.obs)).mean()
            self.penalty.copy_(adapted_penalty(penalty, kl, settings.target_kl).clamp(*_PENALTY_RANGE))

        estimates = Terms(value=value, next_value=next_value, td_error=td_error, advantage=advantage, target=target)
        return Terms(estimates, mean=mean, std=std, weight=weight, old_log_prob=old_log_prob, penalty=penalty)

    def declare_state(self, io: SeedIO) -> None:
        self.actor_optimiser.declare_state(io / "actor")
        self.critic_optimiser.declare_state(io / "critic")
        keep_tensor(io, "kl_penalty", self.penalty)
