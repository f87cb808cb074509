"""A referee times a library's training and decides when it stops. Every library gets the same referees."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from math import gcd

import gymnasium as gym
import numpy as np

from benchmarks.peers.contests import EPISODES, Solve
from benchmarks.peers.stopwatch import Stopwatch
from rlcore.analysis.scores import accepted_score
from rlcore.envs.playing import episode_seed

Policy = Callable[[np.ndarray], np.ndarray]  # the greedy actions for a batch of observations


@dataclass(frozen=True)
class Turn:
    """What one contestant did once. Its `steps` are those of all its seeds, and took its `seconds`."""

    seconds: float
    steps: int
    compiling: float  # seconds
    solved: bool = False

    def __str__(self) -> str:
        verdict = ", solved" if self.solved else ""
        return f"{self.seconds:6.2f} s {self.steps:8,} steps, compiling {self.compiling:.1f} s{verdict}"


class Referee(ABC):
    """Creating one starts the clock. The contestant calls `stops` at least once in `every` steps."""

    turn: Turn

    def __init__(self, every: int) -> None:
        self.every, self.stopwatch = every, Stopwatch()

    @abstractmethod
    def stops(self, steps: int, greedy: Callable[[], Policy]) -> bool:
        """Whether training should end, after this many steps of each seed."""


class SolveReferee(Referee):
    def __init__(self, contest: Solve, seed: int, limit: float) -> None:
        super().__init__(contest.check_every)
        self._contest, self._seed, self._limit = contest, seed, limit
        self._checks = 0

    def stops(self, steps: int, greedy: Callable[[], Policy]) -> bool:
        seconds = self.stopwatch.seconds
        late = seconds > self._limit
        if not late and steps // self.every == self._checks:
            return False
        self._checks = steps // self.every
        with self.stopwatch.paused():
            reset = episode_seed(self._seed, self._checks, "benchmark")
            solved = not late and is_solved(self._contest, greedy(), reset)
            self.turn = Turn(seconds, steps, self.stopwatch.compiling, solved)
        return solved or late


class SpeedReferee(Referee):
    def __init__(self, warm_up: int, end: int, seeds: int) -> None:
        super().__init__(gcd(warm_up, end))
        self._warm_up, self._end, self._seeds = warm_up, end, seeds

    def stops(self, steps: int, greedy: Callable[[], Policy]) -> bool:
        if steps == self._warm_up:
            self._began = self._training_seconds()
        if steps == self._end:
            timed = self._seeds * (self._end - self._warm_up)
            self.turn = Turn(self._training_seconds() - self._began, timed, self.stopwatch.compiling)
        return steps == self._end

    def _training_seconds(self) -> float:
        return self.stopwatch.seconds - self.stopwatch.compiling


def is_solved(contest: Solve, policy: Policy, seed: int) -> bool:
    """Whether fresh greedy episodes in Gymnasium's environment reach its goal on average."""
    goal = accepted_score(contest.env)
    returns, playing = np.zeros(EPISODES), np.ones(EPISODES, bool)
    with closing(gym.make_vec(contest.env, EPISODES)) as envs:
        observations, _ = envs.reset(seed=seed)
        for steps_left in reversed(range(gym.spec(contest.env).max_episode_steps)):
            observations, rewards, terminated, truncated, _ = envs.step(np.asarray(policy(observations)))
            returns += rewards * playing
            playing &= ~(terminated | truncated)
            if np.mean(returns + playing * steps_left * contest.best_reward) < goal:
                return False  # even the best rewards from here on would miss the goal
    return True
