"""REINFORCE (Williams, 1992): the Monte Carlo policy gradient, which learns from the returns of whole episodes."""

import torch
from torch import Tensor

from rlcore.algorithms.reinforce.spec import Reinforce
from rlcore.core.state_io import SeedIO
from rlcore.deep.interface import Interface
from rlcore.deep.learner import DeepLearner, RollingOut, Rollout, Terms
from rlcore.deep.nn.optimiser import OPTIMISERS
from rlcore.deep.nn.random import Purpose, Random
from rlcore.deep.nn.saving import keep_tensor
from rlcore.deep.on_policy.actor import StochasticPolicy
from rlcore.deep.on_policy.equations import critic_loss, discounted_sums

_RECENT_BATCHES = 20  # about how many the mean baseline remembers


class ReinforceLearner(DeepLearner):
    settings: Reinforce
    policy: StochasticPolicy

    def __init__(self, interface: Interface, settings: Reinforce, seed: int) -> None:
        super().__init__(interface, settings, seed)
        self.data = RollingOut(steps=settings.batch_episodes * settings.max_wait, episodes=settings.batch_episodes)
        has_critic = settings.baseline == "learned"
        self.policy = StochasticPolicy(interface, settings, seed, self.device, has_critic)
        optimiser, rate, limit = OPTIMISERS[settings.optimiser], self.settings.learning_rate, settings.max_gradient_norm
        self.actor_optimiser = optimiser(self.policy.actor, rate, limit)
        if has_critic:
            self.critic_optimiser = optimiser(self.policy.critic, rate, limit, self.settings.critic_rate_factor)
        self.acting = Random(seed, Purpose.ACTIONS, self.device)
        self.mean_return = torch.zeros((), device=self.device)

    def act(self, obs: Tensor, episode_step: Tensor) -> Tensor:
        return self.policy(obs).sample(self.acting)

    def update(self, rollout: Rollout) -> Terms:
        settings, policy = self.settings, self.policy
        distribution, value = policy(rollout.obs), policy.value(rollout.obs)
        log_prob = distribution.log_prob(rollout.action)
        with torch.no_grad():
            next_value = policy.value(rollout.next_obs)
            is_cut_off = (1 - rollout.continues) * (1 - rollout.terminated)  # then V(s′) stands for the rest
            reward = rollout.reward + is_cut_off * settings.gamma * next_value
            reward_to_go = discounted_sums(reward, settings.gamma * rollout.continues)

            # A baseline lowers the variance, and adds no bias as long as it does not depend on the action.
            returns, baseline = reward_to_go, value.detach()
            if settings.returns == "episode":
                step = torch.arange(len(returns), device=self.device)
                first_step = (step - rollout.episode_step).clamp(min=0).long()
                returns, baseline = returns[first_step], baseline[first_step]
            if settings.baseline == "mean":  # of earlier batches only, since this one's mean depends on its actions
                baseline = self.mean_return / rollout.reward_scale
                remembered = (self.actor_optimiser.steps + 1).clamp(max=_RECENT_BATCHES)
                self.mean_return += (returns.mean() - baseline) * rollout.reward_scale / remembered
            is_discounted = settings.discount_updates and settings.returns == "to-go"  # an episode's return already is
            discount = settings.gamma**rollout.episode_step if is_discounted else torch.ones(())
            advantage = discount * (returns - baseline)

        # Losses are sums over each episode. A mean over its steps would favour short episodes, and bias the gradient.
        loss = -advantage * log_prob - settings.entropy_bonus * distribution.entropy()
        self.actor_optimiser.minimise(loss.sum() / settings.batch_episodes)
        if policy.has_critic:
            self.critic_optimiser.minimise(critic_loss(value, reward_to_go).sum() / settings.batch_episodes)
        policy.clamp_log_std()

        estimates = Terms(value=value, next_value=next_value, baseline=baseline, target=reward_to_go)
        return Terms(estimates, discount=discount, advantage=advantage, weight=advantage, old_log_prob=log_prob)

    def declare_state(self, io: SeedIO) -> None:
        self.actor_optimiser.declare_state(io / "actor")
        if self.policy.has_critic:
            self.critic_optimiser.declare_state(io / "critic")
        keep_tensor(io, "mean_return", self.mean_return, float)
