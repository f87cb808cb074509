"""Running mean and standard deviation, to normalise observations and scale returns."""

from collections.abc import Sequence
from typing import Self

import numpy as np

from rlcore.core.state_io import StateIO

_SMALLEST_STD = 1e-6  # relative to the rms: anything smaller is rounding error


class Moments:
    """Of each seed's own samples. `mean`, `std` and `rms` (root mean square) are shaped (seeds, 1, width)."""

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
        """Derive the statistics from `totals`. A std or rms of 0 becomes 1, so that dividing by it changes nothing."""
        means = self.totals / np.maximum(self.totals[:, :1], 1)
        mean, square = means[:, 1:2], means[:, 2:]
        variance = square - mean**2
        self.mean = mean.astype(np.float32)
        self.std = np.sqrt(np.where(variance > _SMALLEST_STD**2 * square, variance, 1), dtype=np.float32)
        self.rms = np.sqrt(np.where(square > 0, square, 1))

    def declare_state(self, io: StateIO, name: str) -> None:
        io.keep(name, self.totals)
        self.refresh()


def totals_of(samples: np.ndarray, valid: np.ndarray) -> np.ndarray:
    """For `Moments.add`, from samples shaped (seeds, batch, width). Only the `valid` ones count."""
    powers = np.ones((len(samples), 3, *samples.shape[1:]))
    powers[:, 1] = samples
    np.square(powers[:, 1], out=powers[:, 2])
    return (valid[:, None, None].astype(float) @ powers)[:, :, 0]
