"""Mapping observations and actions to the indices 0 … n − 1 that tabular methods need."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from math import prod
from typing import Any, NamedTuple

import numpy as np
from gymnasium import Space, spaces

_MAX_BOX_VALUES = 10_000_000  # an integer Box with more values, such as an image, is treated as continuous


@dataclass(frozen=True)
class Numbering:
    size: int
    encode: Callable[[Any], int]
    decode: Callable[[int], Any]


class Axis(NamedTuple):
    """Equal bins over one continuous quantity. Values beyond the ends join the outer bins."""

    name: str
    low: float
    high: float
    bins: int


def discretise(axes: Sequence[Axis]) -> Numbering:
    """Index the cells of a grid over a continuous space. Decoding gives a cell's centre."""
    scales = [(axis.low, axis.bins / (axis.high - axis.low), axis.bins) for axis in axes]

    def encode(values: Any) -> int:
        number = 0
        for value, (low, scale, bins) in zip(np.asarray(values).tolist(), scales, strict=True):
            number = number * bins + min(max(int((value - low) * scale), 0), bins - 1)
        return number

    def decode(number: int) -> np.ndarray:
        box = np.unravel_index(number, [axis.bins for axis in axes])
        return np.array([low + (at + 0.5) / scale for at, (low, scale, _) in zip(box, scales, strict=True)])

    return Numbering(prod(axis.bins for axis in axes), encode, decode)


def number_space(space: Space[Any]) -> Numbering | None:
    """Number a discrete space, however it is nested. None if any part of it is not discrete."""
    if isinstance(space, spaces.Discrete):
        return _number_range(int(space.start), int(space.n))
    if isinstance(space, spaces.Box) and space.low.dtype.kind in "biu":
        counts = space.high.astype(float) - space.low + 1
        if np.log(counts).sum() > np.log(_MAX_BOX_VALUES):
            return None
        return _number_array(space.low, counts)
    if isinstance(space, spaces.MultiBinary):
        space = spaces.MultiDiscrete(np.full(space.shape, 2), dtype=np.int8)
    if isinstance(space, spaces.MultiDiscrete):
        return _number_array(space.start, space.nvec)
    if isinstance(space, spaces.Tuple):
        return _combine([number_space(part) for part in space], tuple, tuple)
    if isinstance(space, spaces.Dict):
        keys = list(space)

        def values(mapping: Mapping[str, Any]) -> list[Any]:
            return [mapping[key] for key in keys]

        parts = [number_space(space[key]) for key in keys]
        return _combine(parts, values, lambda parts: dict(zip(keys, parts, strict=True)))
    return None


def _number_array(starts: np.ndarray, counts: np.ndarray) -> Numbering | None:
    ranges = [_number_range(int(start), int(n)) for start, n in zip(starts.flat, counts.flat, strict=True)]
    return _combine(ranges, np.ravel, lambda parts: np.array(parts, starts.dtype).reshape(starts.shape))


def _number_range(start: int, size: int) -> Numbering:
    def encode(value: Any) -> int:
        # Compiled code does not check its indices, so this must.
        number = int(value) - start
        if not 0 <= number < size or number + start != value:
            raise ValueError(f"{value} is outside its space, the whole numbers from {start} to {start + size - 1}.")
        return number

    return Numbering(size, encode, lambda number: number + start)


def _combine(
    maybe_parts: Sequence[Numbering | None], split: Callable[[Any], Any], join: Callable[[list[Any]], Any]
) -> Numbering | None:
    parts = [part for part in maybe_parts if part]
    if len(parts) < len(maybe_parts):
        return None
    sizes = [part.size for part in parts]

    def encode(value: Any) -> int:
        number = 0
        for part, piece in zip(parts, split(value), strict=True):
            number = number * part.size + part.encode(piece)
        return number

    def decode(number: int) -> Any:
        return join([part.decode(int(at)) for part, at in zip(parts, np.unravel_index(number, sizes), strict=True)])

    return Numbering(prod(sizes), encode, decode)
