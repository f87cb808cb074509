"""TD3 (Fujimoto et al., 2018): DDPG with twin critics, target policy smoothing and delayed policy updates."""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from rlcore.algorithms.dpg.actor import DeterministicActor
from rlcore.algorithms.dpg.noise import noise_for
from rlcore.algorithms.td3.spec import TD3
from rlcore.core.state_io import SeedIO
from rlcore.deep.interface import Interface
from rlcore.deep.learner import Batch, DeepLearner, Replaying, Terms
from rlcore.deep.nn.optimiser import Adam
from rlcore.deep.nn.random import Purpose, Random
from rlcore.deep.nn.saving import keep_tensor


def smoothed_action(action: Tensor, normal: Tensor, scale: Any, limit: Any) -> Tensor:
    """Target policy smoothing: clipped noise on a′, so that the actor cannot exploit a narrow, false peak in Q."""
    limit = torch.as_tensor(limit, device=action.device)
    return (action + (scale * normal).clamp(-limit, limit)).clamp(-1, 1)


class TD3Learner(DeepLearner):
    settings: TD3
    policy: DeterministicActor

    def __init__(self, interface: Interface, settings: TD3, seed: int) -> None:
        super().__init__(interface, settings, seed)
        self.data = Replaying(gradient_steps=settings.gradient_steps)
        self.policy = DeterministicActor(interface, self.settings, seed, self.device, critics=2)
        self.target_actor, self.target_critics = self.policy.network.copy(), self.policy.critics.copy()
        self.exploration, self.noise = noise_for(self.policy, settings, seed), Random(seed, Purpose.NOISE, self.device)
        rate, limit = self.settings.learning_rate, settings.max_gradient_norm
        self.actor_optimiser = Adam(self.policy.network, rate, limit, self.settings.actor_rate)
        self.critic_optimiser = Adam(self.policy.critics, rate, limit)
        self.delayed_for = torch.zeros(())  # updates of the critics since the actor's

    def act(self, obs: Tensor, episode_step: Tensor) -> Tensor:
        return self.exploration(obs, episode_step)

    def act_at_random(self, obs: Tensor, episode_step: Tensor) -> Tensor:
        return self.exploration.at_random(episode_step)

    def update(self, batch: Batch) -> Terms:
        settings, actor, critics = self.settings, self.policy, self.policy.critics
        with torch.no_grad():
            action, normal = actor(batch.next_obs, self.target_actor), self.noise.normal(batch.action.shape)
            next_action = smoothed_action(action, normal, settings.target_noise, settings.target_noise_limit)
            # The actor exploits any action that a critic overestimates, but both seldom overestimate the same.
            next_q = self.target_critics.of_each(batch.next_obs, next_action)
            next_value = next_q.amin(0)
            target = batch.reward + batch.discount * next_value
        q = critics.of_each(batch.obs, batch.action)
        value_loss = (q - target).square()
        self.critic_optimiser.minimise(value_loss.mean(1).sum())
        of_target = Terms(next_action=next_action, next_q=next_q, next_value=next_value, target=target)
        terms = Terms(of_target, q=q, value_loss=value_loss)

        # The critics get several updates to settle before the actor and the target networks move.
        self.delayed_for += 1
        if self.delayed_for >= settings.policy_delay:
            self.delayed_for.zero_()
            policy_loss = -critics.of_one(batch.obs, actor(batch.obs))
            self.actor_optimiser.minimise(policy_loss.mean())
            self.exploration.adapt(batch.obs)
            self.target_actor.move_towards(actor.network, settings.tau)
            self.target_critics.move_towards(critics, settings.tau)
            return Terms(terms, policy_loss=policy_loss)
        return terms

    def declare_state(self, io: SeedIO) -> None:
        self.actor_optimiser.declare_state(io / "actor")
        self.critic_optimiser.declare_state(io / "critic")
        self.target_actor.declare_state(io / "target_actor")
        self.target_critics.declare_state(io / "target_critic")
        self.exploration.declare_state(io / "exploration")
        if io.format > 1:
            keep_tensor(io, "delayed_for", self.delayed_for, np.int64)
        else:
            self.delayed_for.copy_(self.critic_optimiser.steps % self.settings.policy_delay)
