"""Proximal policy optimisation (Schulman et al., 2017).

A rollout is costly, so PPO trains on it for several epochs. But the rollout describes only policies near the one that
collected it. So the loss removes the incentive to move far, by clipping the probability ratio.
"""

from typing import Any

import torch
from torch import Tensor

from rlcore.algorithms.ppo.spec import PPO
from rlcore.core.state_io import SeedIO
from rlcore.deep.interface import Interface
from rlcore.deep.learner import DeepLearner, RollingOut, Rollout, Terms
from rlcore.deep.nn.optimiser import actor_and_critic_optimisers
from rlcore.deep.nn.random import Purpose, Random
from rlcore.deep.on_policy.actor import StochasticPolicy
from rlcore.deep.on_policy.equations import critic_loss, discounted_sums, mean_and_std, minibatches, td_errors


def clipped_ratio(ratio: Tensor, clip: Any) -> Tensor:
    """ρ, limited to 1 ± ε. Outside that range it is constant, so it has no gradient."""
    clip = torch.as_tensor(clip, device=ratio.device)
    return ratio.clamp(1 - clip, 1 + clip)


def clipped_loss(ratio: Tensor, advantage: Tensor, clip: Any) -> Tensor:
    """−min(ρ A, clip(ρ) A). Moving ρ past 1 ± ε gains nothing, but the min still corrects a move the wrong way."""
    return -torch.minimum(ratio * advantage, clipped_ratio(ratio, clip) * advantage)


class PPOLearner(DeepLearner):
    settings: PPO
    policy: StochasticPolicy

    def __init__(self, interface: Interface, settings: PPO, seed: int) -> None:
        super().__init__(interface, settings, seed)
        self.data = RollingOut(steps=settings.n_envs * settings.rollout_steps)
        self.policy = StochasticPolicy(interface, settings, seed, self.device)
        self.actor_optimiser, self.critic_optimiser = actor_and_critic_optimisers(self.policy, self.settings)
        self.acting, self.shuffling = (Random(seed, each, self.device) for each in (Purpose.ACTIONS, Purpose.SHUFFLING))

    def act(self, obs: Tensor, episode_step: Tensor) -> Tensor:
        return self.policy(obs).sample(self.acting)

    def update(self, rollout: Rollout) -> Terms:
        settings, policy = self.settings, self.policy
        with torch.no_grad():
            old_log_prob = policy(rollout.obs).log_prob(rollout.action)
            value, next_value = policy.value(rollout.obs), policy.value(rollout.next_obs)
            td_error = td_errors(rollout, value, next_value, settings.gamma)
            # GAE: a lower λ has less variance, but more of the critic's bias.
            advantage = discounted_sums(td_error, settings.gamma * settings.lam * rollout.continues, settings.n_envs)
            target = value + advantage
            mean, std = self.mean_and_std(advantage)
            weight = (advantage - mean) / std

        for rows in minibatches(len(target), settings.batch_size, settings.epochs, self.shuffling):
            obs = rollout.obs[rows]
            distribution = policy(obs)
            ratio = (distribution.log_prob(rollout.action[rows]) - old_log_prob[rows]).exp()
            # The entropy bonus keeps the policy from becoming deterministic before it has explored.
            loss = clipped_loss(ratio, weight[rows], settings.clip) - settings.entropy_bonus * distribution.entropy()
            self.minimise(loss.mean(), critic_loss(policy.value(obs), target[rows]).mean())
        policy.clamp_log_std()

        estimates = Terms(value=value, next_value=next_value, td_error=td_error, advantage=advantage, target=target)
        return Terms(estimates, mean=mean, std=std, weight=weight, old_log_prob=old_log_prob)

    def minimise(self, actor_loss: Tensor, critic_loss: Tensor) -> None:
        self.actor_optimiser.minimise(actor_loss)
        self.critic_optimiser.minimise(critic_loss)

    def mean_and_std(self, advantage: Tensor) -> tuple[Tensor, Tensor]:
        """Over the whole rollout, so that minibatches of any size work."""
        return mean_and_std(advantage, self.settings.normalise_advantages)

    def declare_state(self, io: SeedIO) -> None:
        self.actor_optimiser.declare_state(io / "actor")
        self.critic_optimiser.declare_state(io / "critic")
