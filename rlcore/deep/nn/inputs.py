"""From encoded observations to what a network reads, and the running statistics that may standardise them."""

from dataclasses import dataclass
from math import inf, prod
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from rlcore.core.jit import compiled
from rlcore.envs.spaces.encoding import DrawnStates, Encoder, Pictures, States

STANDARDISED_LIMIT = 5.0  # standard deviations
_SMALLEST_STD = 1e-6  # relative to the rms: anything smaller is rounding error


@dataclass
class Masked:
    """Observations with their action masks. A learner passes them to its policy just as it would the bare tensor."""

    features: Tensor
    action_mask: Tensor  # −inf for an illegal action, else 0

    def __len__(self) -> int:
        return len(self.features)

    def __getitem__(self, rows: Any) -> "Masked":
        return Masked(self.features[rows], self.action_mask[rows])


def features_of(obs: Tensor | Masked) -> Tensor:
    """What a network reads."""
    return obs.features if isinstance(obs, Masked) else obs


class Inputs(nn.Module):
    """A state's index stays an index. Anything else becomes a vector, (encoded − centre) × scale."""

    def __init__(self, encoder: Encoder, settings: Any = None) -> None:
        """If it `standardises`, the training loop keeps `centre` and `scale` at the running mean and 1 / std.

        All the pixels of an image share one mean and std, since a convolution treats them alike.
        """
        super().__init__()
        is_image, self._has_states = isinstance(encoder, Pictures), isinstance(encoder, States)
        switch, shape = ("normalise_images", (1,)) if is_image else ("normalise_observations", encoder.shape)
        self.standardises = standardises = getattr(settings, switch, False) and not self._has_states
        self.clips = standardises and not is_image  # the few pixels of a small object lie far from the mean
        self.size = prod(encoder.shape)
        self.map = torch.tensor(encoder.map) if isinstance(encoder, DrawnStates) else None
        self.centre = torch.zeros(shape) if standardises else torch.tensor(encoder.centre)
        self.scale = torch.ones(shape) if standardises else torch.tensor(encoder.scale)

    def forward(self, rows: Tensor) -> Tensor | Masked:
        """A row of floats for each observation. Any columns after the encoded observation are its action mask."""
        if rows.shape[1] == self.size:
            return self._features(rows)
        encoded, is_legal = rows.split_with_sizes([self.size, rows.shape[1] - self.size], dim=1)
        return Masked(self._features(encoded), torch.where(is_legal > 0, 0.0, -inf))

    def _features(self, encoded: Tensor) -> Tensor:
        device = encoded.device
        if self.map is not None:
            has_agent = torch.arange(self.map.shape[1], device=device) == encoded
            return torch.where(has_agent[:, None], 1.0, self.map.to(device)).flatten(1)
        if self._has_states:
            return encoded[:, 0].long()
        scaled = (encoded - self.centre.to(device) if self.centre.dim() else encoded) * self.scale.to(device)
        return scaled.clamp(-STANDARDISED_LIMIT, STANDARDISED_LIMIT) if self.clips else scaled

    def statistics(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """For the training loop: new totals, and the memory of `centre` and `scale`. All are empty if not used."""
        if not self.standardises:
            return np.zeros((3, 0)), np.zeros(0, np.float32), np.zeros(0, np.float32)
        return np.zeros((3, len(self.centre))), self.centre.numpy(), self.scale.numpy()


@compiled
def add_sample(totals: np.ndarray, sample: np.ndarray) -> None:
    """`totals` are the count, the sum and the sum of squares of each entry. With one column, of all the entries."""
    for at in range(len(sample) if totals.shape[1] else 0):
        column, entry = min(at, totals.shape[1] - 1), np.float64(sample[at])
        totals[0, column] += 1
        totals[1, column] += entry
        totals[2, column] += entry * entry


@compiled
def add_samples(totals: np.ndarray, samples: np.ndarray, count: int, size: int) -> None:
    """The first `size` entries of the first `count` rows."""
    for row in range(count):
        add_sample(totals, samples[row, :size])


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
