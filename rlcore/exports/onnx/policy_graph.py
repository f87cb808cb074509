"""An agent's greedy policy as the nodes of a graph, from arrays of observations to arrays of actions."""

from collections.abc import Callable, Iterator, Sequence
from math import prod
from typing import Any

import numpy as np
from gymnasium import Space, spaces

from rlcore.envs.environment import Environment
from rlcore.envs.playing import choose
from rlcore.envs.spaces.bounds import Bounds
from rlcore.envs.spaces.encoding import Pictures, States
from rlcore.envs.spaces.numbering import Numbering, discretise, number_space
from rlcore.envs.spaces.observations import Keys, part_of
from rlcore.exports.onnx.graph import Value

_MAX_STATES = 2_000_000


def batches(space: Space[Any], samples: Sequence[Any], name: str) -> dict[str, np.ndarray]:
    """A batch for each array of the space, under names such as "observation" or "observation.image"."""
    arrays = {}
    for keys, part in _array_spaces(space):
        batch = np.array([part_of(sample, keys) for sample in samples], part.dtype)
        arrays[".".join(map(str, (name, *keys)))] = batch.reshape(-1, *part.shape)
    return arrays


def greedy_actions(inputs: list[Value], agent: Any, act: Callable[..., Any], environment: Environment) -> list[Value]:
    """An agent that observes discrete states becomes a lookup table. Any other keeps its network or tile coding.

    If the environment has action masks, they are the last input.
    """
    obs, mask = (inputs[:-1], inputs[-1]) if environment.has_masks else (inputs, None)
    policy = getattr(agent, "frozen_policy", None)
    if policy is None or isinstance(policy.interface.encoder, States):
        states = discretise(environment.axes) if environment.axes else number_space(environment.observation_space)
        assert states
        if states.size > _MAX_STATES:
            raise ValueError(
                f"This environment has {states.size:,} states; an exported table holds {_MAX_STATES:,} at most."
            )
        state, observations = _state_index(obs, environment), map(states.decode, range(states.size))
        if mask is None:
            return _look_up(state, list(map(act, observations)), environment)
        actions = environment.numberings()[1]
        scores = (
            _networks().scores_of_states(policy) if policy else [_ranks(act, each, actions) for each in observations]
        )
        return _best(state.rows_of(np.array(scores, np.float32)), mask, actions, environment)
    encoded = _encode(obs, environment, policy.interface.encoder)
    actions, choice = policy.interface.actions, _networks().network_outputs(policy, encoded)
    if not isinstance(actions, Bounds):
        return _best(choice, mask, actions, environment)
    scaled: Any = actions.scale(choice)
    outputs, start = [], 0
    for _, part in _array_spaces(environment.action_space):
        stop = start + prod(part.shape)
        outputs.append(scaled.slice(start, stop, 1).astype(part.dtype).reshape(-1, *part.shape))
        start = stop
    return outputs


def _networks() -> Any:
    from rlcore.exports.onnx import networks  # it loads torch, which a table does not need

    return networks


def _ranks(act: Callable[..., Any], observation: Any, actions: Numbering) -> np.ndarray:
    """A score for each action of any agent: the order in which it chooses them, as each in turn becomes illegal."""
    ranks = np.zeros(actions.size)
    for rank in range(actions.size - 1, 0, -1):
        ranks[actions.encode(choose(act, observation, ranks == 0))] = rank
    return ranks


def _best(scores: Value, mask: Value | None, actions: Numbering, environment: Environment) -> list[Value]:
    legal = scores if mask is None else mask.apply("Where", scores, np.float32(-np.inf), dtype=np.float32)
    return _look_up(legal.argmax(1), [actions.decode(index) for index in range(actions.size)], environment)


def _look_up(index: Value, actions: Sequence[Any], environment: Environment) -> list[Value]:
    return [index.rows_of(table) for table in batches(environment.action_space, actions, "action").values()]


