"""Compiled twins of Gymnasium's five classic-control environments, for training. Scores never come from them.

A twin's state is four floats, as the original's `state` has them. A discrete action is its number.
"""

import math
from contextlib import closing
from functools import lru_cache
from inspect import isfunction
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.envs import classic_control as original

from rlcore.core.jit import compiled
from rlcore.envs.builtin.known import is_unaltered, time_limit
from rlcore.envs.environment import Environment

CARTPOLE, MOUNTAIN_CAR, CONTINUOUS_CAR, PENDULUM, ACROBOT = range(5)
_ORIGINALS = (
    original.CartPoleEnv,
    original.MountainCarEnv,
    original.Continuous_MountainCarEnv,
    original.PendulumEnv,
    original.AcrobotEnv,
)
# By twin, the lowest and the highest start of each quantity.
START_RANGES = np.array([
    [[-0.05] * 4, [0.05] * 4],
    [[-0.6, 0, 0, 0], [-0.4, 0, 0, 0]],
    [[-0.6, 0, 0, 0], [-0.4, 0, 0, 0]],
    [[-math.pi, -1, 0, 0], [math.pi, 1, 0, 0]],
    [[-0.1] * 4, [0.1] * 4],
])  # fmt: skip
_TRIAL_STEPS = 12

Outcome = tuple[float, bool]  # the reward, and whether the episode terminated
State = tuple[float, float, float, float]


@compiled
def step(twin: int, state: np.ndarray, action: float) -> Outcome:
    if twin == CARTPOLE:
        return _cartpole(state, action)
    if twin == PENDULUM:
        return _pendulum(state, action)
    if twin == ACROBOT:
        return _acrobot(state, action)
    if twin == MOUNTAIN_CAR:
        return -1.0, _drive(state, 0.001 * (action - 1), 0.5)
    arrived = _drive(state, 0.0015 * action, 0.45)
    state[0], state[1] = np.float32(state[0]), np.float32(state[1])
    return 100.0 * arrived - 0.1 * action * action, arrived


@compiled
def observe(twin: int, state: np.ndarray, obs: np.ndarray) -> None:
    """An angle that can turn full circle is observed as its cosine and its sine."""
    angles = 1 if twin == PENDULUM else 2 if twin == ACROBOT else 0
    for at in range(angles):
        obs[2 * at], obs[2 * at + 1] = math.cos(state[at]), math.sin(state[at])
    for at in range(2 * angles, len(obs)):
        obs[at] = state[at - angles]


@compiled
def _cartpole(state: np.ndarray, action: float) -> Outcome:
    """Barto, Sutton and Anderson (1983): a 1 kg cart, and a 0.1 kg pole whose centre is 0.5 m above it."""
    cos, sin, seconds = math.cos(state[2]), math.sin(state[2]), 0.02
    pushed = ((10.0 if action == 1 else -10.0) + 0.05 * state[3] * state[3] * sin) / 1.1
    turning = (9.8 * sin - cos * pushed) / (0.5 * (4 / 3 - 0.1 * cos * cos / 1.1))
    state[0] += seconds * state[1]
    state[1] += seconds * (pushed - 0.05 * turning * cos / 1.1)
    state[2] += seconds * state[3]
    state[3] += seconds * turning
    return 1.0, abs(state[0]) > 2.4 or abs(state[2]) > math.pi / 15


@compiled
def _drive(state: np.ndarray, push: float, goal: float) -> bool:
    """Moore's (1990) mountain car. Returns whether it has reached the goal."""
    speed = _within(state[1] + push - 0.0025 * math.cos(3 * state[0]), 0.07)
    state[0] = min(max(state[0] + speed, -1.2), 0.6)
    state[1] = 0.0 if state[0] == -1.2 and speed < 0 else speed
    return state[0] >= goal and state[1] >= 0


@compiled
def _pendulum(state: np.ndarray, torque: float) -> Outcome:
    angle, spin, seconds = _half_turn(state[0]), state[1], 0.05
    state[1] = _within(spin + seconds * (15 * math.sin(state[0]) + 3 * torque), 8.0)
    state[0] += seconds * state[1]
    return -(angle * angle + 0.1 * spin * spin + 0.001 * torque * torque), False


