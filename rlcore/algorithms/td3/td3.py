"""TD3 (Fujimoto et al., 2018): DDPG with twin critics, blurred target actions and a delayed actor."""

from collections.abc import Callable
from typing import Any

import numpy as np
from torch import Tensor

from rlcore.algorithms.ddpg.ddpg import DDPGLearner
from rlcore.deep.off_policy.actors import DeterministicActor
from rlcore.deep.off_policy.critics import TwinCritics
from rlcore.deep.off_policy.equations import critic_loss, deterministic_actor_loss, lower, smoothed_action, td3_target
from rlcore.deep.off_policy.explain import Aim
from rlcore.deep.off_policy.learner import Parts


class TD3Learner(DDPGLearner):
    made_of = Parts(DeterministicActor, TwinCritics, random_targets=True)

    def aim(self, reward: Tensor, discount: Tensor, after: Tensor, normal: Tensor) -> Aim:
        settings, action = self.settings, self.target_actor(after).tanh()
        next_action = smoothed_action(action, normal, settings.target_noise, settings.target_noise_limit)
        twins_next = self.target_critic.q(after, next_action)
        return Aim(td3_target(reward, discount, twins_next), next_action, twins_next)

    def _improve(self, now: np.ndarray, due: list[int]) -> None:
        """The critics get several updates to settle before the actor and the targets move."""
        if due := [seed for seed in due if self.updates[seed] % self.settings.policy_delay == 0]:
            super()._improve(now, due)

    @property
    def update_code(self) -> tuple[Callable[..., Any], ...]:
        return smoothed_action, lower, td3_target, critic_loss, deterministic_actor_loss
