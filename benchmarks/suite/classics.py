"""Gymnasium's classic control tasks as users change them. A test compares their dynamics with the originals'."""

from math import cos, degrees, pi, radians, sin

import gymnasium as gym
import numpy as np
from gymnasium.envs.classic_control import CartPoleEnv
from gymnasium.spaces import Box, Discrete

from benchmarks.suite.simulation import Outcome, Simulation, State, clip, vector


class MyCartPole(CartPoleEnv):
    """It changes nothing, but has no id, and so no preset."""


def cart_pole_subclass() -> gym.Env:
    return gym.wrappers.TimeLimit(MyCartPole(), 500)


def _lean(state: State) -> float:
    x, speed, angle, spin = state
    return 0.05 * x + 0.15 * speed + 3 * angle + 0.6 * spin


def cart_pole_rule(state: State) -> int:
    """Push towards the side to which it is falling."""
    return int(_lean(state) > 0)


class ForceCartPole(Simulation):
    """CartPole with any force up to 10 N, in millimetres and degrees. Each step pays its 0.02 seconds."""

    time_limit = 500

    def __init__(self) -> None:
        self.observation_space, self.action_space = Box(-1e5, 1e5, (4,)), Box(-10, 10, (1,))

    def start(self) -> State:
        return tuple(self.np_random.uniform(-0.05, 0.05, 4).tolist())

    def move(self, state: State, action: list[float], event: None) -> Outcome:
        x, speed, angle, spin = state
        push = (action[0] + 0.05 * spin**2 * sin(angle)) / 1.1
        turning = (9.8 * sin(angle) - cos(angle) * push) / (2 / 3 - 0.05 * cos(angle) ** 2 / 1.1)
        acceleration = push - 0.05 * turning * cos(angle) / 1.1
        state = x + 0.02 * speed, speed + 0.02 * acceleration, angle + 0.02 * spin, spin + 0.02 * turning
        return state, 0.02, abs(state[0]) > 2.4 or abs(state[2]) > radians(12)

    def observe(self, state: State) -> np.ndarray:
        x, speed, angle, spin = state
        return vector(1000 * x, 1000 * speed, degrees(angle), degrees(spin))


def force_cart_pole_rule(state: State) -> list[float]:
    """A linear controller."""
    return [clip(20 * _lean(state), -10, 10)]


class RescaledPendulum(Simulation):
    """Pendulum in degrees a second and newton-millimetres, with loose bounds and 100 times the reward."""

    time_limit = 200

    def __init__(self) -> None:
        self.observation_space, self.action_space = Box(-1000, 1000, (3,)), Box(-2000, 2000, (1,))

    def start(self) -> State:
        return self.np_random.uniform(-pi, pi), self.np_random.uniform(-1, 1)

    def move(self, state: State, action: list[float], event: None) -> Outcome:
        (angle, spin), torque = state, action[0] / 1000
        cost = angle**2 + 0.1 * spin**2 + 0.001 * torque**2
        spin = clip(spin + 0.05 * (15 * sin(angle) + 3 * torque), -8, 8)
        return ((angle + 0.05 * spin + pi) % (2 * pi) - pi, spin), -100 * cost, False

    def observe(self, state: State) -> np.ndarray:
        return vector(cos(state[0]), sin(state[0]), degrees(state[1]))


def pendulum_rule(state: State) -> list[float]:
    """Swing until it has the energy to stand upright, and near the top balance it."""
    angle, spin = state
    lacking = 15 * (1 - cos(angle)) - spin**2 / 2
    torque = -10 * angle - 2 * spin if abs(angle) < 0.5 else lacking * spin
    return [1000 * clip(torque, -2, 2)]


class RescaledMountainCar(Simulation):
    """MountainCar with its position in metres along a road, and a cost of 10 a step."""

    time_limit = 200

    def __init__(self) -> None:
        self.observation_space, self.action_space = Box(-10_000, 10_000, (2,)), Discrete(3)

    def start(self) -> State:
        return self.np_random.uniform(-0.6, -0.4), 0.0

    def move(self, state: State, action: int, event: None) -> Outcome:
        x, speed = state
        speed = clip(speed + 0.001 * (action - 1) - 0.0025 * cos(3 * x), -0.07, 0.07)
        x = clip(x + speed, -1.2, 0.6)
        return (x, 0.0 if x == -1.2 and speed < 0 else speed), -10.0, x >= 0.5 and speed >= 0

    def observe(self, state: State) -> np.ndarray:
        return vector(2000 + 500 * state[0], 500 * state[1])


def mountain_car_rule(state: State) -> int:
    """Push the way that it is going, starting downhill, and turn back once it is high enough on the left."""
    x, speed = state
    return 2 if speed > 0 or x < -0.9 or (speed == 0 and x < -0.48) else 0
