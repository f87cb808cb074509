"""Optimisers. The learning rate is a tensor, which the training loop moves along its schedule."""

import math
from abc import ABC, abstractmethod
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from rlcore.core.state_io import SeedIO
from rlcore.deep.nn.networks import Network
from rlcore.deep.nn.primitives import primitive, require_finite

_BETAS, _EPSILON = (0.9, 0.999), 1e-8


class Optimiser(nn.Module, ABC):
    def __init__(self, network: Network, rate: Any, max_norm: float | None, factor: Any = 1.0) -> None:
        """Its step size is `rate` times `factor`."""
        super().__init__()
        self.network, self.rate, self.factor, self.max_norm = network, rate, factor, max_norm
        self.weights = network.weights  # that it changes
        self.steps = torch.zeros(())

    def minimise(self, loss: Tensor) -> None:
        """One step down the loss's gradient."""
        self.descend(self.network.gradient(loss).to(self.weights.device))

    def descend(self, gradient: Tensor) -> None:
        """One step down this gradient, clipped to the largest norm. One that is not finite stops the seed."""
        norm = gradient.dot(gradient).sqrt()
        require_finite(norm)
        self.steps += 1
        self._step(gradient, (self.max_norm / norm).clamp(max=1) if self.max_norm else 1.0, self.rate * self.factor)

    @abstractmethod
    def _step(self, gradient: Tensor, scale: Tensor | float, rate: Tensor) -> None: ...

    def declare_state(self, io: SeedIO) -> None:
        """The weights of the network that it trains, and its own state."""
        self.network.declare_state(io)
        io.converted("updates", self.steps.numpy(), np.int64)


class SGD(Optimiser):
    """Plain gradient descent, as in the textbook."""

    def _step(self, gradient: Tensor, scale: Tensor | float, rate: Tensor) -> None:
        self.weights.addcmul_(gradient, (-rate * scale).to(gradient.device))


class Adam(Optimiser):
    """Kingma & Ba, 2015, with the bias corrections folded into the step size as at the end of their section 2."""

    def __init__(self, network: Network, rate: Any, max_norm: float | None, factor: Any = 1.0) -> None:
        super().__init__(network, rate, max_norm, factor)
        self.mean, self.square = torch.zeros_like(self.weights), torch.zeros_like(self.weights)

    def _step(self, gradient: Tensor, scale: Tensor | float, rate: Tensor) -> None:
        first, second = -(self.steps * _LOG_BETAS).expm1()  # 1 − βᵗ
        root = second.sqrt()
        adam_step(self.weights, self.mean, self.square, gradient, scale, rate * root / first, _EPSILON * root)

    def declare_state(self, io: SeedIO) -> None:
        super().declare_state(io)
        self.network.declare_state(io / "adam_mean", self.mean)
        self.network.declare_state(io / "adam_square", self.square)


_LOG_BETAS = torch.tensor([math.log(beta) for beta in _BETAS])
OPTIMISERS: dict[str, type[SGD | Adam]] = {"adam": Adam, "sgd": SGD}


def actor_and_critic_optimisers(policy: Any, settings: Any) -> tuple[Optimiser, Optimiser]:
    """Of the kind, with the rates and with the limit that a policy-gradient method's settings give."""
    kind, rate, limit = OPTIMISERS[settings.optimiser], settings.learning_rate, settings.max_gradient_norm
    return kind(policy.actor, rate, limit), kind(policy.critic, rate, limit, settings.critic_rate_factor)


@primitive
def adam_step(
    weights: Tensor, mean: Tensor, square: Tensor, gradient: Tensor, scale: Any, step_size: Tensor, epsilon: Tensor
) -> None:
    gradient = gradient * scale
    mean.lerp_(gradient, 1 - _BETAS[0])
    square.lerp_(gradient.square(), 1 - _BETAS[1])
    weights -= step_size * mean / (square.sqrt() + epsilon)
