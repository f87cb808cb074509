"""Learning curves over seeds, with their uncertainty."""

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
        self.greedy_median = greedy_median
        self.bands: dict[str, np.ndarray] = {}
        self.seeds: dict[str, int] = {}  # that each curve's latest point has, where those are not all
        self._all = np.zeros((4, 0, 0))  # the bands and their counts of seeds, along its middle axis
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
        samples = np.stack([new[name] for name in names], axis=1)
        added = np.concatenate([mean_band(samples), [(~np.isnan(samples)).sum(axis=0)]])
        if self.greedy_median and "greedy_return" in names:
            band = median_band(new["greedy_return"])
            added[:3, names.index("greedy_return")] = np.where(np.isnan(band), band[0], band)
        self._all = np.concatenate([self._all[..., :kept], added], axis=-1) if kept else added
        counts = self._all[3]
        bands = np.where(drawn_points(counts), self._all[:3], np.nan)
        self.bands = {name: bands[:, at] for at, name in enumerate(names)}
        self.seeds = {name: int(n) for name, n in zip(names, counts[:, -1], strict=True) if 0 < n < len(points)}


def drawn_points(counts: np.ndarray) -> np.ndarray:
    """Which points have enough seeds, along the last axis. The first few to finish an episode are the quickest."""
    return 2 * counts >= counts.max(axis=-1, keepdims=True)
