"""Running statistics, which bring observations and returns to a size that suits a network."""

from collections.abc import Sequence
from typing import Self

import numpy as np

_SMALLEST_SPREAD = 1e-6  # as a share of the mean: less is rounding


class Moments:
    """Of each seed's own samples. `mean`, `spread` and `size` (the root mean square) are shaped (seeds, 1, width)."""

    def __init__(self, totals: np.ndarray) -> None:
        self.totals = totals  # (seeds, 3, width): the count, the sum and the sum of squares
        self.refresh()

    @classmethod
    def empty(cls, n_seeds: int, width: int) -> Self:
        return cls(np.zeros((n_seeds, 3, width)))

    def add(self, seeds: Sequence[int], totals: np.ndarray) -> None:
        self.totals[seeds] += totals
        self.refresh()

    def refresh(self) -> None:
        """Derive the statistics from `totals`. What has not varied, or was always 0, is left at its own scale."""
        means = self.totals / np.maximum(self.totals[:, :1], 1)
        mean, square = means[:, 1:2], means[:, 2:]
        variance = square - mean**2
        self.mean = mean.astype(np.float32)
        self.spread = np.sqrt(np.where(variance > _SMALLEST_SPREAD**2 * square, variance, 1), dtype=np.float32)
        self.size = np.sqrt(np.where(square > 0, square, 1))


def totals_of(samples: np.ndarray, real: np.ndarray) -> np.ndarray:
    """For `Moments.add`, from samples shaped (seeds, batch, width), of which those marked in `real` count."""
    powers = np.ones((len(samples), 3, *samples.shape[1:]))
    powers[:, 1] = samples
    np.square(powers[:, 1], out=powers[:, 2])
    return (real[:, None, None].astype(float) @ powers)[:, :, 0]
