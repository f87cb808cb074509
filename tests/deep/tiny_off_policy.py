"""Tiny environments with continuous actions, whose best actions and values are known."""

import gymnasium as gym
import numpy as np

from tests.deep.tiny import learner as any_learner
from tests.deep.tiny import learners

ALGORITHMS = ("dpg", "ddpg", "td3", "sac")
LOW, HIGH = np.array([2.0, -30.0], np.float32), np.array([3.0, 10.0], np.float32)


def learner(algorithm, *arguments, **options):
    small = {"hidden": (16,), "learning_starts": 10, "train_every": 2, "n_step": 1}
    return any_learner(algorithm, *arguments, **small | ({} if algorithm == "dpg" else {"batch_size": 8}) | options)


def finished(*arguments, **options):
    subject = learner(*arguments, **options)
    subject.advance(10**6)
    return subject


def weights(subject):
    """Of the actor and the critics, with a row for each seed."""
    return np.array(
        [np.hstack([each.policy.network.weights, each.policy.critics.weights]) for each in learners(subject)]
    )


def stored_actions(subject):
    """Those in the first seed's replay buffer, scaled to −1 … 1."""
    buffer = subject.loops[0].buffer
    return buffer.arrays.actions[: buffer.size]


class Target(gym.Env):
    """One step, whose reward falls with the distance from `BEST`. It refuses actions outside its lopsided bounds."""

    BEST = np.array([2.7, -20.0])
    action_space = gym.spaces.Box(LOW, HIGH)

    def __init__(self, observation_space=None):
        self.observation_space = observation_space or gym.spaces.Discrete(1)

    def reset(self, *, seed=None, options=None):
        self.observation_space.seed(seed)
        return self.observation_space.sample(), {}

    def step(self, action):
        assert self.action_space.contains(action)
        return self.observation_space.sample(), -2 * (abs(action - self.BEST) / (HIGH - LOW)).sum(), True, False, {}