def _state_index(obs: list[Value], environment: Environment) -> Value:
    """As `Environment.numberings` gives it: the first quantity is the most significant digit."""
    if environment.axes:
        _, low, high, sizes = map(np.array, zip(*environment.axes, strict=True))
        bins = (obs[0].astype(np.float64) - low) * (sizes / (high - low))
        digits = np.minimum(np.maximum(bins, 0), sizes - 1).astype(np.int64)
    else:
        parts = [_digits(*pair) for pair in _with_spaces(obs, environment)]
        digits, sizes = _concatenate([part[0] for part in parts]), np.concatenate([part[1] for part in parts])
    return (digits * np.cumprod([1, *sizes[:0:-1]])[::-1]).sum(1)


def _encode(obs: list[Value], environment: Environment, encoder: Any) -> Value:
    """As `Encoder.encode` does, for a batch."""
    if isinstance(encoder, Pictures):
        images, shape = obs[0].astype(np.float32), environment.observation_space.shape or ()
        channels_last = len(shape) == 3 and shape != encoder.shape
        return images.apply("Transpose", perm=[0, 3, 1, 2]) if channels_last else images.reshape(-1, *encoder.shape)
    columns, origin = [], getattr(encoder, "origin", None)
    dtype = np.float32 if origin is None else np.float64
    for value, space in _with_spaces(obs, environment):
        if isinstance(space, spaces.Box | spaces.MultiBinary):
            columns.append(value.astype(dtype).reshape(-1, prod(space.shape)))
        else:
            digits, sizes = _digits(value, space)
            columns += [
                digits.slice(at, at + 1, 1).apply("Equal", np.arange(size), dtype=bool).astype(dtype)  # one-hot
                for at, size in enumerate(sizes)
            ]
    return _concatenate(columns) if origin is None else (_concatenate(columns) - origin).astype(np.float32)


def _digits(value: Value, space: Any) -> tuple[Value, np.ndarray]:
    """Discrete quantities counted from 0, shaped (batch, quantities), and how many values each has."""
    if isinstance(space, spaces.Discrete):
        start, sizes = space.start, space.n
    elif isinstance(space, spaces.MultiDiscrete):
        start, sizes = space.start, space.nvec
    elif isinstance(space, spaces.Box):  # of integers
        start, sizes = space.low, space.high.astype(np.int64) - space.low + 1
    else:
        start, sizes = 0, np.full(space.shape, 2)
    start, sizes = np.ravel(start).astype(np.int64), np.ravel(sizes).astype(np.int64)
    return value.astype(np.int64).reshape(-1, len(sizes)) - start, sizes


def _concatenate(columns: list[Value]) -> Value:
    return columns[0].apply("Concat", *columns[1:], axis=1)


def _with_spaces(obs: list[Value], environment: Environment) -> Iterator[tuple[Value, Any]]:
    return zip(obs, (space for _, space in _array_spaces(environment.observation_space)), strict=True)


def _array_spaces(space: Space[Any], keys: Keys = ()) -> Iterator[tuple[Keys, Any]]:
    """The parts of a space that are one array each, and the keys that lead to them. A tuple of integers is one."""
    if isinstance(space, spaces.Tuple) and all(isinstance(part, spaces.Discrete) for part in space):
        parts: Any = space.spaces
        yield keys, spaces.MultiDiscrete([part.n for part in parts], start=[part.start for part in parts])
    elif isinstance(space, spaces.Tuple | spaces.Dict):
        for key, part in space.items() if isinstance(space, spaces.Dict) else enumerate(space):
            yield from _array_spaces(part, (*keys, key))
    elif isinstance(space, spaces.Box | spaces.Discrete | spaces.MultiDiscrete | spaces.MultiBinary):
        yield keys, space
    else:
        raise ValueError(f"ONNX takes arrays, and {space} holds none. Wrap the environment so that it gives arrays.")
