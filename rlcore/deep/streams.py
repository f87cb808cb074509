"""Random numbers for several seeds at once. Each draws from its own stream, and only when it takes part."""

from enum import IntEnum

import numpy as np


class Purpose(IntEnum):
    WEIGHTS = 1
    EXPLORATION = 2
    REPLAY = 3
    NOISE = 4


class Streams:
    def __init__(self, seeds: tuple[int, ...], purpose: Purpose) -> None:
        self.generators = [np.random.default_rng([seed, purpose]) for seed in seeds]

    def uniform(self, count: int, who: np.ndarray) -> np.ndarray:
        """Shaped (seeds, count). The rows of the seeds that are not marked in `who` are 0."""
        draws = np.zeros((len(who), count))
        for index in who.nonzero()[0].tolist():
            self.generators[index].random(out=draws[index])
        return draws

    def normal(self, count: int, who: np.ndarray) -> np.ndarray:
        draws = np.zeros((len(who), count), np.float32)
        for index in who.nonzero()[0].tolist():
            self.generators[index].standard_normal(dtype=np.float32, out=draws[index])
        return draws
