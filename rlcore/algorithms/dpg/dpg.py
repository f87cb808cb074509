"""The deterministic policy gradient (Silver et al., 2014): move the actor's action up the gradient of Q(s, a)."""

from typing import Any

import numpy as np
from torch import Tensor

from rlcore.algorithms.dpg.actor import DeterministicActor
from rlcore.algorithms.dpg.noise import ActionNoise, ParameterNoise
from rlcore.core.experiment import Arm, Budget
from rlcore.core.state_io import StateIO
from rlcore.deep.buffers.replay_buffer import Transitions
from rlcore.deep.off_policy.critics import Critic, CriticTerms, critic_loss, td_target
from rlcore.deep.off_policy.learner import OffPolicyLearner, Parts
from rlcore.envs.environment import Environment


def deterministic_actor_loss(q: Tensor) -> Tensor:
    """−Q(s, μ(s)). The gradient flows through the critic into the action, and from there into the actor."""
    return -q


class DPGLearner(OffPolicyLearner):
    policy: DeterministicActor
    made_of = Parts(DeterministicActor, Critic, has_replay=False)

    def __init__(self, environment: Environment, arm: Arm, seeds: tuple[int, ...], budget: Budget) -> None:
        super().__init__(environment, arm, seeds, budget)
        settings, actor = self.settings, self.policy
        actor.critic, actor.noise_scale = self.critic.first(), settings.noise_scale
        self.target_actor = actor.network.copy() if self.made_of.has_replay else actor.network
        theta = settings.noise_pull if settings.noise == "ornstein-uhlenbeck" else 1.0
        self.exploration = (
            ParameterNoise(self._action_streams, actor)
            if settings.noise == "parameter"
            else ActionNoise(self._action_streams, self.interface.actions.size, theta)
        )

    def update_critic(self, batch: Transitions, due: list[int]) -> tuple[CriticTerms, list[int]]:
        terms = self._tapes.run(self.critic_gradient, self.settings, batch)
        return terms, self._descend(self.critic_optimiser, due)

    def critic_gradient(self, batch: Transitions) -> CriticTerms:
        """Q-learning's target, with the actor's action μ(s′) in place of a max over continuous actions."""
        next_action = self.target_actor(batch.next_obs).tanh()
        next_q = self.target_critic.q(batch.next_obs, next_action)
        target = td_target(batch.reward, batch.discount, next_q)
        q = self.critic.q(batch.obs, batch.action, tracked=True)
        self.critic.differentiate(loss := critic_loss(q, target), self._ones)
        return CriticTerms(next_action, next_q, next_q, target, q, loss)

    def update_actor(self, obs: np.ndarray, due: list[int]) -> None:
        loss = self._tapes.run(self.actor_gradient, self.settings, obs)
        updated = self._descend(self.actor_optimiser, due, self.settings.actor_rate)
        self._note(updated, policy_loss=loss)
        if isinstance(self.exploration, ParameterNoise):
            self.exploration.adapt(self.policy, self.tensor(obs), updated)

    def actor_gradient(self, obs: Tensor) -> Tensor:
        actor = self.policy
        loss = deterministic_actor_loss(actor.critic.q(obs, actor.greedy(obs, tracked=True)))
        actor.network.differentiate(loss, self._ones)
        return loss

    def _explore(self, inputs: np.ndarray, seeds: list[int]) -> np.ndarray:
        actor, episode_steps = self.policy, self.collector.episode_steps
        if isinstance(self.exploration, ParameterNoise):
            return self.exploration.explore(actor, self.tensor(inputs), seeds, episode_steps)
        greedy = self._tapes.run(actor.greedy, self.settings, inputs).numpy(force=True)[:, 0]
        return np.minimum(np.maximum(greedy + actor.noise_scale * self.exploration.draw(seeds, episode_steps), -1), 1)

    def revise(self, environment: Environment, settings: Any, budget: Budget) -> None:
        super().revise(environment, settings, budget)
        self.policy.noise_scale = settings.noise_scale

    def declare_state(self, io: StateIO) -> None:
        super().declare_state(io)
        if self.target_actor is not self.policy.network:
            self.target_actor.declare_state(io / "target_actor")
        self.exploration.declare_state(io / "exploration", self.policy)

    update_code: tuple[Any, ...] = critic_gradient, td_target, critic_loss, deterministic_actor_loss
