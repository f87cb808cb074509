"""Optimisers with a separate learning rate, step count and gradient clipping for each seed."""

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any

import numpy as np
import torch
from torch import Tensor

from rlcore.core.state_io import StateIO
from rlcore.deep.nn.hardware import tensor_maker
from rlcore.deep.nn.networks import Network

_ADAM: dict[str, Any] = {"beta1": 0.9, "beta2": 0.999, "weight_decay": 0.0, "amsgrad": False, "maximize": False}
_EPSILON = 1e-8


class Optimiser(ABC):
    """`gradient` holds a sum over `batch_size` samples, and the step taken is that of their mean."""

    def __init__(self, parameters: Tensor, gradient: Tensor, batch_size: int, max_norm: float | None) -> None:
        self.updates = [0] * len(parameters)
        self._parameters, self._gradient, self._batch_size = parameters, gradient, batch_size
        self._max_norm = (max_norm or math.inf) * batch_size
        self._tensor = tensor_maker(parameters.device)

    def step(self, rates: Mapping[int, float]) -> list[int]:
        """Update the seeds that have a learning rate and a finite gradient, and return those seeds."""
        norms = torch.linalg.vector_norm(self._gradient, dim=1).tolist()
        updated, limit = [seed for seed in rates if math.isfinite(norms[seed])], self._max_norm
        for seed in updated:
            self.updates[seed] += 1
        if any(norms[seed] > limit for seed in updated):
            scales = [[limit / norm if norm > limit else 1.0] for norm in norms]
            self._gradient.mul_(self._tensor(np.array(scales, np.float32)))

        if len(updated) == len(norms) and len(set(rates.values())) == len(set(self.updates)) == 1:
            self._apply(None, rates[0], self.updates[0])
        else:
            for seed in updated:
                self._apply(seed, rates[seed], self.updates[seed])
        return updated

    def declare_state(self, io: StateIO, network: Network) -> None:
        """The weights of the network that it trains, and its own state."""
        network.declare_state(io)
        io.keep("updates", self.updates)

    @abstractmethod
    def _apply(self, seed: int | None, rate: float, count: int) -> None:
        """Take the `count`th step of one seed, or of all."""


class SGD(Optimiser):
    """Plain gradient descent, as in the textbook."""

    def _apply(self, seed: int | None, rate: float, count: int) -> None:
        self._parameters[seed].sub_(self._gradient[seed], alpha=rate / self._batch_size)


class Adam(Optimiser):
    """Kingma & Ba, 2015, by the kernel of `torch.optim.Adam(fused=True)`, whose wrapper costs more than it does."""

    def __init__(self, parameters: Tensor, gradient: Tensor, batch_size: int, max_norm: float | None) -> None:
        super().__init__(parameters, gradient, batch_size, max_norm)
        self.mean, self.square = torch.zeros_like(parameters), torch.zeros_like(parameters)
        # Adam's step does not depend on the gradient's scale, so scaling ε gives the step of the mean gradient.
        self._count, self._epsilon = parameters.new_zeros(()), _EPSILON * batch_size
        self._state = [parameters], [gradient], [self.mean], [self.square]

    def _apply(self, seed: int | None, rate: float, count: int) -> None:
        state = self._state if seed is None else tuple([tensor[seed]] for (tensor,) in self._state)
        parameters, gradient, mean, square = state
        counts = [self._count.fill_(count)]
        torch._fused_adam_(parameters, gradient, mean, square, [], counts, lr=rate, eps=self._epsilon, **_ADAM)

    def declare_state(self, io: StateIO, network: Network) -> None:
        super().declare_state(io, network)
        network.declare_state(io / "adam_mean", self.mean)
        network.declare_state(io / "adam_square", self.square)
