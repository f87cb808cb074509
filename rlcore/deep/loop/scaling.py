"""The running statistics that make off-policy learning independent of the units of observations and rewards.

The replay buffer holds both in the environment's units. They are scaled as a batch is drawn, by the latest statistics.
"""

from typing import Any, NamedTuple

import numpy as np

from rlcore.core.jit import compiled
from rlcore.core.state_io import SeedIO
from rlcore.deep.binding import DIVERGED, DONE, Function, call, from_python
from rlcore.deep.learner import DeepLearner
from rlcore.deep.nn.inputs import add_sample, root_mean_square, standardise_by
from rlcore.deep.nn.networks import ValueNetwork

_MOST_DRIFT = 1.7  # the factor by which the size of rewards may differ from the reward scale, before that follows
_LARGEST_FLOAT = float(np.finfo(np.float32).max)


class Moments(NamedTuple):
    """Running totals, which are empty where they are not used, and what is derived from them for the policy."""

    encoded_size: int
    observations: np.ndarray
    centre: np.ndarray
    scale: np.ndarray
    rewards: np.ndarray  # those that are not 0, so that a rare reward for a goal is of size 1 however rare it is
    reward_scale: np.ndarray
    rescale_values: Function


@compiled
def note_observation(moments: Moments, obs: np.ndarray) -> None:
    if len(moments.centre):
        add_sample(moments.observations, obs[: moments.encoded_size])
        standardise_by(moments.observations, moments.centre, moments.scale)


@compiled
def note_reward(moments: Moments, reward: float, has_updated: bool) -> int:
    """The reward scale is the root mean square of the rewards. Once values have been learned, it moves in steps."""
    totals = moments.rewards
    if not totals.shape[1] or reward == 0:
        return DONE
    totals[0, 0] += 1
    totals[1, 0] += reward
    totals[2, 0] += reward * reward
    size = root_mean_square(totals)
    if size > _LARGEST_FLOAT:
        return DIVERGED
    if not has_updated or totals[0, 0] == 1:
        moments.reward_scale[0] = size
    is_near = 1 / _MOST_DRIFT < size / moments.reward_scale[0] < _MOST_DRIFT
    return DONE if is_near else call(moments.rescale_values, 0)


class Scaling:
    def __init__(self, learner: DeepLearner, first_obs: np.ndarray) -> None:
        self._learner, policy = learner, learner.policy
        self.observations, *self._standardising = policy.inputs.statistics()
        self.rewards = np.zeros((3, int(policy.scales_rewards)))
        self.reward_scale = policy.reward_scale.numpy().reshape(1)
        note_observation(self.arrays(), first_obs)

    def arrays(self) -> Moments:
        centre, scale = self._standardising
        rescale = from_python(self._rescale_values)
        size = self._learner.policy.inputs.size
        return Moments(size, self.observations, centre, scale, self.rewards, self.reward_scale, rescale)

    def _rescale_values(self, _: Any) -> None:
        """Change the reward scale and leave every value the same in the environment's units (van Hasselt, 2016)."""
        size = root_mean_square(self.rewards)
        for each in self._learner.modules():
            if isinstance(each, ValueNetwork):
                each.multiply_outputs(self.reward_scale.item() / size)
        self.reward_scale[0] = size

    def declare_state(self, io: SeedIO) -> None:
        if self.observations.size:
            io.keep("observation_moments", self.observations)
            standardise_by(self.observations, *self._standardising)
        if self.rewards.size:
            io.keep("reward_moments", self.rewards)
            io.keep("reward_scale", self.reward_scale)
