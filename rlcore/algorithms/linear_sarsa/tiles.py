"""Tile coding (Sutton & Barto, §9.5.4): a value is the sum of one weight from each of several shifted grids."""

import math

import numpy as np
import torch
from torch import Tensor

from rlcore.algorithms.linear_sarsa.spec import LinearSarsa
from rlcore.deep.binding import DONE
from rlcore.deep.interface import Interface
from rlcore.deep.nn.inputs import features_of
from rlcore.deep.nn.primitives import FLOAT_ROWS, FLOATS, STREAM, compute, kernel
from rlcore.deep.policy import ActionValues
from rlcore.envs.spaces.encoding import States, Vectors

HASH_BITS, HASH_SHIFT = 14, 40  # tiles are hashed to 2¹⁴ weights for each tiling and action, however many there are
_STANDARDISED_WIDTH = 6.0  # the standard deviations that `tiles` tiles cover


def weights_shape(interface: Interface, tilings: int) -> tuple[int, int]:
    """(features, actions). A discrete state is its own single feature, which makes the weights a table."""
    encoder = interface.encoder
    return encoder.input_shape[0] if isinstance(encoder, States) else tilings << HASH_BITS, interface.actions.size


class TileValues(ActionValues):
    def __init__(self, interface: Interface, settings: LinearSarsa) -> None:
        super().__init__(interface, settings, torch.device("cpu"))
        tilings, tiles = settings.tilings, settings.tiles
        self.weights = torch.from_numpy(np.zeros(weights_shape(interface, tilings), np.float32))
        widths = interface.encoder.widths if isinstance(interface.encoder, Vectors) else np.zeros(0)
        if self.inputs.standardises:
            widths = np.full_like(widths, _STANDARDISED_WIDTH)
        self.density = torch.tensor(tiles / widths, dtype=torch.float32)
        # Shifts of 1, 3, 5 … units along the axes keep the tilings from lining up on a diagonal.
        shifts = np.outer(np.arange(tilings), 2 * np.arange(len(widths)) + 1) % tilings / tilings
        self.shifts = torch.tensor(shifts, dtype=torch.float32)
        multipliers = np.random.default_rng(0).integers(2**62, size=len(widths))
        self.multipliers = torch.from_numpy(multipliers)

    def features(self, obs: Tensor) -> Tensor:
        """The active feature of each tiling, shaped (batch, tilings)."""
        obs = features_of(obs)
        if isinstance(self.interface.encoder, States):
            return obs[:, None]
        shape = len(obs), len(self.shifts)
        return compute(_hash_tiles, shape, obs, self.density, self.shifts, self.multipliers).long()

    def q_values(self, obs: Tensor) -> Tensor:
        """Each action's value: the sum of its weights on the active features."""
        return self.legal(self.weights[self.features(obs)].sum(1), obs)


@kernel(FLOAT_ROWS, FLOAT_ROWS, FLOATS, FLOAT_ROWS, STREAM)
def _hash_tiles(
    _: int, features: np.ndarray, obs: np.ndarray, density: np.ndarray, shifts: np.ndarray, multipliers: np.ndarray
) -> int:
    for row in range(len(obs)):
        for tiling in range(len(shifts)):
            hashed = 0
            for axis in range(len(density)):
                coordinate = math.floor(np.float64(obs[row, axis]) * density[axis] + shifts[tiling, axis])
                hashed += coordinate * np.int64(multipliers[axis])
            features[row, tiling] = (tiling << HASH_BITS) + ((hashed >> HASH_SHIFT) & ((1 << HASH_BITS) - 1))
    return DONE
