"""A neural network for each seed, with all of a seed's parameters in one row of the tensor `flat`.

On small networks torch's cost is per call, not per number. So one call runs a layer for every seed, and one call
copies, averages or updates every parameter.
"""

from collections.abc import Callable, Sequence
from functools import cached_property
from itertools import accumulate, chain
from math import prod
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor

from rlcore.core.pausing import pausable
from rlcore.core.state_io import StateIO
from rlcore.deep.nn.cpu_ops import NARROW
from rlcore.deep.nn.hardware import tensor_maker
from rlcore.deep.nn.layers import Dense, Layer, Parameter, Readout
from rlcore.deep.streams import Streams

Activation = Callable[[Tensor], Tensor]
_ALIGNMENT = 64  # rows are padded to a multiple of this, so that rounding does not depend on a seed's position
_PARAMETER_NAMES = ("weight", "bias", "weight_noise", "bias_noise")  # in saved runs
_AUTOGRAD: Any = torch.autograd.Variable._execution_engine


def count_parameters(layers: Sequence[Layer]) -> int:
    return sum(prod(parameter.shape) for layer in layers for parameter in layer.parameters)


class Network:
    def __init__(self, layers: Sequence[Layer], flat: Tensor, activation: Activation = torch.relu_) -> None:
        self.layers, self.flat, self.activation = layers, flat, activation
        self.tensor = tensor_maker(flat.device)
        self.views = self._split(flat)
        noisy = [layer for layer in layers if isinstance(layer, Dense) and layer.noise_scale]
        self._noise_sizes = [size for layer in noisy for size in (layer.inputs, layer.outputs)]
        self._no_noise: list[tuple[Tensor, ...]] = [()] * len(layers)

    @classmethod
    def initial(
        cls, layers: Sequence[Layer], streams: Streams, device: torch.device, activation: Activation = torch.relu_
    ) -> Self:
        parameters = [parameter for layer in layers for parameter in layer.parameters]
        rows = [
            np.concatenate([_initial_values(each, random) for each in pausable(parameters)], dtype="f4")
            for random in streams.generators
        ]
        padding = -count_parameters(layers) % _ALIGNMENT
        return cls(layers, torch.from_numpy(np.pad(rows, [(0, 0), (0, padding)])).to(device), activation)

    def __call__(
        self, x: Tensor, noise: Tensor | None = None, tracked: bool = False, rows: Sequence[int] | None = None
    ) -> Tensor:
        """(seeds, batch, …) → (seeds, batch, outputs). Autograd follows a `tracked` pass. `rows` picks seeds."""
        arrays = self._tracked if tracked else self.views
        if rows is not None and len(rows) < self.flat.shape[0]:
            chosen = self.tensor(np.array(rows))
            arrays = [[array.index_select(0, chosen) for array in of_layer] for of_layer in arrays]
        steps = zip(self.layers, arrays, self._no_noise if noise is None else self._by_layer(noise), strict=True)
        for depth, (layer, parameters, layer_noise) in enumerate(steps):
            x = layer(self.activation(x) if depth else x, parameters, layer_noise)
        return x

    def differentiate(self, losses: Tensor, weights: Tensor) -> None:
        """Backpropagate: fill `gradient` with that of Σ weights × losses. The losses come from a tracked pass."""
        inputs, destinations = self._gradient_route
        # This is `torch.autograd.grad` without its checks in Python, which take a tenth of a whole update.
        parts = _AUTOGRAD.run_backward((losses,), (weights,), False, False, inputs, False, accumulate_grad=False)
        torch._foreach_copy_(destinations, parts)

    def copy(self, rows: list[int] | None = None) -> Self:
        """A copy on the same device, or with `rows` a copy of those seeds' networks on the CPU."""
        return type(self)(self.layers, self.flat.clone() if rows is None else self.flat[rows].cpu(), self.activation)

    def draw_noise(self, streams: Streams, seeds: Sequence[int]) -> Tensor | None:
        """Factorised noise for its noisy layers: sign(ε) √|ε|. None if it has no such layers."""
        if not self._noise_sizes:
            return None
        normal = streams.normal(sum(self._noise_sizes), seeds)[:, None]
        return self.tensor(np.copysign(np.sqrt(np.abs(normal)), normal))

    def _by_layer(self, noise: Tensor) -> list[tuple[Tensor, ...]]:
        pieces = noise.split_with_sizes(self._noise_sizes, dim=2)
        pairs = [(noise_in.mT, noise_out) for noise_in, noise_out in zip(pieces[::2], pieces[1::2], strict=True)]
        return self._no_noise[len(pairs) :] + pairs  # convolutions come first, and have none

    def move_towards(self, other: Self, tau: float, seeds: Sequence[int]) -> None:
        """Polyak averaging, for these seeds: θ ← (1 − τ) θ + τ θ_other. With τ = 1 it is a copy."""
        if len(seeds) == self.flat.shape[0]:
            self.flat.lerp_(other.flat, tau)
            return
        for seed in seeds:
            self.flat[seed].lerp_(other.flat[seed], tau)

    def declare_state(self, io: StateIO, flat: Tensor | None = None) -> None:
        """Its weights, layer by layer. Or `flat`, which is laid out like them, such as one of Adam's moments."""
        for depth, arrays in enumerate(self.views if flat is None else self._split(flat)):
            if isinstance(self.layers[depth], Readout):
                arrays = [array.mT for array in arrays]
            for name, tensor in zip(_PARAMETER_NAMES, arrays, strict=False):
                stored = io.value(f"{depth}/{name}", tensor.numpy(force=True))
                if io.restoring:
                    tensor.copy_(torch.from_numpy(stored))

    def _split(self, flat: Tensor) -> list[list[Tensor]]:
        """Views of each layer's arrays."""
        shapes = [[parameter.shape for parameter in layer.parameters] for layer in self.layers]
        pieces = iter(flat.tensor_split(list(accumulate(prod(shape) for each in shapes for shape in each)), dim=1))
        return [[_shaped(next(pieces), shape) for shape in of_layer] for of_layer in shapes]

    @cached_property
    def gradient(self) -> Tensor:
        return torch.zeros_like(self.flat)

    @cached_property
    def _tracked(self) -> list[list[Tensor]]:
        """The same memory as `views`, as leaves of autograd's graph."""
        return [[view.detach().requires_grad_() for view in of_layer] for of_layer in self.views]

    @cached_property
    def _gradient_route(self) -> tuple[tuple[Tensor, ...], list[Tensor]]:
        """Every tracked array, and where in `gradient` its derivative goes."""
        return tuple(chain(*self._tracked)), list(chain(*self._split(self.gradient)))


def _is_narrow(shape: tuple[int, ...]) -> bool:
    """Such a matrix is stored column by column, which makes products with it up to three times faster."""
    return len(shape) == 2 and shape[1] <= NARROW


def _initial_values(parameter: Parameter, random: np.random.Generator) -> np.ndarray:
    shape, low, high = parameter
    return random.uniform(low, high, shape).ravel("F" if _is_narrow(shape) else "C")


def _shaped(piece: Tensor, shape: tuple[int, ...]) -> Tensor:
    return piece.unflatten(1, shape[::-1]).mT if _is_narrow(shape) else piece.unflatten(1, shape)
