"""DDPG (Lillicrap et al., 2016): DPG that learns from a replay, and takes its targets from lagging networks."""

import numpy as np

from rlcore.algorithms.dpg.dpg import DPGLearner
from rlcore.deep.off_policy.actors import DeterministicActor
from rlcore.deep.off_policy.critics import Critic
from rlcore.deep.off_policy.learner import Parts


class DDPGLearner(DPGLearner):
    made_of = Parts(DeterministicActor, Critic)

    def _improve(self, now: np.ndarray, due: list[int]) -> None:
        super()._improve(now, due)
        sound = [seed for seed in due if seed in self.running]
        self.target_actor.move_towards(self.player.network, self.settings.tau, sound)
        self.target_critic.move_towards(self.critic, self.settings.tau, sound)
