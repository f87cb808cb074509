"""Advantage actor-critic (Mnih et al., 2016): one gradient step for each short rollout."""

import torch
from torch import Tensor

from rlcore.algorithms.a2c.spec import A2C
from rlcore.core.state_io import SeedIO
from rlcore.deep.interface import Interface
from rlcore.deep.learner import DeepLearner, RollingOut, Rollout, Terms
from rlcore.deep.nn.optimiser import actor_and_critic_optimisers
from rlcore.deep.nn.random import Purpose, Random
from rlcore.deep.on_policy.actor import StochasticPolicy
from rlcore.deep.on_policy.equations import critic_loss, discounted_sums, mean_and_std, td_errors


def n_step_advantages(td_error: Tensor, decays: Tensor, n_step: int, n_envs: int = 1) -> Tensor:
    """δₜ + γ δₜ₊₁ + … over n steps, or as many as there are. The sum telescopes to Gₜ:ₜ₊ₙ − V(sₜ)."""
    advantage = td_error.clone()
    for _ in range(min(n_step, len(td_error) // n_envs) - 1):
        advantage[:-n_envs] = td_error[:-n_envs] + decays[:-n_envs] * advantage[n_envs:]
    return advantage


def importance_weights(log_prob: Tensor, behaviour_log_prob: Tensor) -> Tensor:
    """π(a|s) / π_old(a|s). Products of these would explode, so each is clipped at 1 (Espeholt et al., 2018)."""
    return (log_prob - behaviour_log_prob).exp().clamp(max=1)


class A2CLearner(DeepLearner):
    settings: A2C
    policy: StochasticPolicy

    def __init__(self, interface: Interface, settings: A2C, seed: int) -> None:
        super().__init__(interface, settings, seed)
        steps = settings.n_envs * settings.rollout_steps
        self.data = RollingOut(steps, kept=steps * settings.replay_rollouts)
        self.policy = StochasticPolicy(interface, settings, seed, self.device)
        self.actor_optimiser, self.critic_optimiser = actor_and_critic_optimisers(self.policy, self.settings)
        self.acting = Random(seed, Purpose.ACTIONS, self.device)
        self.uses_importance = settings.importance_weights and settings.replay_rollouts > 0

    def act(self, obs: Tensor, episode_step: Tensor) -> Tensor:
        return self.policy(obs).sample(self.acting)

    def update(self, rollout: Rollout) -> Terms:
        settings, policy = self.settings, self.policy
        distribution, value = policy(rollout.obs), policy.value(rollout.obs)
        log_prob = distribution.log_prob(rollout.action)
        with torch.no_grad():
            next_value = policy.value(rollout.next_obs)
            td_error = td_errors(rollout, value, next_value, settings.gamma)
            importance = torch.ones_like(td_error)
            if self.uses_importance:  # earlier rollouts came from earlier policies
                behaviour = policy.distribution(rollout.behaviour)
                importance = importance_weights(log_prob, behaviour.log_prob(rollout.action))
            decays = settings.gamma * importance * rollout.continues
            if settings.estimator == "gae":
                advantage = discounted_sums(importance * td_error, settings.lam * decays, settings.n_envs)
            else:
                advantage = n_step_advantages(importance * td_error, decays, settings.n_step, settings.n_envs)
            target = value + advantage
            mean, std = mean_and_std(advantage, settings.normalise_advantages)
            if self.uses_importance:  # centring would give every old step its full weight again
                mean, std = torch.zeros(()), (mean.square() + std.square()).sqrt()
            weight = (advantage - mean) / std

        # The entropy bonus keeps the policy from becoming deterministic before it has explored.
        loss = -weight * log_prob - settings.entropy_bonus * distribution.entropy()
        self.actor_optimiser.minimise(loss.mean())
        self.critic_optimiser.minimise(critic_loss(value, target).mean())
        policy.clamp_log_std()

        estimates = Terms(value=value, next_value=next_value, td_error=td_error, advantage=advantage, target=target)
        return Terms(estimates, mean=mean, std=std, weight=weight, old_log_prob=log_prob, importance=importance)

    def declare_state(self, io: SeedIO) -> None:
        self.actor_optimiser.declare_state(io / "actor")
        self.critic_optimiser.declare_state(io / "critic")
