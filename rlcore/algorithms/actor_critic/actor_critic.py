"""The one-step actor-critic, with eligibility traces and in its average-reward form (Sutton & Barto, 13.5 and 13.6)."""

import torch
from torch import Tensor

from rlcore.algorithms.actor_critic.spec import ActorCritic
from rlcore.core.state_io import SeedIO
from rlcore.deep.interface import Interface
from rlcore.deep.learner import DeepLearner, RollingOut, Rollout, Terms
from rlcore.deep.nn.optimiser import actor_and_critic_optimisers
from rlcore.deep.nn.random import Purpose, Random
from rlcore.deep.nn.saving import keep_tensor
from rlcore.deep.on_policy.actor import StochasticPolicy
from rlcore.deep.on_policy.equations import td_errors


class ActorCriticLearner(DeepLearner):
    settings: ActorCritic
    policy: StochasticPolicy

    def __init__(self, interface: Interface, settings: ActorCritic, seed: int) -> None:
        super().__init__(interface, settings, seed)
        self.data = RollingOut(steps=1, is_continuing=settings.average_reward)
        self.policy = StochasticPolicy(interface, settings, seed, self.device)
        self.actor_optimiser, self.critic_optimiser = actor_and_critic_optimisers(self.policy, self.settings)
        self.acting = Random(seed, Purpose.ACTIONS, self.device)
        self.actor_trace = torch.zeros_like(self.policy.actor.weights)
        self.critic_trace = torch.zeros_like(self.policy.critic.weights)
        self.average_reward = torch.zeros((), device=self.device)  # r̄, which stays 0 in the discounted form

    def act(self, obs: Tensor, episode_step: Tensor) -> Tensor:
        return self.policy(obs).sample(self.acting)

    def update(self, step: Rollout) -> Terms:
        settings, policy = self.settings, self.policy
        gamma = 1.0 if settings.average_reward else settings.gamma
        distribution, value = policy(step.obs), policy.value(step.obs)
        log_prob = distribution.log_prob(step.action)
        with torch.no_grad():
            next_value, average = policy.value(step.next_obs), self.average_reward / step.reward_scale
            td_error = td_errors(step, value, next_value, gamma) - average
            target = value + td_error
            if settings.average_reward:
                self.average_reward += settings.average_rate * td_error[0] * step.reward_scale

        # z ← γ λ z + ∇, so that a TD error also updates the steps that led to it. Each episode starts with z = 0.
        decay = gamma * settings.lam * (step.episode_step > 0)
        self.critic_trace.mul_(decay).add_(policy.critic.gradient(value))
        self.actor_trace.mul_(decay).add_(policy.actor.gradient(log_prob))
        bonus = policy.actor.gradient(settings.entropy_bonus * distribution.entropy())
        self.critic_optimiser.descend(-td_error * self.critic_trace)
        self.actor_optimiser.descend(-td_error * self.actor_trace - bonus)
        policy.clamp_log_std()

        estimates = Terms(value=value, next_value=next_value, td_error=td_error, advantage=td_error, target=target)
        return Terms(estimates, average=average, weight=td_error, old_log_prob=log_prob)

    def declare_state(self, io: SeedIO) -> None:
        self.actor_optimiser.declare_state(io / "actor")
        self.critic_optimiser.declare_state(io / "critic")
        self.policy.actor.declare_state(io / "actor/trace", self.actor_trace)
        self.policy.critic.declare_state(io / "critic/trace", self.critic_trace)
        keep_tensor(io, "average_reward", self.average_reward, float)
