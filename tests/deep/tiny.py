"""Tiny environments whose values are known, and shorthand for building learners."""

import gymnasium as gym
import numpy as np

from rlcore.algorithms.presets import preset_settings
from rlcore.core.algorithm import ALGORITHMS
from rlcore.core.experiment import Arm, Budget, Experiment
from rlcore.envs.environment import identify
from rlcore.training.lockstep import Lockstep

DEEP = [name for name, each in ALGORITHMS.items() if each.explainer and not (each.has_workers or each.plugin)]
QUICK = {"hidden": (16,), "learning_starts": 20, "batch_size": 8, "train_every": 2, "target_every": 10}
ON_A_GRID = {"hidden": (64,), "learning_rate": 0.002, "learning_rate_end": 0, "batch_size": 64, "gradient_steps": 1}
ON_A_GRID |= {"learning_starts": 500, "target_every": 50, "n_step": 1}


def lockstep(algorithm, env, seeds=(0,), steps=None, episodes=None, **settings):
    name, grid = identify(env)
    arm = Arm(algorithm=algorithm, settings=preset_settings(algorithm, name).revised(**settings))
    return Lockstep(
        Experiment(env=name, grid=grid, arms=[arm], seeds=seeds, budget=Budget(steps=steps, episodes=episodes))
    )


def learner(*arguments, **options):
    return lockstep(*arguments, **options).learners[0]


def learners(subject):
    """The `DeepLearner` of each seed."""
    return [loop.learner for loop in subject.loops]


def weights(learner):
    """Of its Q-network or its tiles, with a row for each seed."""
    return np.array([getattr(each.policy, "network", each.policy).weights.numpy() for each in learners(learner)])


class Fork(gym.Env):
    """In state 0, action 0 ends with 0.5 and action 1 leads on for nothing. In state 1 they end with 1 and −1."""

    observation_space, action_space = gym.spaces.Discrete(2), gym.spaces.Discrete(2)

    def reset(self, *, seed=None, options=None):
        self.state = 0
        return 0, {}

    def step(self, action):
        if (self.state, action) == (0, 1):
            self.state = 1
            return 1, 0.0, False, False, {}
        return 0, [[0.5], [1.0, -1.0]][self.state][action], True, False, {}


class Treadmill(gym.Env):
    """It only ever truncates. The first step pays 0 and every later one 1, so v = γ / (1 − γ), then 1 / (1 − γ)."""

    observation_space, action_space = gym.spaces.Discrete(2), gym.spaces.Discrete(1)

    def reset(self, *, seed=None, options=None):
        self.steps = 0
        return 0, {}

    def step(self, action):
        self.steps += 1
        return 1, float(self.steps > 1), False, self.steps == 3, {}


class Counter(gym.Env):
    """It shows and pays the count of its steps, in one array that it reuses. A reset shows the count plus a half."""

    observation_space, action_space = gym.spaces.Box(-np.inf, np.inf, (1,)), gym.spaces.Discrete(2)

    def __init__(self, terminates=(), truncates=()):
        self.terminates, self.truncates, self.count, self.shown = terminates, truncates, 0, np.zeros(1, np.float32)

    def reset(self, *, seed=None, options=None):
        self.shown[0] = self.count + 0.5
        return self.shown, {}

    def step(self, action):
        self.shown[0] = self.count = self.count + 1
        return self.shown, float(self.count), self.count in self.terminates, self.count in self.truncates, {}


class Strict(gym.Env):
    """Random observations from any space. It refuses an action that is not in its own space."""

    def __init__(self, observation_space, action_space=None):
        self.observation_space, self.action_space = observation_space, action_space or gym.spaces.Discrete(2, start=-7)

    def reset(self, *, seed=None, options=None):
        self.observation_space.seed(seed)
        return self.observation_space.sample(), {}

    def step(self, action):
        assert self.action_space.contains(action)
        return self.observation_space.sample(), 1.0, True, False, {}