@compiled
def _acrobot(state: np.ndarray, action: float) -> Outcome:
    """One step of the classical Runge–Kutta method."""
    start, seconds = (state[0], state[1], state[2], state[3]), 0.2
    rates = total = (0.0, 0.0, 0.0, 0.0)
    for ahead, weight in ((0.0, 1 / 6), (0.5, 1 / 3), (0.5, 1 / 3), (1.0, 1 / 6)):
        rates = _acrobot_rates(_moved(start, rates, ahead * seconds), action - 1)
        total = _moved(total, rates, weight)
    shoulder, elbow, shoulder_spin, elbow_spin = _moved(start, total, seconds)
    state[0], state[1] = _half_turn(shoulder), _half_turn(elbow)
    state[2], state[3] = _within(shoulder_spin, 4 * math.pi), _within(elbow_spin, 9 * math.pi)
    arrived = -math.cos(state[0]) - math.cos(state[0] + state[1]) > 1
    return arrived - 1.0, arrived


@compiled
def _acrobot_rates(state: State, torque: float) -> State:
    """Sutton & Barto's (1998) equations, for links of unit mass, length and inertia, with their centres halfway."""
    shoulder, elbow, shoulder_spin, elbow_spin = state
    cos, sin = math.cos(elbow), math.sin(elbow)
    inertia, coupling = 3.5 + cos, 1.25 + 0.5 * cos
    on_elbow = 4.9 * math.sin(shoulder + elbow)
    on_shoulder = 14.7 * math.sin(shoulder) + on_elbow - sin * elbow_spin * (0.5 * elbow_spin + shoulder_spin)
    driving = torque + coupling / inertia * on_shoulder - 0.5 * sin * shoulder_spin * shoulder_spin - on_elbow
    elbow_turning = driving / (1.25 - coupling * coupling / inertia)
    return shoulder_spin, elbow_spin, -(coupling * elbow_turning + on_shoulder) / inertia, elbow_turning


@compiled
def _moved(x: State, rates: State, by: float) -> State:
    return x[0] + by * rates[0], x[1] + by * rates[1], x[2] + by * rates[2], x[3] + by * rates[3]


@compiled
def _within(x: float, limit: float) -> float:
    return min(max(x, -limit), limit)


@compiled
def _half_turn(angle: float) -> float:
    """The same angle, from −π to π."""
    return angle - 2 * math.pi * math.floor(angle / (2 * math.pi) + 0.5)


def twin_of(environment: Environment) -> int | None:
    """None unless it is certain to be the same. So a user's function or subclass never has one."""
    if environment.is_users:
        return None
    return _checked_twin(environment, repr(gym.registry.get(environment.gym_id or "")), _definitions())


@lru_cache(maxsize=32)
def _checked_twin(environment: Environment, registration: str, definitions: tuple[str, ...]) -> int | None:
    """It is checked again whenever its id is registered anew, or one of the classes is patched."""
    with closing(environment.make()) as env:
        kind = type(env.unwrapped)
        if kind not in _ORIGINALS or not is_unaltered(env) or time_limit(env) != environment.time_limit:
            return None
        twin, spec = _ORIGINALS.index(kind), env.unwrapped.spec
        is_as_shipped = definitions[twin] == _AS_IMPORTED[twin] and _has_own_methods(kind) and spec and not spec.kwargs
        return twin if is_as_shipped and _agrees(twin, env) else None


def _definitions() -> tuple[str, ...]:
    """For each original class, a text that changes when any of its methods or constants does."""
    members = (vars(kind).items() for kind in _ORIGINALS)
    return tuple(repr([each for name, each in items if callable(each) or name[:2] != "__"]) for items in members)


_AS_IMPORTED = _definitions()


def _has_own_methods(kind: type) -> bool:
    """False if one was replaced, even before this module was imported."""
    methods = filter(callable, vars(kind).values())
    return all(isfunction(each) and each.__globals__["__name__"] == kind.__module__ for each in methods)


def _agrees(twin: int, env: Any) -> bool:
    """A few real steps guard against another version of Gymnasium."""
    expected, _ = env.reset(seed=0)
    state, obs, (low, high) = state_of(env), np.zeros_like(expected), START_RANGES[twin]
    if not np.allclose(state, low + (high - low) * np.random.default_rng(0).random(4), atol=1e-6):
        return False
    env.action_space.seed(0)
    for _ in range(_TRIAL_STEPS):
        expected, reward, terminated, *_ = env.step(action := env.action_space.sample())
        outcome = step(twin, state, action.item())
        observe(twin, state, obs)
        if not np.allclose([*obs, *outcome], [*expected, reward, terminated], atol=1e-5):
            return False
        if terminated:
            break
    return True


def state_of(env: Any) -> np.ndarray:
    """An original's state, for its twin."""
    state = np.array(env.unwrapped.state, float)
    return np.pad(state, (0, 4 - len(state)))
