"""An agent's greedy choice as one function of tensors, ready to be traced."""

from collections.abc import Callable, Sequence
from copy import copy
from typing import Any

import numpy as np
import torch
from gymnasium import spaces
from torch import Tensor

from rlcore.algorithms.dqn.q_network import QNetwork
from rlcore.algorithms.linear_sarsa.tiles import TileValues
from rlcore.deep.off_policy.actors import Actor
from rlcore.envs.environment import Environment
from rlcore.envs.spaces.bounds import Bounds
from rlcore.envs.spaces.encoding import Pictures, States
from rlcore.envs.spaces.numbering import discretise, number_space
from rlcore.exports.onnx.tracing import Traced, arrays_of, leaves, torch_type, untraced

Decider = Callable[[Sequence[Tensor]], list[Tensor]]  # from the leaves of observations to those of actions
_MOST_STATES = 2_000_000


class Graph(torch.nn.Module):
    def __init__(self, decide: Decider) -> None:
        super().__init__()
        self._decide = decide

    def forward(self, *observations: Tensor) -> tuple[Tensor, ...]:
        return tuple(self._decide(observations))


def decider(agent: Any, act: Callable[[Any], Any], environment: Environment) -> Decider:
    """An agent that sees numbered states becomes the list of its choices. Any other keeps its network or tiles."""
    player = getattr(agent, "_player", None)
    if player is None or isinstance(player.interface.encoder, States):
        return _listed(act, environment)
    actions = player.interface.actions

    def decide(observations: Sequence[Tensor]) -> list[Tensor]:
        choice = _choose(player, Traced(_encoded(observations, environment, player.interface.encoder)[None]))[0]
        if isinstance(actions, Bounds):
            space: Any = environment.action_space
            units: Any = Traced(choice)
            return [untraced(actions.scale(units)).to(torch_type(space.dtype)).reshape(-1, *space.shape)]
        return _looked_up([actions.decode(number) for number in range(actions.size)], environment)(choice)

    return decide


def _choose(player: Any, encoded: Any) -> Tensor:
    """The player's own forward pass: the number of an action, or actions in −1 … 1."""
    if isinstance(player, TileValues):
        return untraced(player.weights[0])[untraced(player.features(encoded))].sum(2).argmax(-1)
    if isinstance(player, Actor):
        return player.greedy(untraced(player.interface.encoder.inputs(encoded)))
    player = copy(player)
    player.tensor = untraced
    if isinstance(player, QNetwork):
        return player.q_tensor(encoded).argmax(-1)
    return player.distribution.likeliest(player.actor(player.inputs(encoded)))


def _listed(act: Callable[[Any], Any], environment: Environment) -> Decider:
    states = discretise(environment.axes) if environment.axes else number_space(environment.observation_space)
    assert states
    if states.size > _MOST_STATES:
        raise ValueError(f"This world has {states.size:,} states; an exported table holds {_MOST_STATES:,} at most.")
    look_up = _looked_up([act(states.decode(state)) for state in range(states.size)], environment)
    return lambda observations: look_up(_state_numbers(observations, environment))


def _looked_up(actions: Sequence[Any], environment: Environment) -> Callable[[Tensor], list[Tensor]]:
    tables = arrays_of(environment.action_space, actions, "action").values()
    return lambda numbers: [untraced(table)[numbers] for table in tables]


def _state_numbers(observations: Sequence[Tensor], environment: Environment) -> Tensor:
    """As `World.numberings` gives them: the first quantity counts the most."""
    if environment.axes:
        _, low, high, sizes = map(np.array, zip(*environment.axes, strict=True))
        boxes = (observations[0].double() - untraced(low)) * untraced(sizes / (high - low))
        digits = boxes.clamp(min=0).minimum(untraced(sizes - 1.0)).long()
    else:
        parts = [_digits(*pair) for pair in zip(observations, _spaces(environment), strict=True)]
        digits, sizes = torch.cat([part[0] for part in parts], 1), np.concatenate([part[1] for part in parts])
    return (digits * untraced(np.cumprod([1, *sizes[:0:-1]])[::-1])).sum(1)


def _encoded(observations: Sequence[Tensor], environment: Environment, encoder: Any) -> Tensor:
    """As `Encoder.encode` gives them."""
    if isinstance(encoder, Pictures):
        pictures, shape = observations[0].float(), environment.observation_space.shape or ()
        turned = len(shape) == 3 and shape != encoder.shape
        return pictures.permute(0, 3, 1, 2) if turned else pictures.reshape(-1, *encoder.shape)
    columns = []
    for leaf, space in zip(observations, _spaces(environment), strict=True):
        if isinstance(space, spaces.Box | spaces.MultiBinary):
            columns.append(leaf.reshape(-1, int(np.prod(space.shape))).float())
        else:
            digits, sizes = _digits(leaf, space)
            columns += [(digits[:, at, None] == torch.arange(size)).float() for at, size in enumerate(sizes)]
    return torch.cat(columns, 1)


def _digits(leaf: Tensor, space: Any) -> tuple[Tensor, np.ndarray]:
    """Discrete quantities counted from 0, shaped (batch, quantities), and how many values each has."""
    if isinstance(space, spaces.MultiBinary):
        space = spaces.MultiDiscrete(np.full(space.shape, 2))
    sizes = np.ravel(space.n if isinstance(space, spaces.Discrete) else space.nvec).astype(np.int64)
    return leaf.reshape(-1, len(sizes)).long() - untraced(np.ravel(space.start).astype(np.int64)), sizes


def _spaces(environment: Environment) -> list[Any]:
    return [space for _, space in leaves(environment.observation_space)]
