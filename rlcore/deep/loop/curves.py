"""A deep learner's curves, while it is watched. Measuring them never changes the training."""

from collections import defaultdict
from statistics import fmean
from typing import Any

import gymnasium as gym
import numpy as np

from rlcore.core.curve_points import CurvePoints
from rlcore.core.experiment import Budget
from rlcore.core.history import History
from rlcore.core.pausing import pausable, pause_point
from rlcore.core.state_io import StateIO
from rlcore.deep.loop.evaluation import GreedyPlay
from rlcore.deep.policy import Policy
from rlcore.envs.environment import Environment
from rlcore.envs.playing import episode_seed

_GREEDY = ("greedy_return", "arrived", "predicted_value", "obtained_value")

_POINTS_PER_BUDGET = 150
_GUESSED_EPISODE_LENGTH = 50
_EVALUATION_SHARE = 0.08  # of the work of training, spent on greedy episodes
_EVALUATION_PACE = 20  # greedy steps per training step, so that a pause never waits for a whole episode


def point_type(measures: tuple[str, ...]) -> np.dtype[Any]:
    return np.dtype([(name, "f8") for name in ("x", "episode", "episode_return", "length", *_GREEDY, *measures)])


class Curves(CurvePoints):
    def __init__(self, seeds: tuple[int, ...], budget: Budget, clock: int, measures: tuple[str, ...]) -> None:
        self._seeds, self._means = seeds, ("episode_return", "length", *measures)
        self._noted: defaultdict[tuple[str, int], list[float]] = defaultdict(list)
        steps = budget.steps or (budget.episodes or 1) * _GUESSED_EPISODE_LENGTH
        super().__init__(len(seeds), point_type(measures), -(-steps // _POINTS_PER_BUDGET))
        self.next_x = self._after(clock)
        self._environment: Environment | None = None
        self._envs: list[gym.Env[Any, Any]] = []
        self._play: GreedyPlay | None = None
        self._played_for, self._greedy_steps = 0, 0  # the point being evaluated; all greedy steps so far
        self._scoring = (1.0, False)

    @property
    def points(self) -> np.ndarray:
        """The complete points, which never change afterwards."""
        return self.array[:, : self._played_for] if self._play else self.array

    def note(self, seed: int, **values: float) -> None:
        """Count these towards the means of the next point."""
        for name, value in values.items():
            self._noted[name, seed].append(value)

    def add(self, clock: int, **measured: Any) -> None:
        """Add a point. A mean with nothing new noted, as during a long episode, repeats its previous value."""
        point = self._append(clock, repeated=self._means)
        for name, values in measured.items():
            point[name] = values
        for (name, seed), noted in self._noted.items():
            point[name][seed] = fmean(noted)
        self._noted.clear()
        self.next_x = self._after(clock)

    def can_afford_evaluation(self, work: float) -> bool:
        """Whether greedy episodes have stayed a small part of `work`, which is counted in environment steps.

        However long they are, the curve gets a point in each tenth of the budget.
        """
        overdue = np.isnan(self.array["greedy_return"][0, -_POINTS_PER_BUDGET // 10 :]).all()
        return self._play is None and (overdue or self._greedy_steps <= _EVALUATION_SHARE * work)

    def enter(self, environment: Environment) -> None:
        """Make instances of this environment for the next greedy episodes."""
        if self._environment is not environment and self._play is None:
            self.close()
            self._environment, self._envs = environment, [environment.make() for _ in pausable(self._seeds)]

    def start_evaluation(self, policy: Policy, gamma: float, clip_rewards: bool, longest: int) -> None:
        """Begin a greedy episode on each seed, whose results will go to the latest point."""
        self._played_for, self._scoring = self.array.shape[1] - 1, (gamma, clip_rewards)
        seeds = [episode_seed(seed, self._played_for, "curve") for seed in self._seeds]
        self._play = GreedyPlay(policy, self._envs, seeds, longest)

    def continue_evaluation(self, to_the_end: bool = False) -> None:
        enough = self._greedy_steps + _EVALUATION_PACE
        while self._play and (to_the_end or self._greedy_steps < enough):
            pause_point()
            self._play.step()
            self._greedy_steps += 1
            if self._play.finished:
                self.array[list(_GREEDY)][:, self._played_for] = [
                    (sum(episode.rewards), episode.arrived, *episode.predicted_and_obtained(*self._scoring))
                    for episode in self._play.episodes
                ]
                self._play = None

    def declare_state(self, io: StateIO) -> None:
        """An unfinished greedy episode is not saved: its point stays unmeasured, as most are."""
        self.array = io.points("by_step", self.array)
        self.next_x = io.number("next_step", self.next_x)
        self._greedy_steps = io.number("greedy_steps", self._greedy_steps)
        for name in self._means:
            if not io.restoring or io.has(f"noted/{name}/items"):
                by_seed = [self._noted.get((name, seed), ()) for seed in range(len(self._seeds))]
                noted = io.lists(f"noted/{name}", by_seed, float)
                self._noted |= {(name, seed): values.tolist() for seed, values in enumerate(noted) if len(values)}

    def fill_from(self, history: History, clock: int) -> None:
        edges = [0]
        while edges[-1] < clock:
            edges.append(min(self._after(edges[-1]), clock))
        self.array, self.next_x = self._between(np.array(edges), history, "step"), self._after(clock)

    def close(self) -> None:
        for env in self._envs:
            env.close()

    def _after(self, clock: int) -> int:
        # Past the expected end points thin out, so that they stay few however long the run goes on.
        return clock + max(self.stride, clock // _POINTS_PER_BUDGET)
