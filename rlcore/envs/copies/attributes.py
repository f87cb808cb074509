"""The numbers that an instance of a user's class holds, as plain data that a file can keep without pickling.

They are put back into a new instance. Whatever is not data, such as a function, stays as `__init__` made it.
"""

import json
import random
import sys
from collections import deque
from collections.abc import Callable, Iterable, Set
from copy import deepcopy
from enum import Enum
from io import BytesIO
from math import prod
from types import SimpleNamespace
from typing import Any, NamedTuple

import gymnasium as gym
import numpy as np
from gymnasium.wrappers.utils import RunningMeanStd

from rlcore.envs.user.mistakes import is_users

# What is larger is taken for a replay buffer, which no policy needs.
_MOST_ITEMS, _MOST_ARRAY_BYTES = 10_000, 50_000_000
_SEQUENCES: dict[str, type] = {"list": list, "tuple": tuple, "deque": deque, "set": set, "frozenset": frozenset}
_ARRAY_KINDS = "biufSU"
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


def pack(value: Any, with_text: bool = True, outside: Iterable[Any] = (), most_items: float = _MOST_ITEMS) -> Packed:
    """The objects `outside` are left out. So is text, other than a dict's keys, unless it is `with_text`."""
    data = BytesIO()

    def node(value: Any, parents: tuple[int, ...], is_key: bool = False) -> Node:
        def inner(part: Any, is_key: bool = is_key) -> Node:
            return node(part, (*parents, id(value)), is_key)

        if id(value) in parents or (_is_text(value) and not (with_text or is_key)):
            return _LEFT_OUT
        if isinstance(value, Enum):
            return ["member", value.name]
        if isinstance(value, np.ndarray | np.generic) or _is_tensor(value):
            return _pack_array(value, data)
        if value is None or isinstance(value, bool | int | float | str):
            return ["plain", value]
        if isinstance(value, dict):
            return ["dict", [[inner(key, True), inner(item)] for key, item in value.items()]]
        for name, kind in _SEQUENCES.items():
            if isinstance(value, kind):
                items: Any = sorted(value, key=repr) if isinstance(value, Set) else value
                return [name, list(map(inner, items))] if len(items) <= most_items else _LEFT_OUT
        for kind, (get_state, _) in _GENERATORS.items():
            if isinstance(value, kind):
                return ["generator", inner(get_state(value), True)]
        if _holds_data(value):
            return ["object", {name: inner(part) for name, part in vars(value).items()}]
        return _LEFT_OUT

    return Packed(json.dumps(node(value, tuple(map(id, outside)))), data.getvalue())


def unpack(packed: Packed, into: Any = None, with_text: bool = True) -> Any:
    """Objects are filled in, or copied from those beside them. Data that does not fit them may raise any error."""
    return _unpack(json.loads(packed.tree), BytesIO(packed.data), into, with_text)


def _pack_array(value: Any, data: BytesIO) -> Node:
    array = value.numpy(force=True) if _is_tensor(value) else np.asarray(value)
    if array.dtype.kind not in _ARRAY_KINDS or array.nbytes > _MOST_ARRAY_BYTES:
        return _LEFT_OUT
    data.write(array.tobytes())
    kind = "tensor" if _is_tensor(value) else "array" if isinstance(value, np.ndarray) else "scalar"
    return [kind, [array.dtype.str, array.shape]]


def _unpack(node: Node, data: BytesIO, present: Any, with_text: bool) -> Any:
    """`present` is what the new instance has in this place."""
    kind, content = node
    match kind:
        case "plain" | "array" | "scalar" | "tensor":
            value = content if kind == "plain" else _unpack_array(kind, content[0], content[1], data, present)
            if isinstance(value, list | dict) or (_is_text(value) and not with_text):
                raise ValueError("Only a number may be here.")
            return value
        case "member" if isinstance(present, Enum):
            return type(present)[content]
        case "dict":
            return _unpack_dict(content, data, present, with_text)
        case _ if kind in _SEQUENCES:
            return _unpack_sequence(_SEQUENCES[kind], content, data, present, with_text)
        case "generator":
            state = _unpack(content, data, None, True)
            for generator, (_, set_state) in _GENERATORS.items():
                if isinstance(present, generator):
                    set_state(present, state)
        case "object":
            attributes = vars(present) if _holds_data(present) else {}
            for name, part in content.items():
                restored = _unpack(part, data, attributes.get(name), with_text)
                if part != _LEFT_OUT and not isinstance(restored, str):  # a file must not choose a path to write to
                    attributes[name] = restored
    return present


def _unpack_dict(pairs: list[list[Node]], data: BytesIO, present: Any, with_text: bool) -> dict[Any, Any]:
    restored, items = present if isinstance(present, dict) else {}, {}  # so that a defaultdict stays one
    for key_node, item in pairs:
        key = _unpack(key_node, data, None, True)
        known = key in restored or getattr(restored, "default_factory", None)
        items[key] = _unpack(item, data, restored[key] if known else _like(item, restored.values()), with_text)
    restored.clear()
    restored.update(items)
    return restored


def _unpack_sequence(kind: type, nodes: list[Node], data: BytesIO, present: Any, with_text: bool) -> Any:
    parts = list(present) if isinstance(present, list | tuple | deque | Set) else []
    items = [
        _unpack(node, data, parts[at] if at < len(parts) else _like(node, parts), with_text)
        for at, node in enumerate(nodes)
    ]
    return deque(items, present.maxlen) if isinstance(present, deque) else getattr(present, "_make", kind)(items)


def _like(node: Node, neighbours: Iterable[Any]) -> Any:
    """What to fill in where the new instance has fewer items, as one with fewer obstacles does."""
    return deepcopy(next(iter(neighbours), None)) if node[0] in ("object", "member", "tuple") else None


def _unpack_array(kind: str, dtype: str, shape: list[int], data: BytesIO, present: Any) -> Any:
    if np.dtype(dtype).kind not in _ARRAY_KINDS or min(shape, default=0) < 0:
        raise ValueError("An array must hold plain numbers or text.")
    array = np.frombuffer(data.read(prod(shape) * np.dtype(dtype).itemsize), dtype).reshape(shape).copy()
    if kind != "tensor":
        return array if kind == "array" else array[()]
    tensor = sys.modules["torch"].from_numpy(array)
    if not _is_tensor(present):
        return tensor
    present.data = tensor.to(present.device)  # so that a parameter stays one
    return present


def _is_text(value: Any) -> bool:
    return value.dtype.kind in "SU" if isinstance(value, np.ndarray | np.generic) else isinstance(value, str)


def _is_tensor(value: Any) -> bool:
    return "torch" in sys.modules and isinstance(value, sys.modules["torch"].Tensor)


def _holds_data(value: Any) -> bool:
    """Whether it is a space, running statistics, or of a class of the user's or of their packages, such as torch."""
    module = sys.modules.get(type(value).__module__)
    is_theirs = type(value).__module__ != "builtins" and is_users(getattr(module, "__file__", None) or "")
    is_instance = hasattr(value, "__dict__") and not isinstance(value, type | Enum)
    return is_instance and (is_theirs or isinstance(value, SimpleNamespace | gym.Space | RunningMeanStd))
