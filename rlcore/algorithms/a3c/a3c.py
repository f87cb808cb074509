"""A3C (Mnih et al., 2016): each worker runs A2C on a copy of the weights, and applies its gradient to the shared ones.

Nothing is locked. By the time a gradient is applied, other workers may have changed the weights that it was computed
for. Its staleness is the number of those updates.
"""

from types import SimpleNamespace

from torch import Tensor

from rlcore.algorithms.a2c.a2c import A2CLearner
from rlcore.deep.learner import Rollout, Terms
from rlcore.deep.nn.networks import Network
from rlcore.deep.nn.optimiser import actor_and_critic_optimisers


class A3CLearner(A2CLearner):
    def share(self, actor: Tensor, critic: Tensor) -> None:
        """From now on its optimisers take the gradient of its own copy, and change these weights in shared memory."""
        own = self.policy
        self.shared_actor, self.shared_critic = Network(own.actor.layers, actor), Network(own.critic.layers, critic)
        shared = SimpleNamespace(actor=self.shared_actor, critic=self.shared_critic)
        self.actor_optimiser, self.critic_optimiser = actor_and_critic_optimisers(shared, self.settings)
        self.actor_optimiser.network, self.critic_optimiser.network = own.actor, own.critic

    def update(self, rollout: Rollout) -> Terms:
        """A2C's update changes the shared weights. Then the worker copies them, with the other workers' changes."""
        terms = super().update(rollout)
        self.policy.clamp_log_std(self.shared_actor)
        self.policy.actor.weights.copy_(self.shared_actor.weights)
        self.policy.critic.weights.copy_(self.shared_critic.weights)
        return terms
