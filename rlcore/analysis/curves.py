"""Learning curves over seeds, with their uncertainty."""

from typing import Any

import numpy as np
from scipy.special import bdtr, stdtrit


def mean_band(samples: np.ndarray, level: float = 0.95) -> np.ndarray:
    """The mean over the first axis and its Student interval, as rows: middle, low, high. NaNs are left out."""
    known = ~np.isnan(samples)
    n = known.sum(axis=0)
    with np.errstate(invalid="ignore", divide="ignore", over="ignore"):
        mean = samples.sum(axis=0, where=known) / n
        variance = np.square(samples - mean).sum(axis=0, where=known) / (n - 1)
        counts, which = np.unique(n, return_inverse=True)  # there are few, and each quantile is slow to find
        margin = np.where(n > 1, stdtrit(counts - 1, (1 + level) / 2)[which] * np.sqrt(variance / n), 0.0)
        return np.stack([mean, mean - margin, mean + margin])


def median_band(samples: np.ndarray) -> np.ndarray:
    """The median over the first axis and its 95 % interval from order statistics, as rows: middle, low, high.

    Fewer than six samples give no such interval: its ends are then NaN, unless all are equal.
    """
    n, ordered = len(samples), np.sort(samples, axis=0)
    median = (ordered[(n - 1) // 2] + ordered[n // 2]) / 2
    outside = int((bdtr(np.arange(n), n, 0.5) <= 0.025).sum()) - 1  # samples beyond each end
    if outside < 0:
        end = np.where(ordered[0] == ordered[-1], median, np.nan)
        return np.stack([median, end, end])
    return np.stack([median, ordered[outside], ordered[n - 1 - outside]])


class Curves:
    """One arm's curves. Each update works only on the points that are new."""

    def __init__(self, greedy_median: bool) -> None:
        # Without chance a greedy agent arrives or loops until it is cut off, and a mean would be mostly the cut-off.
        self.greedy_median = greedy_median
        self.bands: dict[str, np.ndarray] = {}
        self.recent: dict[str, Any] = {}
        self._all = np.zeros((3, 0, 0))  # the bands, along its middle axis
        self._reached = (0, 0.0)

    def update(self, points: np.ndarray) -> None:
        """Take in a learner's points. Arrays are replaced, never edited, so that snapshots can share them."""
        n_points = points.shape[1]
        if n_points == 0 or self._reached == (n_points, points["x"][0, -1]):
            return
        kept = max(min(self._reached[0], n_points) - 1, 0)  # the last point grows when a budget is extended
        if kept and self.bands["x"][0, kept - 1] != points["x"][0, kept - 1]:  # and all merge when it grows greatly
            kept = 0
        self._reached = n_points, points["x"][0, -1]
        names, new = points.dtype.names or (), points[:, kept:]
        added = mean_band(np.stack([new[name] for name in names], axis=1))
        if self.greedy_median and "greedy_return" in names:
            added[:, names.index("greedy_return")] = np.quantile(new["greedy_return"], [0.5, 0.25, 0.75], axis=0)
        self._all = np.concatenate([self._all[..., :kept], added], axis=-1) if kept else added
        self.bands = {name: self._all[:, at] for at, name in enumerate(names)}
        self.recent = {name: _latest(self.bands[name]) for name in self.bands if name != "x"}
        # Where chance plays a part, one point is too noisy for a headline.
        last_tenth = points[:, -max(n_points // 10, 1) :]
        for name in ("episode_return",) if self.greedy_median else ("episode_return", "greedy_return"):
            if name in self.bands and (measured := np.isfinite(last_tenth[name]).all(axis=0)).any():
                self.recent[name] = mean_band(last_tenth[name][:, measured].mean(axis=1)).tolist()


def _latest(band: np.ndarray) -> list[float] | None:
    measured = np.flatnonzero(np.isfinite(band[0]))
    return band[:, measured[-1]].tolist() if len(measured) else None
