"""The deterministic policy gradient (Silver et al., 2014): move the action uphill on the critic's Q."""

from collections.abc import Callable
from typing import Any

import numpy as np
from torch import Tensor

from rlcore.core.experiment import Arm, Budget
from rlcore.deep.off_policy.actors import DeterministicActor
from rlcore.deep.off_policy.critics import Critic
from rlcore.deep.off_policy.equations import critic_loss, deterministic_actor_loss, dpg_target
from rlcore.deep.off_policy.explain import Aim
from rlcore.deep.off_policy.learner import OffPolicyLearner, Parts
from rlcore.deep.off_policy.noise import ActionNoise, ParameterNoise
from rlcore.envs.environment import Environment


class DPGLearner(OffPolicyLearner):
    player: DeterministicActor
    made_of = Parts(DeterministicActor, Critic, steadied=False)

    def __init__(self, environment: Environment, arm: Arm, seeds: tuple[int, ...], budget: Budget) -> None:
        super().__init__(environment, arm, seeds, budget)
        settings, actor = self.settings, self.player
        actor.critic, actor.noise_scale = self.critic.first(), settings.noise_scale
        self.target_actor = actor.network.copy() if self.made_of.steadied else actor.network
        pull = settings.noise_pull if settings.noise == "ornstein-uhlenbeck" else 1.0
        self.exploration = (
            ParameterNoise(self._choosing, actor)
            if settings.noise == "parameter"
            else ActionNoise(self._choosing, self.interface.actions.size, pull)
        )

    def aim(self, reward: Tensor, discount: Tensor, after: Tensor, normal: Tensor) -> Aim:
        next_action = self.target_actor(after).tanh()
        q_next = self.target_critic.q(after, next_action)
        return Aim(dpg_target(reward, discount, q_next), next_action, q_next)

    def _improve(self, now: np.ndarray, due: list[int]) -> None:
        loss = self._tapes.run(self._actor_gradient, self.settings, now)
        updated = self._descend(self.actor_optimiser, due, self.settings.actor_rate)
        self._note(updated, policy_loss=loss)
        if isinstance(self.exploration, ParameterNoise):
            self.exploration.adapt(self.player, self.tensor(now), updated)

    def _actor_gradient(self, now: Tensor) -> Tensor:
        actor = self.player
        loss = deterministic_actor_loss(actor.critic.q(now, actor.greedy(now, tracked=True)))
        actor.network.differentiate(loss, self._ones)
        return loss

    def _explore(self, inputs: np.ndarray, who: list[int]) -> np.ndarray:
        actor, depths = self.player, self.collector.depths
        if isinstance(self.exploration, ParameterNoise):
            return self.exploration.explore(actor, self.tensor(inputs), who, depths)
        greedy = self._tapes.run(actor.greedy, self.settings, inputs).numpy(force=True)[:, 0]
        return np.minimum(np.maximum(greedy + actor.noise_scale * self.exploration.draw(who, depths), -1), 1)

    def revise(self, environment: Environment, settings: Any, budget: Budget) -> None:
        super().revise(environment, settings, budget)
        self.player.noise_scale = settings.noise_scale

    @property
    def update_code(self) -> tuple[Callable[..., Any], ...]:
        return dpg_target, critic_loss, deterministic_actor_loss
