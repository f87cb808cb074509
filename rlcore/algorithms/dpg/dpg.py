"""The deterministic policy gradient (Silver et al., 2014): move the actor's action up the gradient of Q(s, a)."""

import torch
from torch import Tensor

from rlcore.algorithms.dpg.actor import DeterministicActor
from rlcore.algorithms.dpg.noise import noise_for
from rlcore.algorithms.dpg.spec import DPG
from rlcore.core.state_io import SeedIO
from rlcore.deep.interface import Interface
from rlcore.deep.learner import Batch, DeepLearner, Replaying, Terms
from rlcore.deep.nn.optimiser import Adam


class DPGLearner(DeepLearner):
    settings: DPG
    policy: DeterministicActor

    def __init__(self, interface: Interface, settings: DPG, seed: int) -> None:
        super().__init__(interface, settings, seed)
        self.data = Replaying(samples=False)
        self.policy = DeterministicActor(interface, self.settings, seed, self.device)
        self.exploration = noise_for(self.policy, settings, seed)
        rate, limit = self.settings.learning_rate, settings.max_gradient_norm
        self.actor_optimiser = Adam(self.policy.network, rate, limit, self.settings.actor_rate)
        self.critic_optimiser = Adam(self.policy.critics, rate, limit)

    def act(self, obs: Tensor, episode_step: Tensor) -> Tensor:
        return self.exploration(obs, episode_step)

    def act_at_random(self, obs: Tensor, episode_step: Tensor) -> Tensor:
        return self.exploration.at_random(episode_step)

    def update(self, batch: Batch) -> Terms:
        actor, critic = self.policy, self.policy.q
        with torch.no_grad():  # Q-learning's target, with the actor's action in place of a max over continuous actions
            next_action = actor(batch.next_obs)
            next_value = critic(batch.next_obs, next_action)
            target = batch.reward + batch.discount * next_value
        q = critic(batch.obs, batch.action)
        value_loss = (q - target).square()
        self.critic_optimiser.minimise(value_loss.mean())

        # The gradient flows through the critic into the action, and from there into the actor.
        policy_loss = -critic(batch.obs, actor(batch.obs))
        self.actor_optimiser.minimise(policy_loss.mean())
        self.exploration.adapt(batch.obs)

        of_target = Terms(next_action=next_action, next_value=next_value, target=target)
        return Terms(of_target, q=q, value_loss=value_loss, policy_loss=policy_loss)

    def declare_state(self, io: SeedIO) -> None:
        self.actor_optimiser.declare_state(io / "actor")
        self.critic_optimiser.declare_state(io / "critic")
        self.exploration.declare_state(io / "exploration")
