"""A referee times a library's training and decides when it stops. Every library gets the same referees."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass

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
    """Creating one starts the clock. The contestant calls `stops` about once in `every` steps, or more often."""

    def __init__(self, every: int) -> None:
        self.every, self.stopwatch = every, Stopwatch()

    @abstractmethod
    def stops(self, steps: int, greedy: Callable[[], Policy]) -> bool:
        """Whether training should end, after this many steps of each seed."""


class SolveReferee(Referee):
    turn: Turn  # as of the last evaluation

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
    """Reports each stretch of `every` steps. The clock stands while `report` waits for the next round."""

    def __init__(self, every: int, seeds: int, report: Callable[[Turn], None]) -> None:
        super().__init__(every)
        self._seeds, self._report = seeds, report
        self._steps, self._seconds = 0, 0.0

    def stops(self, steps: int, greedy: Callable[[], Policy]) -> bool:
        if steps - self._steps >= self.every:
            with self.stopwatch.paused() as seconds:
                taken = self._seeds * (steps - self._steps)
                self._report(Turn(seconds - self._seconds, taken, self.stopwatch.compiling))
                self._steps, self._seconds = steps, seconds
        return False


def is_solved(contest: Solve, policy: Policy, seed: int) -> bool:
    """Whether fresh greedy episodes in Gymnasium's environment reach its goal on average."""
    env = contest.warm.env
    goal = accepted_score(env)
    returns, playing = np.zeros(EPISODES), np.ones(EPISODES, bool)
    with closing(gym.make_vec(env, EPISODES)) as envs:
        observations, _ = envs.reset(seed=seed)
        for steps_left in reversed(range(gym.spec(env).max_episode_steps)):
            observations, rewards, terminated, truncated, _ = envs.step(np.asarray(policy(observations)))
            returns += rewards * playing
            playing &= ~(terminated | truncated)
            if np.mean(returns + playing * steps_left * contest.best_reward) < goal:
                return False  # even the best rewards from here on would miss the goal
    return True
