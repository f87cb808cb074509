"""Tiny environments with known values, and shorthand for building experiments."""

import gymnasium as gym
import numpy as np

from rlcore.algorithms.presets import preset_settings
from rlcore.core.algorithm import ALGORITHMS
from rlcore.core.experiment import Arm, Budget, Experiment
from rlcore.envs.catalogue import ENVIRONMENTS
from rlcore.live.commands import Configure, Press, SetSpeed
from rlcore.live.runner import Runner


def family(*names):
    return [name for name, algorithm in ALGORITHMS.items() if algorithm.family in names]


CONTROL = family("control")
TABLE_LEARNERS = family("control", "prediction")
LOPSIDED = gym.spaces.Box(np.float32([2, -10, -np.inf, 0]), np.float32([3, -1, np.inf, np.inf]))


class Script(gym.Env):
    """Plays the same episodes whatever the agent does. An episode is a start, then (reward, state, ending) steps."""

    def __init__(self, *episodes, states=4, actions=1):
        self.observation_space, self.action_space = gym.spaces.Discrete(states), gym.spaces.Discrete(actions)
        self.episodes, self.resets = episodes, 0

    def reset(self, *, seed=None, options=None):
        start, *self.steps = self.episodes[self.resets % len(self.episodes)]
        self.resets += 1
        return start, {}

    def step(self, action):
        reward, state, ending = self.steps.pop(0)
        return state, reward, ending in ("terminated", "both"), ending in ("truncated", "both"), {}


class Recorder(gym.Wrapper):
    """Adds every (state, action, reward, next state, terminated, truncated) to a list."""

    def __init__(self, env, log):
        super().__init__(env)
        self.log = log

    def reset(self, **options):
        self.state, info = super().reset(**options)
        return self.state, info

    def step(self, action):
        state, reward, terminated, truncated, info = super().step(action)
        self.log.append((self.state, action, reward, state, terminated, truncated))
        self.state = state
        return state, reward, terminated, truncated, info


def by_episode(run, column="return"):
    """A column as an array shaped (seeds, episodes)."""
    return run.episodes[column].to_numpy().reshape(len(run.seeds), -1)


def experiment(*algorithms, env="cliff", seeds=(0,), episodes=50, **settings):
    arms = [Arm(algorithm=name, settings=preset_settings(name, env).revised(**settings)) for name in algorithms]
    grid = ENVIRONMENTS[env].grid if env in ENVIRONMENTS else None
    return Experiment(env=env, grid=grid, arms=arms, seeds=seeds, budget=Budget(episodes=episodes))


def same_numbers(first, second):
    return np.array_equal(first.v, second.v) and first.episodes.equals(second.episodes)


def tell(runner, *commands):
    """Send each command once the one before has run its course."""
    for command in commands:
        if isinstance(command, Experiment):
            command = Configure(experiment=command)
        runner.send(Press(kind=command) if isinstance(command, str) else command)
        assert runner.join(120)
    return runner


def started(plan, *commands):
    return tell(Runner(), plan, SetSpeed(speed="max"), *commands)
