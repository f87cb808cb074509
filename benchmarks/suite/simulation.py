"""What the suite's environments share: a state, a random event at each step, and a time limit."""

from collections.abc import Sequence
from functools import cache
from math import comb, exp, factorial
from typing import Any

import gymnasium as gym
import numpy as np

State = tuple[Any, ...]
Events = Sequence[tuple[float, Any]]  # each one's probability, and the event
Outcome = tuple[State, float, bool]  # the next state, the reward, and whether the episode terminated


class Simulation(gym.Env[Any, Any]):
    """`step` draws one of `events` and calls `move`. Dynamic programming sums over the same two methods."""

    time_limit: int
    starts: Sequence[State] = ()  # equally likely
    candidates: Sequence[Any] = ()  # the continuous actions among which dynamic programming chooses
    resolution = 0.0  # if the state's first number is continuous, the spacing of dynamic programming's grid
    mask_in_info = False

    def start(self) -> State:
        return self.starts[self.np_random.integers(len(self.starts))]

    def events(self, state: State, action: Any) -> Events:
        return ((1.0, None),)

    def move(self, state: State, action: Any, event: Any) -> Outcome:
        raise NotImplementedError

    def observe(self, state: State) -> Any:
        return vector(*state)

    def legal(self, state: State) -> Sequence[bool] | None:
        """Which actions are allowed, or None if all always are."""
        return None

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Any, dict[str, Any]]:
        super().reset(seed=seed)
        self.state, self.steps = self.start(), 0
        return self.observe(self.state), self._info()

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        action = np.asarray(action).tolist()
        if (legal := self.legal(self.state)) and not legal[action]:
            raise ValueError(f"Action {action} is not allowed in state {self.state}.")
        event = _drawn(self.events(self.state, action), self.np_random.random())
        self.state, reward, terminated = self.move(self.state, action, event)
        self.steps += 1
        return self.observe(self.state), float(reward), terminated, self.steps >= self.time_limit, self._info()

    def _info(self) -> dict[str, Any]:
        return {"action_mask": np.array(self.legal(self.state), np.int8)} if self.mask_in_info else {}


def _drawn(events: Events, uniform: float) -> Any:
    for probability, event in events:
        uniform -= probability
        if uniform < 0:
            return event
    return events[-1][1]


def vector(*numbers: float) -> np.ndarray:
    return np.array(numbers, np.float32)


def clip(value: float, low: float, high: float) -> float:
    return low if value < low else high if value > high else value


@cache
def poisson(mean: float, most: int) -> Events:
    """Counts above `most` count as `most`."""
    below = [(exp(-mean) * mean**count / factorial(count), count) for count in range(most)]
    return [*below, (max(1 - sum(probability for probability, _ in below), 0.0), most)]


def binomial(trials: int, p: float) -> Events:
    return [(comb(trials, count) * p**count * (1 - p) ** (trials - count), count) for count in range(trials + 1)]


def both(first: Events, second: Events) -> Events:
    """Pairs of independent events."""
    return [(p * q, (one, other)) for p, one in first for q, other in second]
