"""The numbers that an instance of a user's class holds, as plain data that a file can keep without pickling.

They are put back into a new instance. Whatever is not data, such as a function, stays as `__init__` made it.
"""

import json
import random
import sys
from collections import deque
from collections.abc import Callable
from io import BytesIO
from math import prod
from types import SimpleNamespace
from typing import Any, NamedTuple

import gymnasium as gym
import numpy as np

from rlcore.envs.user.mistakes import is_users

# What is larger is taken for a replay buffer, which no policy needs.
_MOST_ITEMS, _MOST_ARRAY_BYTES = 10_000, 50_000_000
_SEQUENCES: dict[str, type] = {"list": list, "tuple": tuple, "deque": deque}
_LEFT_OUT = ["left out", None]

# How to get and to set the state of each kind of random generator.
_GENERATORS: dict[type, tuple[Callable[[Any], Any], Callable[[Any, Any], Any]]] = {
    np.random.Generator: (
        lambda each: each.bit_generator.state,
        lambda each, to: setattr(each.bit_generator, "state", to),
    ),
    np.random.RandomState: (np.random.RandomState.get_state, np.random.RandomState.set_state),
    random.Random: (random.Random.getstate, random.Random.setstate),
}

Node = list[Any]  # a kind of value, and its content


class Packed(NamedTuple):
    tree: str  # JSON
    data: bytes  # of its arrays, in the order of the tree


def pack(value: Any) -> Packed:
    data = BytesIO()
    return Packed(json.dumps(_pack(value, data, ())), data.getvalue())


def unpack(packed: Packed, into: Any = None) -> Any:
    """Objects are filled in, never made. Data that does not fit them may raise any error."""
    return _unpack(json.loads(packed.tree), BytesIO(packed.data), into)


def _pack(value: Any, data: BytesIO, parents: tuple[int, ...]) -> Node:
    def inner(part: Any) -> Node:
        return _LEFT_OUT if id(part) in parents else _pack(part, data, (*parents, id(value)))

    if value is None or isinstance(value, bool | int | float | str):
        return ["plain", value]
    if isinstance(value, np.ndarray | np.generic) or _is_tensor(value):
        return _pack_array(value, data)
    if isinstance(value, dict):
        return ["dict", [[inner(key), inner(item)] for key, item in value.items()]]
    for name, kind in _SEQUENCES.items():
        if isinstance(value, kind):
            items: Any = value
            return [name, list(map(inner, items))] if len(items) <= _MOST_ITEMS else _LEFT_OUT
    for kind, (get_state, _) in _GENERATORS.items():
        if isinstance(value, kind):
            return ["generator", inner(get_state(value))]
    if _holds_data(value):
        return ["object", {name: inner(part) for name, part in vars(value).items()}]
    return _LEFT_OUT


def _pack_array(value: Any, data: BytesIO) -> Node:
    array = value.numpy(force=True) if _is_tensor(value) else np.asarray(value)
    if array.dtype.kind not in "biuf" or array.nbytes > _MOST_ARRAY_BYTES:
        return _LEFT_OUT
    data.write(array.tobytes())
    kind = "tensor" if _is_tensor(value) else "array" if isinstance(value, np.ndarray) else "scalar"
    return [kind, [array.dtype.str, array.shape]]


def _unpack(node: Node, data: BytesIO, present: Any) -> Any:
    """`present` is what the new instance has in this place."""
    kind, content = node
    match kind:
        case "plain":
            return content
        case "array" | "scalar" | "tensor":
            dtype, shape = content
            return _unpack_array(kind, dtype, shape, data, present)
        case "dict":
            restored = present if isinstance(present, dict) else {}  # so that a defaultdict stays one
            for key_node, item in content:
                key = _unpack(key_node, data, None)
                known = key in restored or getattr(restored, "default_factory", None)
                restored[key] = _unpack(item, data, restored[key] if known else None)
            return restored
        case "list" | "tuple" | "deque":
            return _unpack_sequence(_SEQUENCES[kind], content, data, present)
        case "generator":
            state = _unpack(content, data, None)
            for generator, (_, set_state) in _GENERATORS.items():
                if isinstance(present, generator):
                    set_state(present, state)
        case "object":
            attributes = vars(present) if _holds_data(present) else {}
            for name, part in content.items():
                restored = _unpack(part, data, attributes.get(name))
                if part != _LEFT_OUT and not isinstance(restored, str):  # a file must not choose a path to write to
                    attributes[name] = restored
    return present


def _unpack_sequence(kind: type, nodes: list[Node], data: BytesIO, present: Any) -> Any:
    parts = dict(enumerate(present)) if isinstance(present, list | tuple | deque) else {}
    items = [_unpack(node, data, parts.get(at)) for at, node in enumerate(nodes)]
    return deque(items, present.maxlen) if isinstance(present, deque) else getattr(present, "_make", kind)(items)


def _unpack_array(kind: str, dtype: str, shape: list[int], data: BytesIO, present: Any) -> Any:
    if np.dtype(dtype).kind not in "biuf" or min(shape, default=0) < 0:
        raise ValueError("An array must hold plain numbers.")
    array = np.frombuffer(data.read(prod(shape) * np.dtype(dtype).itemsize), dtype).reshape(shape).copy()
    if kind != "tensor":
        return array if kind == "array" else array[()]
    tensor = sys.modules["torch"].from_numpy(array)
    if not _is_tensor(present):
        return tensor
    present.data = tensor.to(present.device)  # so that a parameter stays one
    return present


def _is_tensor(value: Any) -> bool:
    return "torch" in sys.modules and isinstance(value, sys.modules["torch"].Tensor)


def _holds_data(value: Any) -> bool:
    """Whether it is a space, or of a class of the user's or of a package of theirs, such as a layer of torch."""
    module = sys.modules.get(type(value).__module__)
    is_theirs = type(value).__module__ != "builtins" and is_users(getattr(module, "__file__", None) or "")
    is_instance = hasattr(value, "__dict__") and not isinstance(value, type)
    return is_instance and (is_theirs or isinstance(value, SimpleNamespace | gym.Space))
