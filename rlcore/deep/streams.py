"""A random number generator for each seed. It advances only when its seed takes part, so seeds stay independent."""

from collections.abc import Iterable
from enum import IntEnum
from typing import Any

import numpy as np

from rlcore.core.state_io import StateIO


class Purpose(IntEnum):
    """Each use has its own stream, so that changing one (the batch size, say) leaves the others' draws alone."""

    WEIGHTS = 1
    REPLAY = 2
    NOISE = 3
    ACTIONS = 4
    CRITIC_WEIGHTS = 5
    SHUFFLING = 6


class Streams:
    def __init__(self, seeds: tuple[int, ...], purpose: Purpose) -> None:
        self.generators = [np.random.default_rng([seed, purpose]) for seed in seeds]

    def uniform(self, count: int, seeds: Iterable[int]) -> np.ndarray:
        """Shaped (all seeds, count). The rows of seeds that are not in `seeds` are 0."""
        draws = np.zeros((len(self.generators), count))
        for seed in seeds:
            self.generators[seed].random(out=draws[seed])
        return draws

    def normal(self, count: int, seeds: Iterable[int]) -> np.ndarray:
        draws = np.zeros((len(self.generators), count), np.float32)
        for seed in seeds:
            self.generators[seed].standard_normal(dtype=np.float32, out=draws[seed])
        return draws

    def declare_state(self, io: StateIO, name: str) -> None:
        """PCG64's 128-bit state in two halves, and its buffered 32 bits. Its increment follows from the seed."""
        states: list[Any] = [generator.bit_generator.state for generator in self.generators]
        rows = [[*divmod(each["state"]["state"], 2**64), each["has_uint32"], each["uinteger"]] for each in states]
        stored = io.value(f"random/{name}", np.array(rows, np.uint64)).tolist()
        for generator, state, (high, low, has_spare, spare) in zip(self.generators, states, stored, strict=True):
            io.require(has_spare < 2 and spare < 2**32, f"random/{name} is out of range")
            state["state"]["state"] = high << 64 | low
            generator.bit_generator.state = state | {"has_uint32": has_spare, "uinteger": spare}
