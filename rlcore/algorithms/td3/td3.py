"""TD3 (Fujimoto et al., 2018): DDPG with twin critics, target policy smoothing and delayed policy updates."""

import numpy as np
from torch import Tensor

from rlcore.algorithms.ddpg.ddpg import DDPGLearner
from rlcore.algorithms.dpg.actor import DeterministicActor
from rlcore.algorithms.dpg.dpg import deterministic_actor_loss
from rlcore.deep.buffers.replay_buffer import Transitions
from rlcore.deep.off_policy.critics import Critic, CriticTerms, critic_loss, td_target
from rlcore.deep.off_policy.learner import Parts


class TwinCritics(Critic):
    """Clipped double Q-learning: two critics, of which the lower is used. SAC has them too."""

    twins = 2


def min_q(q: Tensor) -> Tensor:
    """min(Q₁, Q₂). The actor exploits any action that a critic overestimates, but both seldom overestimate the same."""
    return q.min(-1, keepdim=True).values


def smoothed_action(action: Tensor, normal: Tensor, scale: float, limit: float) -> Tensor:
    """Target policy smoothing: clipped noise on a′, so that the actor cannot exploit a narrow, false peak in Q."""
    return (action + (scale * normal).clamp(-limit, limit)).clamp(-1, 1)


class TD3Learner(DDPGLearner):
    made_of = Parts(DeterministicActor, TwinCritics)
    explained_by = "rlcore.algorithms.td3.explain:TD3Explainer"

    def update_critic(self, batch: Transitions, due: list[int]) -> tuple[CriticTerms, list[int]]:
        terms = self._tapes.run(self.twin_gradient, self.settings, batch, self._normal(self._noise_streams, due))
        return terms, self._descend(self.critic_optimiser, due)

    def twin_gradient(self, batch: Transitions, normal: Tensor) -> CriticTerms:
        """Both critics regress on one target, r + γ min(Q₁′, Q₂′), at a noisy next action."""
        settings, action = self.settings, self.target_actor(batch.next_obs).tanh()
        next_action = smoothed_action(action, normal, settings.target_noise, settings.target_noise_limit)
        next_q = self.target_critic.q(batch.next_obs, next_action)
        next_value = min_q(next_q)
        target = td_target(batch.reward, batch.discount, next_value)
        q = self.critic.q(batch.obs, batch.action, tracked=True)
        self.critic.differentiate(loss := critic_loss(q, target), self._ones.expand_as(q))
        return CriticTerms(next_action, next_q, next_value, target, q, loss)

    def update_actor(self, obs: np.ndarray, due: list[int]) -> None:
        """Delayed: the critics get several updates to settle before the actor and the target networks move."""
        if due := [seed for seed in due if self.updates[seed] % self.settings.policy_delay == 0]:
            super().update_actor(obs, due)

    update_code = twin_gradient, smoothed_action, min_q, td_target, critic_loss, deterministic_actor_loss
