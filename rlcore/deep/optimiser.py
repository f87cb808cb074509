"""Adam (Kingma & Ba, 2015), with a rate, a step count and a gradient limit for each seed."""

import numpy as np
import torch
from torch import Tensor

from rlcore.deep.networks import rows_of

_BETA_1, _BETA_2, _EPSILON = 0.9, 0.999, 1e-8


class Adam:
    def __init__(self, parameters: Tensor, max_norm: float | None) -> None:
        self.parameters, self.max_norm = parameters, max_norm
        self.mean, self.square = torch.zeros_like(parameters), torch.zeros_like(parameters)
        self.steps = np.zeros(len(parameters), np.int64)

    def step(self, gradient: Tensor, rate: np.ndarray, who: np.ndarray) -> np.ndarray:
        """Update the seeds marked in `who` whose gradients are finite, and say which those were."""
        norm = torch.linalg.vector_norm(gradient, dim=1).numpy(force=True)
        who = who & np.isfinite(norm)
        rows = rows_of(who)
        self.steps += who
        gradient, mean, square = gradient[rows], self.mean[rows], self.square[rows]
        if self.max_norm:
            gradient *= self._column(self.max_norm / np.maximum(norm[rows], self.max_norm))

        mean.lerp_(gradient, 1 - _BETA_1)
        square.lerp_(gradient.square_(), 1 - _BETA_2)
        steps = self.steps[rows]
        unbiased_rate = rate[rows] * np.sqrt(1 - _BETA_2**steps) / (1 - _BETA_1**steps)
        direction = mean / square.sqrt().add_(_EPSILON)
        moved = self.parameters[rows].addcmul_(direction, self._column(-unbiased_rate))
        if not isinstance(rows, slice):  # these were copies
            self.parameters[rows], self.mean[rows], self.square[rows] = moved, mean, square
        return who

    def _column(self, values: np.ndarray) -> Tensor:
        return torch.from_numpy(values.astype(np.float32)[:, None]).to(self.parameters.device)
