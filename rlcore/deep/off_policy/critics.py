"""Networks that price a continuous action: Q(s, a)."""

from collections.abc import Sequence
from functools import cached_property
from math import prod
from typing import Self

import torch
from torch import Tensor

from rlcore.deep.nn.layers import Dense, Layer, layers_for
from rlcore.deep.nn.networks import Network
from rlcore.deep.nn.small_layers import Readout
from rlcore.deep.policy import Interface
from rlcore.deep.streams import Streams
from rlcore.envs.spaces.encoding import States

_STATE_FEATURES = 32  # that stand for a numbered state
_STATE_GAIN = 0.1  # larger ones drown the action, and leave Q nearly linear in it
_LEAST_HIDDEN = (64,)  # a Q that is linear in the action would always be highest at a bound


def critic_layers(interface: Interface, hidden: Sequence[int]) -> list[Layer]:
    """Layers that turn a picture or a state's number into features, then dense ones that also see the action."""
    shape, numbered = interface.encoder.input_shape, type(interface.encoder) is States
    seeing = [Dense(shape[0], _STATE_FEATURES, one_hot=True, gain=_STATE_GAIN)] if numbered else layers_for(shape, [])
    for layer in seeing:
        shape = (layer.outputs,) if isinstance(layer, Dense) else layer.output_shape
    widths = hidden or _LEAST_HIDDEN
    return [*seeing, *layers_for((prod(shape) + interface.actions.size,), widths), Readout(widths[-1], 1)]


class Critic(Network):
    twins = 1

    @classmethod
    def drawn(cls, layers: Sequence[Layer], streams: Streams, device: torch.device) -> Self:
        """With its own random weights for each twin."""
        return cls(layers, torch.cat([Network.initial(layers, streams, device).flat for _ in range(cls.twins)], dim=1))

    def q(self, inputs: Tensor, actions: Tensor, tracked: bool = False) -> Tensor:
        """Shaped (seeds, batch, twins)."""
        joins, weights = self._action_depth, self._tracked if tracked else self.views
        x = self.layers[0](self._for_each_twin(inputs if joins else torch.cat([inputs, actions], dim=2)), weights[0])
        for depth in range(1, len(self.layers)):
            x = torch.cat([x.relu_(), self._for_each_twin(actions)], dim=2) if depth == joins else x.relu_()
            x = self.layers[depth](x, weights[depth])
        return x if self.twins == 1 else x.view(len(inputs), self.twins, -1).mT

    def first(self) -> "Critic":
        """The first twin alone, in the same memory."""
        return Critic(self.layers, self.flat[:, : self.flat.shape[1] // self.twins])

    def _for_each_twin(self, x: Tensor) -> Tensor:
        return x if self.twins == 1 else torch.cat([x] * self.twins, dim=1).view(-1, *x.shape[1:])

    def _split(self, flat: Tensor) -> list[list[Tensor]]:
        return super()._split(flat.unflatten(1, (self.twins, -1)).flatten(0, 1))

    @cached_property
    def _action_depth(self) -> int:
        return next(at for at, layer in enumerate(self.layers) if isinstance(layer, Dense) and not layer.one_hot)


class TwinCritics(Critic):
    """A seed's row holds both. The layers take them for two seeds, so one call runs every critic."""

    twins = 2
