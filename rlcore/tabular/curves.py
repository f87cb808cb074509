"""The curves of a tabular learner or a plugin: against episodes, or against steps if its budget has no episodes."""

from typing import Any

import numpy as np

from rlcore.core.curve_points import CurvePoints
from rlcore.core.experiment import MAX_BUDGET, Budget
from rlcore.core.history import History
from rlcore.core.jit import compiled
from rlcore.core.state_io import StateIO

MAX_POINTS = 2000  # on a curve; a budget that grows past them spaces its points more widely
_STEP_POINTS_PER_BUDGET = 100

# The first row is averaged over a point's episodes; the second is measured at its end.
POINT = np.dtype(
    [(name, "f8") for name in ("x", "episode_return", "length", "td_error", "epsilon", "temperature")]
    + [(name, "f8") for name in ("greedy_return", "arrived", "error", "soft_error")]
)


@compiled
def add_episode(point: Any, stride: int, episode: int, episode_return: float, length: int) -> float:
    """Include an episode in its point's running means. Returns the weight that it has in them."""
    share = 1 / (episode % stride + 1)
    point["x"] = episode + 1
    point["episode_return"] += share * (episode_return - point["episode_return"])
    point["length"] += share * (length - point["length"])
    return share


@compiled
def ends_a_point(points: np.ndarray, stride: int, episodes_done: int, episode_budget: int) -> bool:
    return points.shape[1] > 0 and (episodes_done % stride == 0 or episodes_done == episode_budget)


class StepPoints(CurvePoints):
    def __init__(self, n_seeds: int, steps: int) -> None:
        super().__init__(n_seeds, POINT, -(-steps // _STEP_POINTS_PER_BUDGET))
        self._totals = np.zeros((3, n_seeds))  # episodes, steps and reward, at the latest point

    def add(self, step: int, history: History, played: np.ndarray) -> np.ndarray:
        """Add a point for every seed, and return it for the learner to complete.

        `played` has the returns, lengths and arrivals of greedy episodes, shaped (seeds, 3, episodes).
        """
        point, totals = self._append(step, repeated=POINT.names or ()), _totals(history)
        (episodes, steps, reward), self._totals = totals - self._totals, totals
        np.divide(reward, episodes, out=point["episode_return"], where=episodes > 0)
        np.divide(steps, episodes, out=point["length"], where=episodes > 0)
        point["greedy_return"], _, point["arrived"] = played.mean(axis=2).T
        return point

    def declare_state(self, io: StateIO) -> None:
        self.stride = io.number("steps_per_point", self.stride, least=1)
        self.array = io.points("by_step", self.array)
        io.keep("totals", self._totals)

    def fill_from(self, history: History, clock: int) -> None:
        self.array = self._between(np.r_[0 : clock : self.stride, clock], history, "step")
        self._totals = _totals(history)


def _totals(history: History) -> np.ndarray:
    return np.array([history.rows[name].sum(axis=1) for name in ("episodes", "steps", "reward")])


class TableCurves(CurvePoints):
    """Its own points are by episode, and allocated ahead so that kernels can fill them in. `by_step` replaces them."""

    def __init__(self, n_seeds: int, budget: Budget, points_per_budget: int, thins_out: bool = True) -> None:
        """There are no points until it is started. If it `thins_out`, it never has more than `MAX_POINTS`."""
        self._budget, self._points_per_budget, self._thins_out = budget, points_per_budget, thins_out
        super().__init__(n_seeds, POINT, self._stride_for(budget.episodes or 1))
        self._first_stride = self.stride
        self.by_step: StepPoints | None = None

    def start(self, history: History) -> None:
        if self._budget.episodes is None:
            self.by_step = self.by_step or StepPoints(len(self.array), self._budget.steps or 1)
        else:
            self._allocate(history)

    def set_budget(self, budget: Budget, history: History) -> None:
        self._budget = budget
        if self.array.size:
            self._allocate(history)
        if self._thins_out and self.by_step and budget.steps and budget.steps // self.by_step.stride > MAX_POINTS:
            self.by_step.stride = -(-budget.steps // _STEP_POINTS_PER_BUDGET)

    def complete_points(self, episodes_done: int) -> np.ndarray:
        """Those that are complete once every seed has finished this many episodes."""
        if self.by_step:
            return self.by_step.array
        spent = episodes_done >= (self._budget.episodes or MAX_BUDGET)
        return self.array if spent else self.array[:, : episodes_done // self.stride]

    def declare_state(self, io: StateIO) -> None:
        self.stride = io.number("episodes_per_point", self.stride, least=1)
        self.array = io.points("by_episode", self.array)
        room = self.array.shape[1] * self.stride
        io.require(room >= (self._episode_limit if room else self._budget.episodes or 0), "by_episode is too short")
        if self.by_step:
            self.by_step.declare_state(io)

    def fill_from(self, history: History, clock: int) -> None:
        if self.by_step:
            self.by_step = StepPoints(len(self.array), max(self._budget.steps or 1, clock))
            self.by_step.fill_from(history, clock)
            return
        if self._thins_out:
            self.stride = max(self._first_stride, self._stride_for(self._episode_limit))
        edges, finished = np.arange(0, self._episode_limit + self.stride, self.stride), history.episodes[:, None]
        self.array = self._between(edges, history, "episode")
        self.array["x"] = np.minimum(self.array["x"], finished)
        self.array[edges[:-1] >= finished] = 0

    @property
    def _episode_limit(self) -> int:
        return self._budget.episodes or (MAX_BUDGET if self._thins_out else 0)

    def _stride_for(self, episodes: int) -> int:
        return -(-episodes // self._points_per_budget)

    def _allocate(self, history: History) -> None:
        if (needed := -(-self._episode_limit // self.stride)) <= self.array.shape[1]:
            return
        if needed > MAX_POINTS and self._thins_out:
            self._merge(self._stride_for(needed), history.episodes)
        kept, self.array = self.array, np.zeros((len(self.array), -(-self._episode_limit // self.stride)), POINT)
        self.array[:, : kept.shape[1]] = kept

    def _merge(self, factor: int, episodes: np.ndarray) -> None:
        """Make the points what they would be with a stride `factor` times as long, after each seed's `episodes`."""
        counts = np.clip(episodes[:, None] - self.stride * np.arange(self.array.shape[1]), 0, self.stride)
        firsts = np.arange(0, self.array.shape[1], factor)
        in_use, weights = (np.add.reduceat(each, firsts, axis=1) for each in (counts > 0, counts))
        merged = np.take_along_axis(self.array, firsts + np.maximum(in_use - 1, 0), axis=1)
        for name in ("episode_return", "length", "td_error"):
            merged[name] = np.add.reduceat(self.array[name] * counts, firsts, axis=1) / np.maximum(weights, 1)
        self.array, self.stride = merged, self.stride * factor
