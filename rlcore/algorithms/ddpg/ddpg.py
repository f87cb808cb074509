"""DDPG (Lillicrap et al., 2016): DPG with DQN's replay buffer and target networks. Its losses are in `dpg/dpg.py`."""

import numpy as np

from rlcore.algorithms.dpg.actor import DeterministicActor
from rlcore.algorithms.dpg.dpg import DPGLearner
from rlcore.deep.off_policy.critics import Critic
from rlcore.deep.off_policy.learner import Parts


class DDPGLearner(DPGLearner):
    made_of = Parts(DeterministicActor, Critic)

    def update_actor(self, obs: np.ndarray, due: list[int]) -> None:
        """The target networks follow slowly, by Polyak averaging, so that the critic's target is nearly fixed."""
        super().update_actor(obs, due)
        finite = [seed for seed in due if seed in self.running]
        self.target_actor.move_towards(self.policy.network, self.settings.tau, finite)
        self.target_critic.move_towards(self.critic, self.settings.tau, finite)
