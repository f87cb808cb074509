"""The layers of a stochastic actor and of its state-value critic."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import log

import torch
from torch import Tensor
from torch.nn.functional import embedding

from rlcore.deep.interface import Interface
from rlcore.deep.nn.layers import Dense, Layer, Parameter, layers_for
from rlcore.deep.on_policy.spec import Actor
from rlcore.envs.spaces.bounds import Bounds
from rlcore.envs.spaces.encoding import States

_HIDDEN_GAIN = 3**0.5  # keeps the variance of the activations from layer to layer
LOG_STD_RANGE = (-10.0, 2.0)


@dataclass(frozen=True)
class Table(Dense):
    """A row for each discrete state. It has no bias, so an update in one state leaves the others alone."""

    @property
    def parameters(self) -> list[Parameter]:
        return super().parameters[:1]

    def __call__(self, x: Tensor, parameters: Sequence[Tensor], noise: Sequence[Tensor] = ()) -> Tensor:
        return embedding(x, parameters[0])


@dataclass(frozen=True)
class GaussianHead(Dense):
    """Means that depend on the state, followed by learned log standard deviations that do not."""

    log_std: float = 0.0  # its initial value

    @property
    def parameters(self) -> list[Parameter]:
        return [*super().parameters, Parameter((1, self.outputs), self.log_std, self.log_std)]

    def __call__(self, x: Tensor, parameters: Sequence[Tensor], noise: Sequence[Tensor] = ()) -> Tensor:
        mean = super().__call__(x, parameters[:-1])
        log_std, limited = parameters[-1], parameters[-1].detach().clamp(*LOG_STD_RANGE)
        log_std = torch.where(limited == log_std, log_std, limited)  # `clamp` alone may give no gradient at a limit
        return torch.cat([mean, log_std.expand_as(mean)], -1)


def critic_layers(interface: Interface, settings: Actor) -> list[Layer]:
    return _layers(interface, settings, 1, None)


def actor_layers(interface: Interface, settings: Actor) -> list[Layer]:
    log_std = log(settings.initial_std) if isinstance(interface.actions, Bounds) else None
    return _layers(interface, settings, interface.actions.size, log_std)


def _layers(interface: Interface, settings: Actor, outputs: int, log_std: float | None) -> list[Layer]:
    """The last layer starts at 0, so the first policy is uniform (or centred) and every first value is 0."""
    encoder = interface.encoder
    *body, last = layers_for(encoder.input_shape, [*settings.hidden, outputs], one_hot=type(encoder) is States)
    assert isinstance(last, Dense)
    if log_std is None:
        head = (Table if last.one_hot else Dense)(last.inputs, outputs, one_hot=last.one_hot, gain=0.0)
    else:
        head = GaussianHead(last.inputs, outputs, one_hot=last.one_hot, gain=0.0, log_std=log_std)
    dense = [
        replace(layer, gain=_HIDDEN_GAIN) if type(layer) is Dense and not layer.one_hot else layer for layer in body
    ]
    return [*dense, head]
