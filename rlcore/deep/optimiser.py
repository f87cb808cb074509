"""Adam (Kingma & Ba, 2015), with a rate, a step count and a gradient limit for each seed."""

import math
from collections.abc import Mapping
from typing import Any

import torch
from torch import Tensor

_ADAM: dict[str, Any] = {"beta1": 0.9, "beta2": 0.999, "weight_decay": 0.0, "amsgrad": False, "maximize": False}
_EPSILON = 1e-8


class Adam:
    """It calls the kernel behind `torch.optim.Adam(fused=True)`, whose wrapper takes longer than the work.

    The gradient is a sum over `batch_size` samples. Adam's step does not depend on the gradient's scale, so scaling
    ε and the limit by the batch size gives the step of the mean.
    """

    def __init__(self, parameters: Tensor, gradient: Tensor, batch_size: int, max_norm: float | None) -> None:
        self.mean, self.square = torch.zeros_like(parameters), torch.zeros_like(parameters)
        self.updates = [0] * len(parameters)
        self._gradient, self._count = gradient, parameters.new_zeros(())
        self._epsilon, self._max_norm = _EPSILON * batch_size, (max_norm or math.inf) * batch_size
        self._state = parameters, gradient, self.mean, self.square

    def step(self, rates: Mapping[int, float]) -> list[int]:
        """Update the seeds that have a rate and a finite gradient, and say which those were."""
        norms = torch.linalg.vector_norm(self._gradient, dim=1).tolist()
        updated = [seed for seed in rates if math.isfinite(norms[seed])]
        for seed in updated:
            self.updates[seed] += 1
            if norms[seed] > self._max_norm:
                self._gradient[seed].mul_(self._max_norm / norms[seed])

        in_step = len(updated) == len(norms) and len({(rates[seed], self.updates[seed]) for seed in updated}) == 1
        for seed in updated[:1] if in_step else updated:
            parameters, gradient, mean, square = ([tensor if in_step else tensor[seed]] for tensor in self._state)
            count = [self._count.fill_(self.updates[seed])]
            torch._fused_adam_(
                parameters, gradient, mean, square, [], count, lr=rates[seed], eps=self._epsilon, **_ADAM
            )
        return updated
