"""Distributed PPO (Heess et al., 2017): each worker collects its own rollout, and all apply their mean gradient.

All workers start with the same weights and take the same steps, so the weights never have to be sent.
"""

import torch
from torch import Tensor

from rlcore.algorithms.dppo.ranks import Ranks
from rlcore.algorithms.dppo.spec import DPPO
from rlcore.algorithms.ppo.ppo import PPOLearner
from rlcore.deep.interface import Interface
from rlcore.deep.nn.primitives import in_python


class DPPOLearner(PPOLearner):
    ranks: Ranks  # given by its worker

    def __init__(self, interface: Interface, settings: DPPO, seed: int) -> None:
        super().__init__(interface, settings, seed)
        self.workers = settings.workers
        self.sizes = [len(self.policy.actor.weights), len(self.policy.critic.weights)]
        self.gradient = torch.zeros(sum(self.sizes))  # the actor's, then the critic's
        self.advantages = torch.zeros(settings.workers, settings.n_envs * settings.rollout_steps)

    def minimise(self, actor_loss: Tensor, critic_loss: Tensor) -> None:
        """The mean of the workers' gradients is the gradient of their joined minibatch."""
        policy = self.policy
        self.gradient.copy_(torch.cat([policy.actor.gradient(actor_loss), policy.critic.gradient(critic_loss)]))
        in_python(self, DPPOLearner.add_up_gradients)
        actor, critic = (self.gradient.to(self.device) / self.workers).split_with_sizes(self.sizes)
        self.actor_optimiser.descend(actor)
        self.critic_optimiser.descend(critic)

    def mean_and_std(self, advantage: Tensor) -> tuple[Tensor, Tensor]:
        """Over the rollouts of all the workers."""
        self.advantages.fill_(0.0)
        self.advantages[self.ranks.rank].copy_(advantage)
        in_python(self, DPPOLearner.join_advantages)
        return super().mean_and_std(self.advantages.flatten().to(self.device))

    def add_up_gradients(self) -> None:
        self.ranks.add_up(self.gradient.numpy())

    def join_advantages(self) -> None:
        self.ranks.add_up(self.advantages.numpy())
