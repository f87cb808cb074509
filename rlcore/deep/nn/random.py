"""A seed's random numbers. They are the same in eager torch and in the native engine, on any device."""

import math
from collections.abc import Sequence
from enum import IntEnum

import numpy as np
import torch
from torch import Tensor, nn

from rlcore.core.streams import random_bits, uniform
from rlcore.deep.binding import DONE
from rlcore.deep.nn.primitives import FLOATS, STREAM, compute, kernel


class Purpose(IntEnum):
    """Each use has its own stream, so that changing one (the batch size, say) leaves the others' draws alone."""

    WEIGHTS = 1
    REPLAY = 2
    NOISE = 3
    ACTIONS = 4
    CRITIC_WEIGHTS = 5
    SHUFFLING = 6
    MEASURING = 7
    AGENT = 8


def generator(seed: int, purpose: Purpose) -> np.random.Generator:
    return np.random.default_rng([seed, purpose])


def new_stream(seed: int, purpose: Purpose) -> np.ndarray:
    return np.random.SeedSequence([seed, purpose]).generate_state(1, np.uint64)


class Random(nn.Module):
    def __init__(self, seed: int, purpose: Purpose, device: torch.device | None = None) -> None:
        super().__init__()
        self.purpose, self._device = purpose, device
        self.stream = torch.from_numpy(new_stream(seed, purpose).view(np.int64))  # torch cannot unpickle unsigned ones

    def uniform(self, shape: Sequence[int]) -> Tensor:
        """Between 0 and 1, and never either."""
        return compute(_uniform, [math.prod(shape)], self.stream).view(shape).to(self._device)

    def normal(self, shape: Sequence[int]) -> Tensor:
        """By the inverse of the normal distribution function."""
        return math.sqrt(2) * torch.erfinv(2 * self.uniform(shape) - 1)

    def permutation(self, count: int) -> Tensor:
        return compute(_permutation, [count], self.stream).long().to(self._device)


@kernel(FLOATS, STREAM)
def _uniform(_: int, result: np.ndarray, stream: np.ndarray) -> int:
    for at in range(len(result)):
        bits = np.int32(random_bits(stream, 0) >> np.uint64(41))  # 23 of them
        result[at] = (np.float32(bits) + np.float32(0.5)) * np.float32(2**-23)
    return DONE


@kernel(FLOATS, STREAM)
def _permutation(_: int, result: np.ndarray, stream: np.ndarray) -> int:
    """The Fisher–Yates shuffle."""
    for at in range(len(result)):
        other = int(uniform(stream, 0) * (at + 1))
        result[at] = result[other]
        result[other] = at
    return DONE
