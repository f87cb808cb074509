"""Tile coding (Sutton & Barto, §9.5.4): a value is the sum of one weight from each of several shifted grids."""

from collections.abc import Sequence
from copy import copy
from typing import Self

import numpy as np

from rlcore.deep.policy import ActionValues, Interface
from rlcore.envs.spaces.encoding import States, Vectors

_HASH_BITS = 14  # tiles are hashed to 2¹⁴ weights for each tiling and action, however many there are


def weights_shape(interface: Interface, tilings: int) -> tuple[int, int]:
    """(features, actions). A discrete state is its own single feature, which makes the weights a table."""
    encoder = interface.encoder
    return encoder.input_shape[0] if isinstance(encoder, States) else tilings << _HASH_BITS, interface.actions.size


class TileValues(ActionValues):
    def __init__(self, interface: Interface, n_seeds: int, tilings: int, tiles: int) -> None:
        self.interface, self.n_seeds = interface, n_seeds
        self.weights = np.zeros((n_seeds, *weights_shape(interface, tilings)), np.float32)
        self._density = tiles / interface.encoder.widths if isinstance(interface.encoder, Vectors) else np.zeros(0)
        dimensions = len(self._density)
        # Shifts of 1, 3, 5 … units along the axes keep the tilings from lining up on a diagonal.
        self._shifts = np.outer(np.arange(tilings), 2 * np.arange(dimensions) + 1) % tilings / tilings
        self._multipliers = np.random.default_rng(0).integers(2**62, size=dimensions)
        self._first_features = np.arange(tilings) << _HASH_BITS

    def features(self, encoded: np.ndarray) -> np.ndarray:
        """The active feature of each tiling, shaped (seeds, batch, tilings)."""
        if isinstance(self.interface.encoder, States):
            return encoded[..., None].copy()
        scaled = self.interface.encoder.inputs(encoded)[..., None, :] * self._density
        coordinates = np.floor(scaled + self._shifts).astype(np.int64)
        hashed = (coordinates @ self._multipliers) >> 40
        return self._first_features + (hashed & ((1 << _HASH_BITS) - 1))

    def of_features(self, features: np.ndarray) -> np.ndarray:
        """Each action's value: the sum of its weights on the active features."""
        q = self.weights[np.arange(self.n_seeds)[:, None, None], features].sum(axis=2)
        return q if self.interface.action_mask is None else q + self.interface.action_mask[features[..., 0]]

    def q(self, encoded: np.ndarray) -> np.ndarray:
        return self.of_features(self.features(encoded))

    def frozen(self, positions: Sequence[int]) -> Self:
        clone = copy(self)
        clone.weights, clone.n_seeds = self.weights[list(positions)], len(positions)
        return clone
