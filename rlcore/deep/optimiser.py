"""Adam (Kingma & Ba, 2015), with a rate, a step count and a gradient limit for each seed."""

import math
from collections.abc import Mapping
from typing import Any

import torch
from torch import Tensor

_ADAM: dict[str, Any] = {
    "beta1": 0.9,
    "beta2": 0.999,
    "eps": 1e-8,
    "weight_decay": 0.0,
    "amsgrad": False,
    "maximize": False,
}


class Adam:
    """It calls the kernel behind `torch.optim.Adam(fused=True)`, whose wrapper takes ten times as long as the work."""

    def __init__(self, parameters: Tensor, gradient: Tensor, max_norm: float | None) -> None:
        self._gradient, self._max_norm = gradient, max_norm or math.inf
        self.mean, self.square = torch.zeros_like(parameters), torch.zeros_like(parameters)
        self.updates = [0] * len(parameters)
        steps, divisors = parameters.new_zeros((2, len(parameters)))
        by_seed = zip(parameters, gradient, self.mean, self.square, steps, divisors, strict=True)
        self._rows = list(by_seed)

    def step(self, rates: Mapping[int, float], batch_size: int) -> list[int]:
        """Update the seeds that have a rate, from a gradient summed over a batch. Gives those for which it is finite."""
        norms, updated = torch.linalg.vector_norm(self._gradient, dim=1).tolist(), []
        for seed, rate in rates.items():
            if math.isfinite(norms[seed]):
                parameters, gradient, mean, square, steps, divisor = self._rows[seed]
                self.updates[seed] += 1
                divisor.fill_(max(batch_size, norms[seed] / self._max_norm))  # the mean, shortened to the limit
                steps.fill_(self.updates[seed])
                torch._fused_adam_(
                    [parameters], [gradient], [mean], [square], [], [steps], lr=rate, grad_scale=divisor, **_ADAM
                )
                updated.append(seed)
        return updated
