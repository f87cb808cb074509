"""A network for each seed, with all of a seed's parameters in one row of one tensor.

Torch's cost on small networks is per call, not per number. So one call runs a layer for every seed, and one call
copies, blends or updates every parameter.
"""

from collections.abc import Sequence
from math import prod
from typing import Self

import numpy as np
import torch
from torch import Tensor

from rlcore.deep.layers import Dense, Layer
from rlcore.deep.streams import Streams

Noise = list[tuple[Tensor, ...]]  # for each layer


def count_parameters(layers: Sequence[Layer]) -> int:
    return sum(prod(parameter.shape) for layer in layers for parameter in layer.parameters)


class Network:
    def __init__(self, layers: Sequence[Layer], flat: Tensor) -> None:
        self.layers, self.flat = layers, flat
        shapes = [[parameter.shape for parameter in layer.parameters] for layer in layers]
        pieces = iter(flat.split([prod(shape) for of_layer in shapes for shape in of_layer], dim=1))
        self.views = [[next(pieces).unflatten(1, shape) for shape in of_layer] for of_layer in shapes]
        # The same memory again, for the passes that autograd is to follow.
        self._tracked = [[view.detach().requires_grad_() for view in of_layer] for of_layer in self.views]
        noisy = [layer for layer in layers if isinstance(layer, Dense) and layer.noise_scale]
        self._noise_sizes = [size for layer in noisy for size in (layer.inputs, layer.outputs)]
        self._no_noise: Noise = [()] * len(layers)

    @classmethod
    def initial(cls, layers: Sequence[Layer], streams: Streams, device: torch.device) -> Self:
        parameters = [parameter for layer in layers for parameter in layer.parameters]
        rows = [
            np.concatenate([random.uniform(low, high, prod(shape)) for shape, low, high in parameters], dtype="f4")
            for random in streams.generators
        ]
        return cls(layers, torch.from_numpy(np.stack(rows)).to(device))

    def __call__(self, x: Tensor, noise: Noise | None = None, tracked: bool = False) -> Tensor:
        """From (seeds, batch, …) to (seeds, batch, outputs), with a ReLU between layers."""
        steps = zip(self.layers, self._tracked if tracked else self.views, noise or self._no_noise, strict=True)
        for depth, (layer, parameters, layer_noise) in enumerate(steps):
            x = layer(x.relu_() if depth else x, parameters, layer_noise)
        return x

    def gradient(self, loss: Tensor) -> Tensor:
        """The gradient of a loss made from a tracked pass, shaped like `flat`."""
        parts = torch.autograd.grad(loss, [view for of_layer in self._tracked for view in of_layer])
        return torch.cat([part.flatten(1) for part in parts], dim=1)

    def draw_noise(self, streams: Streams, who: np.ndarray) -> Noise | None:
        if not self._noise_sizes:
            return None
        normal = streams.normal(sum(self._noise_sizes), who)[:, None]
        factors = torch.from_numpy(np.copysign(np.sqrt(np.abs(normal)), normal)).to(self.flat.device)
        pieces = factors.split_with_sizes(self._noise_sizes, dim=2)
        pairs = [(noise_in.mT, noise_out) for noise_in, noise_out in zip(pieces[::2], pieces[1::2], strict=True)]
        return self._no_noise[len(pairs) :] + pairs  # convolutions come first, and have none

    def move_towards(self, other: Self, share: float, who: np.ndarray) -> None:
        """Blend in this share of another network's parameters, for the seeds marked in `who`."""
        rows = rows_of(who)
        self.flat[rows] = self.flat[rows].lerp_(other.flat[rows], share)


def rows_of(who: np.ndarray) -> slice | list[int]:
    """An index for the marked seeds. When that is all of them, it gives views and copies nothing."""
    return slice(None) if who.all() else who.nonzero()[0].tolist()
