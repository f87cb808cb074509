"""The critic Q(s, a) for continuous actions."""

from collections.abc import Sequence
from math import prod

import torch
from torch import Tensor

from rlcore.deep.interface import Interface
from rlcore.deep.nn.layers import Dense, Layer, Readout, layers_for
from rlcore.deep.nn.networks import ValueNetwork
from rlcore.envs.spaces.encoding import States

_STATE_FEATURES = 32  # the size of a discrete state's embedding
_STATE_GAIN = 0.1  # larger embeddings swamp the action, and leave Q nearly linear in it
_LEAST_HIDDEN = (64,)  # a Q that is linear in the action would always be highest at a bound


def critic_layers(interface: Interface, hidden: Sequence[int]) -> list[Layer]:
    """Layers that turn an image or a discrete state into features, then dense layers that also take the action."""
    shape, discrete = interface.encoder.input_shape, type(interface.encoder) is States
    features = [Dense(shape[0], _STATE_FEATURES, one_hot=True, gain=_STATE_GAIN)] if discrete else layers_for(shape, [])
    inputs, widths = features[-1].outputs if features else prod(shape), hidden or _LEAST_HIDDEN
    return [*features, *layers_for((inputs + interface.actions.size,), widths), Readout(widths[-1], 1)]


class Critics(ValueNetwork):
    """One critic, or twins that are independent but for their target."""

    def of_each(self, obs: Tensor, action: Tensor) -> Tensor:
        """Shaped (critics, batch)."""
        return torch.stack([self.of_one(obs, action, twin) for twin in range(self.copies)])

    def of_one(self, obs: Tensor, action: Tensor, twin: int = 0) -> Tensor:
        x, has_action = obs, False
        for depth, (layer, parameters) in enumerate(zip(self.layers, self.by_layer(twin), strict=True)):
            x = x.relu_() if depth else x
            if not has_action and isinstance(layer, Dense) and not layer.one_hot:
                x, has_action = torch.cat([x.flatten(1), action], dim=1), True
            x = layer(x, parameters)
        return x.squeeze(1)
