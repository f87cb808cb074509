"""From encoded observations to what a network reads, and the running statistics that may standardise them."""

import numpy as np
import torch
from torch import Tensor, nn

from rlcore.core.jit import compiled
from rlcore.envs.spaces.encoding import DrawnStates, Encoder, States

STANDARDISED_LIMIT = 5.0  # standard deviations
_SMALLEST_STD = 1e-6  # relative to the rms: anything smaller is rounding error


class Inputs(nn.Module):
    """A state's index stays an index. Anything else becomes a vector, (encoded − centre) × scale."""

    def __init__(self, encoder: Encoder, standardises: bool = False) -> None:
        """If it `standardises`, the training loop keeps `centre` and `scale` at the running mean and 1 / std."""
        super().__init__()
        self.standardises, self._has_states = standardises, isinstance(encoder, States)
        self.map = torch.tensor(encoder.map) if isinstance(encoder, DrawnStates) else None
        self.centre = torch.zeros(encoder.shape) if standardises else torch.tensor(encoder.centre)
        self.scale = torch.ones(encoder.shape) if standardises else torch.tensor(encoder.scale)

    def forward(self, encoded: Tensor) -> Tensor:
        """`encoded` has a row of floats for each observation."""
        device = encoded.device
        if self.map is not None:
            has_agent = torch.arange(self.map.shape[1], device=device) == encoded
            return torch.where(has_agent[:, None], 1.0, self.map.to(device)).flatten(1)
        if self._has_states:
            return encoded[:, 0].long()
        scaled = (encoded - self.centre.to(device) if self.centre.dim() else encoded) * self.scale.to(device)
        return scaled.clamp(-STANDARDISED_LIMIT, STANDARDISED_LIMIT) if self.standardises else scaled


@compiled
def add_samples(totals: np.ndarray, samples: np.ndarray, count: int) -> None:
    """`totals` are the count, the sum and the sum of squares of each column. Add the first `count` rows."""
    for row in range(count):
        for column in range(totals.shape[1]):
            sample = np.float64(samples[row, column])
            totals[0, column] += 1
            totals[1, column] += sample
            totals[2, column] += sample * sample


@compiled
def standardise_by(totals: np.ndarray, centre: np.ndarray, scale: np.ndarray) -> None:
    """A quantity that has not varied is left at its own scale."""
    for column in range(totals.shape[1]):
        count = max(totals[0, column], 1.0)
        mean, square = totals[1, column] / count, totals[2, column] / count
        variance = square - mean * mean
        centre[column], scale[column] = mean, 1 / np.sqrt(variance) if variance > _SMALLEST_STD**2 * square else 1.0


@compiled
def root_mean_square(totals: np.ndarray) -> float:
    """Of the first column. It is 1 while all samples are 0, so that dividing by it changes nothing."""
    return np.sqrt(totals[2, 0] / totals[0, 0]) if totals[2, 0] > 0 else 1.0
