"""Layers. A layer declares its parameters and applies them to a batch; a `Network` holds them."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from math import prod
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import conv2d, embedding

# Channels, kernel, stride and padding.
_NATURE_CNN = ((32, 8, 4, 0), (64, 4, 2, 0), (64, 3, 1, 0))  # Mnih et al., 2015
_SMALL_CNN = ((8, 3, 1, 1),)
_SMALLEST_NATURE_INPUT = 36


class Parameter(NamedTuple):
    """An array of weights, initialised uniformly between `low` and `high`."""

    shape: tuple[int, ...]
    low: float
    high: float


@dataclass(frozen=True)
class Dense:
    """A linear layer. With a `noise_scale` it is a noisy layer, with factorised noise (Fortunato et al., 2018)."""

    inputs: int
    outputs: int
    noise_scale: float = 0.0
    one_hot: bool = False  # its input is a state's index, standing for a one-hot vector
    gain: float = 1.0  # scales the initial weights

    @property
    def parameters(self) -> list[Parameter]:
        bound = self.gain * (1.0 if self.one_hot else self.inputs**-0.5)
        shapes, sigma = [(self.inputs, self.outputs), (1, self.outputs)], self.noise_scale * bound
        sigmas = [Parameter(shape, sigma, sigma) for shape in shapes] if self.noise_scale else []
        return [Parameter(shape, -bound, bound) for shape in shapes] + sigmas

    def __call__(self, x: Tensor, parameters: Sequence[Tensor], noise: Sequence[Tensor] = ()) -> Tensor:
        weight, bias, *sigmas = parameters
        if noise:
            noise_in, noise_out = noise
            weight = torch.addcmul(weight, sigmas[0] * noise_in[:, None], noise_out)
            bias = torch.addcmul(bias, sigmas[1], noise_out)
        if self.one_hot:  # multiplying by a one-hot vector picks a row
            return embedding(x, weight) + bias
        return torch.addmm(bias, x.flatten(1), weight)


@dataclass(frozen=True)
class Readout(Dense):
    """A dense layer with one output. Saved runs hold its weights as a row."""


@dataclass(frozen=True)
class Constant(Dense):
    """A single weight, which no input multiplies."""

    inputs: int = 1
    outputs: int = 1

    @property
    def parameters(self) -> list[Parameter]:
        return super().parameters[:1]


@dataclass(frozen=True)
class Convolution:
    """It takes images, or flat vectors of them."""

    picture: tuple[int, ...]  # channels, height, width
    channels: int
    kernel: int
    stride: int
    padding: int

    @property
    def output_shape(self) -> tuple[int, ...]:
        sides = [(side + 2 * self.padding - self.kernel) // self.stride + 1 for side in self.picture[1:]]
        return self.channels, *sides

    @property
    def outputs(self) -> int:
        return prod(self.output_shape)

    @property
    def parameters(self) -> list[Parameter]:
        shape = (self.channels, self.picture[0], self.kernel, self.kernel)
        bound = prod(shape[1:]) ** -0.5
        return [Parameter(shape, -bound, bound), Parameter(shape[:1], 0.0, 0.0)]

    def __call__(self, x: Tensor, parameters: Sequence[Tensor], noise: Sequence[Tensor] = ()) -> Tensor:
        weight, bias = parameters
        return conv2d(x.view(len(x), *self.picture), weight, bias, self.stride, self.padding)


Layer = Dense | Convolution


def layers_for(
    input_shape: tuple[int, ...], widths: Sequence[int], *, one_hot: bool = False, noise_scale: float = 0.0
) -> list[Layer]:
    """Convolutions if the input is an image, then a dense layer of each width."""
    layers: list[Layer] = []
    if len(input_shape) == 3:
        for sizes in _NATURE_CNN if min(input_shape[1:]) >= _SMALLEST_NATURE_INPUT else _SMALL_CNN:
            layers.append(convolution := Convolution(input_shape, *sizes))
            input_shape = convolution.output_shape
    for inputs, outputs in pairwise([prod(input_shape), *widths]):
        layers.append(Dense(inputs, outputs, noise_scale, one_hot and not layers))
    return layers
