"""From an environment's observations to the arrays that a replay buffer stores and a network reads.

Encoding has two stages, so that the buffer can hold the compact one: an index for a state, bytes for an image.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from math import prod
from typing import Any

import numpy as np
from gymnasium import spaces

from rlcore.core.grid import CLIFF, GOAL, OPEN, START, TRAP, WALL
from rlcore.envs.environment import Environment
from rlcore.envs.spaces.bounds import WIDEST_BOUND, Bounds, is_continuous
from rlcore.envs.spaces.casting import cast_exactly
from rlcore.envs.spaces.numbering import Numbering, number_space
from rlcore.envs.spaces.observations import flattened

MAX_ACTIONS = 1000
_SMALLEST_PICTURE = 5  # pixels on a side
_COLOURS = {
    OPEN: (0, 0, 0),
    START: (0, 0, 0),
    WALL: (0, 0, 0.3),
    GOAL: (0, 0.3, 0),
    TRAP: (0.3, 0, 0),
    CLIFF: (0.3, 0.15, 0),
}


class Encoder(ABC):
    shape: tuple[int, ...]  # of one encoded observation
    dtype: type
    input_shape: tuple[int, ...]  # (features,), or (channels, height, width)
    centre, scale = np.zeros((), np.float32), np.ones((), np.float32)  # a network reads (encoded − centre) × scale
    stack = 1  # above 1, an observation's first axis is its latest frames

    @abstractmethod
    def encode(self, observation: Any) -> np.ndarray:
        """A copy, since an environment may reuse its array."""

    def encode_many(self, observations: Iterable[Any]) -> np.ndarray:
        return np.array([self.encode(observation) for observation in observations], self.dtype)


class States(Encoder):
    """Discrete states. A network reads the index as a one-hot vector."""

    shape, dtype = (), np.int64

    def __init__(self, numbering: Numbering) -> None:
        self.numbering, self.input_shape = numbering, (numbering.size,)

    def encode(self, observation: Any) -> np.ndarray:
        return np.array(self.numbering.encode(observation), self.dtype)


class DrawnStates(States):
    """A grid's states as images of its map, one pixel per cell, with the agent in white."""

    def __init__(self, numbering: Numbering, rows: tuple[str, ...]) -> None:
        super().__init__(numbering)
        self.map = np.array([_COLOURS[letter] for letter in "".join(rows)], np.float32).T.copy()  # (3, cells)
        self.input_shape = (3, len(rows), len(rows[0]))


class Vectors(Encoder):
    """Any space flattened to a vector. A network reads each bounded quantity scaled to −2 … 2."""

    def __init__(self, environment: Environment) -> None:
        self._space = environment.observation_space
        if (as_vector := flattened(self._space)) is None:
            raise ValueError(
                f"The observations of {environment.name} have no fixed size: {self._space}. "
                "Pass a function that wraps it in gymnasium.wrappers.TransformObservation."
            )
        flat, self._flatten = as_vector
        self.shape = self.input_shape = flat.shape
        low, high = np.array([each[1:] for each in environment.quantities] or np.c_[flat.low, flat.high], float).T
        flags = (low == 0) & (high == 1)  # these, and one-hot entries, are best left as they are
        scaled = (np.maximum(-low, high) < WIDEST_BOUND) & (low < high) & ~flags
        low, high = np.where(scaled, low, -2), np.where(scaled, high, 2)
        self.centre, self.scale = ((low + high) / 2).astype(np.float32), (4 / (high - low)).astype(np.float32)
        self.dtype = np.uint8 if flags.all() and flat.low.dtype.kind != "f" else np.float32
        self.widths = np.where(flags, 1.0, 4.0)  # of the inputs' ranges

    def encode(self, observation: Any) -> np.ndarray:
        convert = np.array if self.dtype is np.float32 else cast_exactly
        return _shaped(convert(self._flatten(observation), self.dtype).ravel(), self.shape)

    def encode_many(self, observations: Iterable[Any]) -> np.ndarray:
        if isinstance(observations, np.ndarray) and isinstance(self._space, spaces.Box):
            rows: np.ndarray = cast_exactly(observations, self.dtype).reshape(len(observations), -1)
            return _shaped(rows, (len(rows), *self.shape))
        return super().encode_many(observations)


