"""The critic Q(s, a) for continuous actions, with its target and its loss. Tensors are shaped (seeds, batch, …)."""

from collections.abc import Sequence
from functools import cached_property
from math import prod
from typing import NamedTuple, Self

import torch
from torch import Tensor
from torch.nn.functional import mse_loss

from rlcore.deep.nn.layers import Dense, Layer, Readout, layers_for
from rlcore.deep.nn.networks import Network
from rlcore.deep.policy import Interface
from rlcore.deep.streams import Streams
from rlcore.envs.spaces.encoding import States

_STATE_FEATURES = 32  # the size of a discrete state's embedding
_STATE_GAIN = 0.1  # larger embeddings swamp the action, and leave Q nearly linear in it
_LEAST_HIDDEN = (64,)  # a Q that is linear in the action would always be highest at a bound


def td_target(reward: Tensor, discount: Tensor, next_value: Tensor) -> Tensor:
    """y = r + γ V(s′). `discount` is γ^k after k steps, or 0 where the episode terminated."""
    return reward + discount * next_value


def critic_loss(q: Tensor, target: Tensor) -> Tensor:
    """(Q(s, a) − y)², for each critic."""
    return mse_loss(q, target.expand_as(q), reduction="none")


class CriticTerms(NamedTuple):
    """A batch's critic loss and what it was made from, for the curves and the inspector."""

    next_action: Tensor
    next_q: Tensor  # of each twin
    next_value: Tensor
    target: Tensor
    q: Tensor
    loss: Tensor
    details: tuple[Tensor, ...] = ()  # whatever else the algorithm's explainer shows


def critic_layers(interface: Interface, hidden: Sequence[int]) -> list[Layer]:
    """Layers that turn an image or a discrete state into features, then dense layers that also take the action."""
    shape, discrete = interface.encoder.input_shape, type(interface.encoder) is States
    features = [Dense(shape[0], _STATE_FEATURES, one_hot=True, gain=_STATE_GAIN)] if discrete else layers_for(shape, [])
    for layer in features:
        shape = (layer.outputs,) if isinstance(layer, Dense) else layer.output_shape
    widths = hidden or _LEAST_HIDDEN
    return [*features, *layers_for((prod(shape) + interface.actions.size,), widths), Readout(widths[-1], 1)]


class Critic(Network):
    """A seed's row may hold several independent critics, its twins. The layers run them as if they were more seeds."""

    twins = 1

    @classmethod
    def initial_twins(cls, layers: Sequence[Layer], streams: Streams, device: torch.device) -> Self:
        """Each twin starts from its own random weights."""
        return cls(layers, torch.cat([Network.initial(layers, streams, device).flat for _ in range(cls.twins)], dim=1))

    def q(self, inputs: Tensor, actions: Tensor, tracked: bool = False) -> Tensor:
        """Shaped (seeds, batch, twins)."""
        join, weights = self._action_depth, self._tracked if tracked else self.views
        x = self.layers[0](self._for_each_twin(inputs if join else torch.cat([inputs, actions], dim=2)), weights[0])
        for depth in range(1, len(self.layers)):
            x = torch.cat([x.relu_(), self._for_each_twin(actions)], dim=2) if depth == join else x.relu_()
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
