"""The points of a learner's curves: a record for each seed at each x."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from typing import Any

import numpy as np

from rlcore.core.history import History
from rlcore.core.state_io import StateIO


class CurvePoints(ABC):
    def __init__(self, n_seeds: int, dtype: np.dtype[Any], stride: int) -> None:
        self.array = np.zeros((n_seeds, 0), dtype)  # (seeds, points)
        self.stride = stride  # the episodes or steps from one point to the next

    @abstractmethod
    def declare_state(self, io: StateIO) -> None: ...

    @abstractmethod
    def fill_from(self, history: History, clock: int) -> None:
        """Rebuild the points up to this step. A history gives return and length only: other curves start here."""

    def _append(self, x: int, repeated: Iterable[str]) -> np.ndarray:
        """Add a point for each seed, to be filled in. The `repeated` fields start from their previous values."""
        point = np.full(len(self.array), np.nan, self.array.dtype)
        for name in repeated if self.array.size else ():
            point[name] = self.array[name][:, -1]
        point["x"] = x
        whole = f"V{point.itemsize}"  # NumPy would copy records one field at a time
        self.array = np.concatenate([self.array.view(whole), point[:, None].view(whole)], axis=1).view(point.dtype)
        return self.array[:, -1]

    def _between(self, edges: np.ndarray, history: History, unit: str) -> np.ndarray:
        """A point between each pair of edges. A seed that finished no episode there repeats its previous values."""
        totals = history.totals_at(edges, unit)
        points = np.full((len(self.array), len(edges) - 1), np.nan, self.array.dtype)
        episodes, steps, reward = np.diff(totals)
        latest = np.maximum.accumulate(np.where(episodes > 0, np.arange(episodes.shape[1]), 0), axis=1)
        for name, total in {"episode_return": reward, "length": steps}.items():
            points[name] = np.take_along_axis(total / np.where(episodes > 0, episodes, np.nan), latest, axis=1)
        points["x"] = edges[1:]
        if "episode" in (points.dtype.names or ()):
            points["episode"] = totals[0, :, 1:]
        return points
