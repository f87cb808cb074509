"""Environments as a user might write them. None has a preset or an accepted score, and only the map has a table."""

from collections.abc import Callable
from functools import partial

import gymnasium as gym
import numpy as np
from gymnasium.spaces import Box, Discrete

from rlcore.core.grid import Grid
from rlcore.envs.environment import Source, identify, open_environment


class Inventory(gym.Env):
    """Order up to five items a day. They arrive the next day, sell for 5, cost 2, and cost 0.2 a day to keep."""

    observation_space, action_space = Discrete(13), Discrete(6)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.stock = 0
        return self.stock, {}

    def step(self, action):
        sold = min(self.stock, int(self.np_random.poisson(3)))
        reward = 5 * sold - 2 * action - 0.2 * self.stock - 4 * (action > 0)
        self.stock = min(self.stock - sold + int(action), 12)
        return self.stock, float(reward), False, False, {}


class Repair(gym.Env):
    """A machine earns less as it wears. Run it, service it a little, or replace it."""

    observation_space, action_space = Discrete(10), Discrete(3)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.wear = 0
        return self.wear, {}

    def step(self, action):
        reward = (1 - self.wear / 9, -0.5, -3.0)[action]
        worn = min(self.wear + int(self.np_random.random() < 0.3), 9)
        self.wear = (worn, max(self.wear - 1, 0), 0)[action]
        return self.wear, reward, False, False, {}


class Steering(gym.Env):
    """A boat sails at a steady speed. Turn left, turn right or hold, until it reaches the buoy at the origin."""

    observation_space, action_space = Box(-4, 4, (4,)), Discrete(3)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        bearing, self.heading = self.np_random.uniform(-np.pi, np.pi, 2)
        self.place = 2 * np.array([np.cos(bearing), np.sin(bearing)])
        return self._seen(), {}

    def step(self, action):
        self.heading += 0.3 * (action - 1)
        self.place = np.clip(self.place + 0.1 * np.array([np.cos(self.heading), np.sin(self.heading)]), -4, 4)
        distance = float(np.hypot(*self.place))
        return self._seen(), 10.0 if distance < 0.4 else -0.1 * distance, distance < 0.4, False, {}

    def _seen(self):
        return np.array([*self.place, np.cos(self.heading), np.sin(self.heading)], np.float32)


class Docking(gym.Env):
    """Push a craft towards a dock, and brake in time. A soft arrival pays 20, and a crash costs 10."""

    observation_space, action_space = Box(-6, 6, (2,)), Discrete(3)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.gap, self.speed = self.np_random.uniform(2, 4), 0.0
        return np.array([self.gap, self.speed], np.float32), {}

    def step(self, action):
        self.speed = min(max(self.speed + 0.15 * (action - 1), -2), 2)
        self.gap = min(self.gap - 0.1 * self.speed, 6)
        arrived = bool(self.gap <= 0)
        reward = (20.0 if self.speed < 0.7 else -10.0) if arrived else -0.1 * self.gap
        return np.array([self.gap, self.speed], np.float32), reward, arrived, False, {}


class Heater(gym.Env):
    """Hold a room at a set temperature, through a radiator that takes time to warm and to cool."""

    observation_space, action_space = Box(-5, 5, (2,)), Box(-1, 1, (1,))

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.room, self.radiator = self.np_random.uniform(-2, 2), 0.0
        return np.array([self.room, self.radiator], np.float32), {}

    def step(self, action):
        power = min(max(float(action[0]), -1), 1)
        self.radiator += 0.15 * (3 * power - self.radiator)
        self.room += 0.05 * (self.radiator - self.room - 1)
        return np.array([self.room, self.radiator], np.float32), -abs(self.room) - 0.2 * power**2, False, False, {}


class Beam(gym.Env):
    """Tilt a beam to keep a ball near its middle. A step pays up to 1, and the episode ends when the ball falls."""

    observation_space, action_space = Box(-4, 4, (3,)), Box(-1, 1, (1,))

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.place, self.speed, self.tilt = self.np_random.uniform(-0.6, 0.6), 0.0, 0.0
        return np.array([self.place, self.speed, self.tilt], np.float32), {}

    def step(self, action):
        self.tilt = min(max(self.tilt + 0.2 * min(max(float(action[0]), -1), 1), -1), 1)
        self.speed += 0.1 * self.tilt
        self.place += 0.1 * self.speed
        seen = np.array([self.place, self.speed, self.tilt], np.float32)
        return seen, 1 - min(abs(self.place), 1), bool(abs(self.place) > 1), False, {}


def _limited(kind: type[gym.Env], steps: int) -> gym.Env:
    return gym.wrappers.TimeLimit(kind(), steps)


OWN: dict[str, Callable[[], gym.Env] | Grid] = {
    "own inventory": partial(_limited, Inventory, 30),
    "own steering": partial(_limited, Steering, 120),
    "own heater": partial(_limited, Heater, 60),
    "own repair": partial(_limited, Repair, 60),
    "own docking": partial(_limited, Docking, 150),
    "own beam": partial(_limited, Beam, 100),
    "own map": Grid(
        rows=("S.....X", ".##.#..", "...X...", ".#...#.", "...#..G"),
        slip=0.1,
        step_reward=-0.2,
        goal_reward=5,
        trap_reward=-5,
    ),
}


def _scaled(source: Source, factor: float) -> gym.Env:
    return gym.wrappers.TransformReward(open_environment(source).make(), lambda reward: factor * reward)


def environment(name: str, reward_scale: float = 1.0) -> tuple[Source, Grid | None]:
    """An experiment's `env` and `grid`, with every reward multiplied. A grid keeps its table."""
    source, grid = identify(OWN.get(name, name))
    if reward_scale == 1:
        return source, grid
    if grid is None:
        return partial(_scaled, source, reward_scale), None
    rewards = {key: reward_scale * value for key, value in grid if key.endswith("_reward") and value is not None}
    jumps = [(start, end, reward_scale * reward) for start, end, reward in grid.jumps]
    return source, grid.but(**rewards, jumps=jumps)
