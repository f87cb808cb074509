"""Soft actor-critic (Haarnoja et al., 2018): maximise reward plus α times the policy's entropy.

The entropy bonus keeps the policy exploring, and the temperature α can be learned to hold the entropy at a target.
"""

import math

import torch
from torch import Tensor

from rlcore.algorithms.sac.actor import SquashedActor
from rlcore.algorithms.sac.spec import SAC
from rlcore.core.state_io import SeedIO
from rlcore.deep.interface import Interface
from rlcore.deep.learner import Batch, DeepLearner, Replaying, Terms
from rlcore.deep.nn.exploration import RandomActions
from rlcore.deep.nn.networks import LearnedNumber
from rlcore.deep.nn.optimiser import Adam
from rlcore.deep.nn.random import Purpose, Random


class SACLearner(DeepLearner):
    settings: SAC
    policy: SquashedActor

    def __init__(self, interface: Interface, settings: SAC, seed: int) -> None:
        super().__init__(interface, settings, seed)
        self.data = Replaying(gradient_steps=settings.gradient_steps)
        self.policy = SquashedActor(interface, settings, seed, self.device, critics=2)
        self.target_critics = self.policy.critics.copy()
        self.log_alpha = LearnedNumber(math.log(settings.entropy_weight), self.device)
        rate, limit = self.settings.learning_rate, settings.max_gradient_norm
        self.actor_optimiser = Adam(self.policy.network, rate, limit, self.settings.actor_rate)
        self.critic_optimiser = Adam(self.policy.critics, rate, limit)
        self.alpha_optimiser = Adam(self.log_alpha, rate, None)
        self.acting, self.noise = (Random(seed, each, self.device) for each in (Purpose.ACTIONS, Purpose.NOISE))
        self.random_actions = RandomActions(self.acting, interface.action_size, settings.random_hold, self.device)

    def act(self, obs: Tensor, episode_step: Tensor) -> Tensor:
        return self.policy(obs, self.acting)[0]

    def act_at_random(self, obs: Tensor, episode_step: Tensor) -> Tensor:
        return self.random_actions(episode_step)

    def update(self, batch: Batch) -> Terms:
        settings, actor, critics = self.settings, self.policy, self.policy.critics
        with torch.no_grad():
            alpha = self.log_alpha.value.exp()
            next_action, next_log_prob = actor(batch.next_obs, self.noise)
            next_q = self.target_critics.of_each(batch.next_obs, next_action)
            # On average −log π is the entropy, so acting randomly counts as reward.
            next_value = next_q.amin(0) - alpha * next_log_prob
            target = batch.reward + batch.discount * next_value
        q = critics.of_each(batch.obs, batch.action)
        value_loss = (q - target).square()
        self.critic_optimiser.minimise(value_loss.mean(1).sum())

        policy_loss, objective, log_prob = self.actor_loss(batch.obs, alpha, self.noise)
        self.actor_optimiser.minimise(objective)
        entropy = -log_prob.detach()
        if settings.learn_entropy_weight:  # α falls while the entropy is above its target, and rises while it is below
            target_entropy = settings.target_entropy * batch.action.shape[1]
            self.alpha_optimiser.minimise(self.log_alpha.value * (entropy.mean() - target_entropy))
        self.target_critics.move_towards(critics, settings.tau)

        of_next = Terms(next_action=next_action, next_log_prob=next_log_prob, next_q=next_q, next_value=next_value)
        of_critics = Terms(of_next, target=target, q=q, value_loss=value_loss)
        return Terms(of_critics, policy_loss=policy_loss, alpha=alpha, entropy=entropy)

    def actor_loss(self, obs: Tensor, alpha: Tensor, noise: Random) -> tuple[Tensor, Tensor, Tensor]:
        """α log π(a|s) − min(Q₁, Q₂)(s, a) at new actions, what to differentiate for its gradient, and log π(a|s)."""
        actor, reparameterised = self.policy, self.settings.actor_gradient == "reparameterised"
        action, log_prob = actor(obs, noise, reparameterised)
        loss = alpha * log_prob - actor.q(obs, action)
        if reparameterised:  # the critics' gradient says which way to move the action
            return loss, loss.mean(), log_prob
        # REINFORCE's estimator gives the same gradient on average. It ignores ∂Q/∂a, and so has far more variance.
        baseline = -actor.q(obs, actor.greedy(obs)) if self.settings.baseline else 0.0
        return loss, ((loss - baseline).detach() * log_prob).mean(), log_prob

    def declare_state(self, io: SeedIO) -> None:
        self.actor_optimiser.declare_state(io / "actor")
        self.critic_optimiser.declare_state(io / "critic")
        self.alpha_optimiser.declare_state(io / "log_alpha")
        self.target_critics.declare_state(io / "target_critic")
        self.random_actions.declare_state(io / "exploration")
