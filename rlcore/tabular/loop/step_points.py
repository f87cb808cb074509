"""A table learner's curves against steps, so that it can be set beside learners that count in steps."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from rlcore.core.history import History
from rlcore.tabular.loop.records import MAX_POINTS, POINT

_POINTS_PER_BUDGET = 100


class StepPoints:
    def __init__(self, n_seeds: int, steps: int) -> None:
        self.stride = -(-steps // _POINTS_PER_BUDGET)
        self.points = np.zeros((n_seeds, 0), POINT)
        self._totals = np.zeros((3, n_seeds))

    def fit(self, steps: int) -> None:
        """To a budget that has grown."""
        if steps // self.stride > MAX_POINTS:
            self.stride = -(-steps // _POINTS_PER_BUDGET)

    def add(self, step: int, history: History, agents: Iterable[Any], rollouts: int) -> np.ndarray:
        """Add a point for every seed, and give it back for the learner to complete."""
        played = [agent.play(rollouts, history.longest(seed)) for seed, agent in enumerate(agents)]
        return self.add_played(step, history, np.array(played))

    def add_played(self, step: int, history: History, played: np.ndarray) -> np.ndarray:
        """Likewise, from greedy episodes' returns, lengths and arrivals, shaped (seeds, 3, episodes)."""
        point = self.points[:, -1].copy() if self.points.size else np.full(len(played), np.nan, POINT)
        totals = np.array([history.rows[name].sum(axis=1) for name in ("episodes", "steps", "reward")])
        (episodes, steps, reward), self._totals = totals - self._totals, totals
        # A seed that is still in the same episode keeps its last figures.
        np.divide(reward, episodes, out=point["episode_return"], where=episodes > 0)
        np.divide(steps, episodes, out=point["length"], where=episodes > 0)
        point["greedy_return"], _, point["arrived"] = played.mean(axis=2).T
        point["x"] = step
        self.points = np.concatenate([self.points, point[:, None]], axis=1)
        return self.points[:, -1]
