"""One worker's returns over a run, in a bounded number of points."""

import numpy as np

from rlcore.core.state_io import StateIO

_MOST_POINTS = 200


class WorkerReturns:
    def __init__(self) -> None:
        self._sums = np.zeros((_MOST_POINTS, 3))  # for each point: its episodes, their steps and their returns
        self._episodes, self._per_point = 0, 1

    def add(self, steps: np.ndarray, returns: np.ndarray) -> None:
        rows = np.column_stack([np.ones(len(steps)), steps, returns])
        while len(rows):
            if self._episodes == _MOST_POINTS * self._per_point:
                halved = self._sums.reshape(-1, 2, 3).sum(axis=1)
                self._sums, self._per_point = np.concatenate([halved, np.zeros_like(halved)]), 2 * self._per_point
            count = min(len(rows), _MOST_POINTS * self._per_point - self._episodes)
            np.add.at(self._sums, (self._episodes + np.arange(count)) // self._per_point, rows[:count])
            self._episodes, rows = self._episodes + count, rows[count:]

    def look(self) -> dict[str, np.ndarray]:
        episodes, steps, totals = self._sums[self._sums[:, 0] > 0].T
        return {"x": steps / episodes, "returns": totals / episodes}

    def declare_state(self, io: StateIO) -> None:
        io.keep("sums", self._sums)
        self._per_point = io.number("episodes_per_point", self._per_point, least=1)
        self._episodes = io.number("episodes", self._episodes, below=_MOST_POINTS * self._per_point + 1)
