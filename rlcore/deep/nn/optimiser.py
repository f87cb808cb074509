"""Optimisers with a rate, a step count and a gradient limit for each seed."""

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any

import numpy as np
import torch
from torch import Tensor

from rlcore.deep.nn.hardware import tensor_maker

_ADAM: dict[str, Any] = {"beta1": 0.9, "beta2": 0.999, "weight_decay": 0.0, "amsgrad": False, "maximize": False}
_EPSILON = 1e-8


class Optimiser(ABC):
    """The gradient is a sum over `batch_size` samples, and the step is that of their mean."""

    def __init__(self, parameters: Tensor, gradient: Tensor, batch_size: int, max_norm: float | None) -> None:
        self.updates = [0] * len(parameters)
        self._parameters, self._gradient, self._batch_size = parameters, gradient, batch_size
        self._max_norm = (max_norm or math.inf) * batch_size
        self._tensor = tensor_maker(parameters.device)

    def step(self, rates: Mapping[int, float]) -> list[int]:
        """Update the seeds that have a rate and a finite gradient, and say which those were."""
        norms = torch.linalg.vector_norm(self._gradient, dim=1).tolist()
        updated, limit = [seed for seed in rates if math.isfinite(norms[seed])], self._max_norm
        for seed in updated:
            self.updates[seed] += 1
        if any(norms[seed] > limit for seed in updated):
            shares = [[limit / norm if norm > limit else 1.0] for norm in norms]
            self._gradient.mul_(self._tensor(np.array(shares, np.float32)))

        if len(updated) == len(norms) and len(set(rates.values())) == len(set(self.updates)) == 1:
            self._move(None, rates[0], self.updates[0])
        else:
            for seed in updated:
                self._move(seed, rates[seed], self.updates[seed])
        return updated

    @abstractmethod
    def _move(self, seed: int | None, rate: float, count: int) -> None:
        """Take the `count`th step of one seed, or of all."""


class SGD(Optimiser):
    """Plain gradient descent, as in the textbook."""

    def _move(self, seed: int | None, rate: float, count: int) -> None:
        self._parameters[seed].sub_(self._gradient[seed], alpha=rate / self._batch_size)


class Adam(Optimiser):
    """Kingma & Ba, 2015. It calls the kernel behind `torch.optim.Adam(fused=True)`, whose wrapper outlasts the work.

    Its step does not depend on the gradient's scale, so scaling ε by the batch size gives the step of the mean.
    """

    def __init__(self, parameters: Tensor, gradient: Tensor, batch_size: int, max_norm: float | None) -> None:
        super().__init__(parameters, gradient, batch_size, max_norm)
        self.mean, self.square = torch.zeros_like(parameters), torch.zeros_like(parameters)
        self._count, self._epsilon = parameters.new_zeros(()), _EPSILON * batch_size
        self._state = [parameters], [gradient], [self.mean], [self.square]

    def _move(self, seed: int | None, rate: float, count: int) -> None:
        state = self._state if seed is None else tuple([tensor[seed]] for (tensor,) in self._state)
        parameters, gradient, mean, square = state
        counts = [self._count.fill_(count)]
        torch._fused_adam_(parameters, gradient, mean, square, [], counts, lr=rate, eps=self._epsilon, **_ADAM)
