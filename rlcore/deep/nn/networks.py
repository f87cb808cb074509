"""A neural network whose parameters all lie in one vector, so that one call copies, averages or updates them all."""

from collections.abc import Callable, Sequence
from math import prod
from typing import Self

import numpy as np
import torch
from torch import Tensor, nn

from rlcore.core.pausing import pausable
from rlcore.core.state_io import SeedIO
from rlcore.deep.nn.layers import Constant, Dense, Layer, Readout
from rlcore.deep.nn.random import Random

Activation = Callable[[Tensor], Tensor]
_PARAMETER_NAMES = ("weight", "bias", "weight_noise", "bias_noise")  # in saved runs


def count_parameters(layers: Sequence[Layer]) -> int:
    return sum(prod(parameter.shape) for layer in layers for parameter in layer.parameters)


class Network(nn.Module):
    """`weights` may hold several networks of the same layers, one after the other, such as twin critics."""

    def __init__(self, layers: Sequence[Layer], weights: Tensor, activation: Activation = torch.relu_) -> None:
        super().__init__()
        self.layers, self.weights, self.activation = layers, weights, activation
        self._shapes = [[parameter.shape for parameter in layer.parameters] for layer in layers]
        self.copies = len(weights) // count_parameters(layers)
        # The same memory as `weights`, as leaves of autograd's graph.
        self.arrays = [array.detach().requires_grad_() for array in self.split(weights)]
        noisy = [layer for layer in layers if isinstance(layer, Dense) and layer.noise_scale]
        self._noise_sizes = [size for layer in noisy for size in (layer.inputs, layer.outputs)]

    @classmethod
    def initial(
        cls,
        layers: Sequence[Layer],
        random: np.random.Generator,
        device: torch.device,
        activation: Activation = torch.relu_,
        copies: int = 1,
    ) -> Self:
        parameters = [parameter for layer in layers for parameter in layer.parameters] * copies
        values = [random.uniform(low, high, prod(shape)) for shape, low, high in pausable(parameters)]
        return cls(layers, torch.from_numpy(np.concatenate(values, dtype=np.float32)).to(device), activation)

    def forward(self, x: Tensor, random: Random | None = None) -> Tensor:
        """Noisy layers get fresh noise from `random`, or else none."""
        noise = self._noise(random) if random and self._noise_sizes else [()] * len(self.layers)
        for depth, (layer, parameters) in enumerate(zip(self.layers, self.by_layer(), strict=True)):
            x = layer(self.activation(x) if depth else x, parameters, noise[depth])
        return x

    def gradient(self, loss: Tensor) -> Tensor:
        """As a vector like `weights`."""
        return self.joined(torch.autograd.grad(loss, self.arrays, retain_graph=True))

    def move_towards(self, other: "Network", tau: float | Tensor) -> None:
        """Polyak averaging: θ ← (1 − τ) θ + τ θ_other."""
        self.weights.lerp_(other.weights, torch.as_tensor(tau, device=self.weights.device))

    def copy(self, device: str | None = None) -> Self:
        return type(self)(self.layers, self.weights.to(device, copy=True), self.activation)

    def split(self, vector: Tensor) -> list[Tensor]:
        """A vector like `weights`, as views shaped like the parameters."""
        shapes = [shape for of_layer in self._shapes for shape in of_layer] * self.copies
        pieces = vector.split_with_sizes([prod(shape) for shape in shapes])
        return [piece.view(shape) for piece, shape in zip(pieces, shapes, strict=True)]

    @staticmethod
    def joined(arrays: Sequence[Tensor]) -> Tensor:
        return torch.cat([array.flatten() for array in arrays])

    def by_layer(self, copy: int = 0) -> list[list[Tensor]]:
        arrays = iter(self.arrays[copy * len(self.arrays) // self.copies :])
        return [[next(arrays) for _ in of_layer] for of_layer in self._shapes]

    def _noise(self, random: Random) -> list[tuple[Tensor, ...]]:
        """Factorised: sign(ε) √|ε| for each input and each output. Convolutions come first, and have none."""
        normal = random.normal([sum(self._noise_sizes)])
        pieces = (normal.sgn() * normal.abs().sqrt()).split_with_sizes(self._noise_sizes)
        pairs: list[tuple[Tensor, ...]] = list(zip(pieces[::2], pieces[1::2], strict=True))
        return [()] * (len(self.layers) - len(pairs)) + pairs

    def declare_state(self, io: SeedIO, vectors: Tensor | None = None) -> None:
        """Its weights, layer by layer. Or vectors that are laid out like them, such as one of Adam's moments."""
        vectors = self.weights if vectors is None else vectors
        rows, start = vectors.numpy(force=True).reshape(-1, count_parameters(self.layers)), 0
        for depth, shapes in enumerate(self._shapes):
            for name, shape in zip(_PARAMETER_NAMES, shapes, strict=False):
                saved_shape = shape[::-1] if isinstance(self.layers[depth], Readout) else shape
                io.rows.keep(f"{depth}/{name}", rows[:, start : start + prod(shape)].reshape(-1, *saved_shape))
                start += prod(shape)
        if io.restoring:
            vectors.copy_(torch.from_numpy(rows).view_as(vectors))


class ValueNetwork(Network):
    """Its outputs are values, in units of the policy's `reward_scale`."""

    def multiply_outputs(self, factor: float) -> None:
        for copy in range(self.copies):
            for array in self.by_layer(copy)[-1]:
                array.detach().mul_(factor)


class LearnedNumber(Network):
    """One number, which an optimiser can train as it would a network."""

    def __init__(self, start: float, device: torch.device) -> None:
        super().__init__([Constant()], torch.tensor([start], device=device))

    @property
    def value(self) -> Tensor:
        return self.arrays[0].view(())