class Pictures(Encoder):
    """Images as bytes, channels first. A network reads them scaled to 0 … 1."""

    dtype = np.uint8

    def __init__(self, space: spaces.Box, stack: int) -> None:
        self._given_shape, self.scale = space.shape, np.array(1 / max(space.high.max(), 1), np.float32)
        self.shape = self.input_shape = channels_first(space.low).shape
        self.stack = stack if stack == space.shape[0] == self.shape[0] else 1

    def encode(self, observation: Any) -> np.ndarray:
        return channels_first(_shaped(cast_exactly(observation, self.dtype), self._given_shape))


def shows_pictures(space: spaces.Space[Any]) -> bool:
    if not isinstance(space, spaces.Box) or space.dtype != np.uint8 or len(space.shape) not in (2, 3):
        return False
    return min(channels_first(space.low).shape[1:]) >= _SMALLEST_PICTURE


def encoder_for(environment: Environment, pixels: bool = False) -> Encoder:
    space = environment.observation_space
    if isinstance(space, spaces.Box) and shows_pictures(space):
        return Pictures(space, environment.frame_stack)
    if pixels and not environment.rows:
        raise ValueError(
            f"pixels=True draws a grid world's map, and {environment.name} has none. Leave it off, or pass a function "
            "that wraps the environment in gymnasium.wrappers.AddRenderObservation."
        )
    if isinstance(space, spaces.Discrete) and (numbering := number_space(space)):
        return DrawnStates(numbering, environment.rows) if pixels else States(numbering)
    return Vectors(environment)


def number_actions(environment: Environment, bins: int | None) -> Numbering:
    """The environment's actions as 0 … n − 1. Continuous ones are discretised into `bins` levels, bounds included."""
    space, numbering = environment.action_space, number_space(environment.action_space)
    if numbering is None and bins and isinstance(space, spaces.Box) and Bounds(space).bounded.all():
        numbering = _levels(space, bins)
    if numbering is None:
        raise ValueError(
            f"Action values need discrete actions, but {environment.name} has {space}. "
            "If they have bounds, action_bins=5 cuts each into five levels."
        )
    if numbering.size > MAX_ACTIONS:
        raise ValueError(
            f"{environment.name} would have {numbering.size:,} actions; the limit is {MAX_ACTIONS:,}. "
            "Lower action_bins, or wrap it so that it has fewer."
        )
    return numbering


def policy_actions(environment: Environment) -> Numbering | Bounds:
    """The environment's actions as an actor gives them."""
    space = environment.action_space
    if is_continuous(space):
        return Bounds(space)
    if number_space(space) is None:
        raise ValueError(
            f"A policy's actions must be all discrete or all continuous, but {environment.name} has {space}. "
            "Pass a function that wraps it in gymnasium.wrappers.TransformAction."
        )
    return number_actions(environment, None)


def _levels(space: spaces.Box, bins: int) -> Numbering:
    sizes, width = (bins,) * prod(space.shape), (space.high.astype(float) - space.low) / (bins - 1)

    def encode(action: Any) -> int:
        return int(np.ravel_multi_index(np.rint((action - space.low) / width).astype(int).ravel(), sizes))

    decoded: dict[int, np.ndarray] = {}

    def decode(number: int) -> np.ndarray:
        if number not in decoded:
            levels = np.reshape(np.unravel_index(number, sizes), space.shape)
            decoded[number] = (space.low + width * levels).astype(space.dtype)
        return decoded[number].copy()

    return Numbering(prod(sizes), encode, decode)


def channels_first(picture: np.ndarray) -> np.ndarray:
    if picture.ndim == 2:
        return picture[None]
    return picture.transpose(2, 0, 1) if picture.shape[2] < picture.shape[0] else picture


def _shaped(values: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    if values.shape != shape:
        raise ValueError(f"An observation is shaped {values.shape}, but its space calls for {shape}.")
    return values
