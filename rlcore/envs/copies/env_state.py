"""The attributes of an environment and its wrappers, and how some of them are moved to another copy of it.

The pickles here are made and read by this program alone. They never reach a file: `saving.py` writes plain numbers.
"""

import pickle
import random
import sys
import sysconfig
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from hashlib import blake2b
from io import BytesIO
from types import FunctionType, ModuleType
from typing import Any, NamedTuple

import gymnasium as gym
import numpy as np

from rlcore.envs.builtin.known import layers
from rlcore.envs.user.guard import Guard

GENERATORS = (np.random.Generator, np.random.RandomState, random.Random)
# The rest of what Gymnasium's own wrappers hold belongs to one episode, or is only for reports.
_LEARNED_BY_GYMNASIUM = ("obs_rms", "return_rms", "discounted_reward", "func")
_NEVER_MOVED = ("env", "spec", "render_mode", "_np_random", "_np_random_seed", "_saved_kwargs", "_cached_spec")
_DATA_PACKAGES = ("numpy", "pandas", "scipy", "networkx", "sklearn", "gymnasium", "rlcore")
_INSTALLED = sysconfig.get_paths()["purelib"], sysconfig.get_paths()["platlib"]

Env = gym.Env[Any, Any]


class Attribute(NamedTuple):
    owner: Any  # the environment, a wrapper, or a cell of a function's closure
    name: str
    is_wrappers: bool

    @property
    def value(self) -> Any:
        return getattr(self.owner, self.name)


class Pickled(NamedTuple):
    """Values, apart from what is not to be copied: classes, functions, random generators and the layers themselves."""

    data: bytes
    references: list[Any]  # a layer is given by its depth

    @property
    def digest(self) -> bytes:
        names = [getattr(each, "__qualname__", "") for each in self.references]
        return blake2b(self.data + repr(names).encode(), digest_size=16).digest()

    @property
    def is_plain(self) -> bool:
        """Whether it is data. An object of an installed simulator may be tied to others in ways that Python hides."""
        return not any(_is_installed(each) for each in self.references if isinstance(each, type))


class EnvState(NamedTuple):
    """Some attributes of one copy, as they were at one moment."""

    values: Pickled  # of one dict, so that attributes which share an object still do
    keys: frozenset[str]

    def only(self, keys: Iterable[str]) -> "EnvState":
        return self._replace(keys=self.keys.intersection(keys))


def own_layers(env: Env) -> list[Any]:
    """The innermost first, so that a layer's depth does not depend on what is wrapped around it."""
    return [layer for layer in layers(env)[::-1] if not isinstance(layer, Guard)]


def attributes(env: Env) -> dict[str, Attribute]:
    """By a key such as "2.NormalizeObservation.obs_rms"."""
    found: dict[str, Attribute] = {}
    for depth, layer in enumerate(own_layers(env)):
        is_gymnasiums = type(layer).__module__.startswith("gymnasium.wrappers")
        for name, value in list(vars(layer).items()):
            if (
                name in _NEVER_MOVED
                or name.startswith("_rlcore")
                or (is_gymnasiums and name not in _LEARNED_BY_GYMNASIUM)
            ):
                continue
            key = f"{depth}.{type(layer).__name__}.{name}"
            if isinstance(value, FunctionType):
                found |= {f"{key}.{free}": Attribute(cell, "cell_contents", depth > 0) for free, cell in _cells(value)}
            else:
                found[key] = Attribute(layer, name, depth > 0)
    return found


def title_of(keys: Iterable[str]) -> str:
    return ", ".join(sorted(key.partition(".")[2] for key in keys))


def pickled(value: Any, env: Env, keeps_identity: bool = True) -> Pickled | None:
    """None for what cannot be copied, such as an open file."""
    pickler = _Pickler(file := BytesIO(), own_layers(env))
    pickler.fast = not keeps_identity
    try:
        pickler.dump(repr(value) if isinstance(value, gym.Space) else value)  # sampling changes a space's insides
    except Exception:  # whatever a class's own __reduce__ or __getstate__ raises
        return None
    return Pickled(file.getvalue(), pickler.references)


def take(env: Env, keys: Collection[str]) -> EnvState:
    values = pickled({key: each.value for key, each in attributes(env).items() if key in keys}, env)
    return EnvState(values, frozenset(keys)) if values else EnvState(Pickled(b"", []), frozenset())


def put(env: Env, state: EnvState) -> None:
    assign(env, values_for(env, state))


def values_for(env: Env, state: EnvState) -> dict[str, Any]:
    """New values for this copy. They hold its own random generators, or all copies would play the same episode."""
    if not state.keys:
        return {}
    own = generators(env, state.keys) if any(map(_is_generator, state.values.references)) else []
    values = _Unpickler(state.values, own_layers(env), iter(own)).load()
    return {key: value for key, value in values.items() if key in state.keys}


def assign(env: Env, values: dict[str, Any]) -> None:
    present, by_depth = attributes(env), own_layers(env)
    for key, value in values.items():
        depth, _, name, *in_closure = key.split(".")
        if key in present:
            setattr(present[key].owner, present[key].name, value)
        elif not in_closure and name not in vars(by_depth[int(depth)]):
            setattr(by_depth[int(depth)], name, value)


def generators(env: Env, keys: Collection[str] | None = None) -> list[Any]:
    """The random generators within these attributes, or within all."""
    chosen = (each for key, each in attributes(env).items() if keys is None or key in keys)
    pickles = filter(None, (pickled(each.value, env) for each in chosen))
    return [reference for each in pickles for reference in each.references if _is_generator(reference)]


def _is_generator(value: Any) -> bool:
    return isinstance(value, GENERATORS)


def _cells(function: FunctionType) -> Iterator[tuple[str, Any]]:
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
        with suppress(ValueError):  # the variable has no value yet
            if not isinstance(cell.cell_contents, gym.Env | FunctionType):
                yield name, cell


def _is_installed(kind: type) -> bool:
    file = getattr(sys.modules.get(kind.__module__), "__file__", None) or ""
    return file.startswith(_INSTALLED) and kind.__module__.partition(".")[0] not in _DATA_PACKAGES


def _reference(index: int) -> Any:
    """Only its name is used: `_Unpickler` looks the reference up."""
    raise NotImplementedError


class _Pickler(pickle.Pickler):
    def __init__(self, file: BytesIO, by_depth: list[Any]) -> None:
        super().__init__(file, pickle.HIGHEST_PROTOCOL)
        self._depths = {id(layer): depth for depth, layer in enumerate(by_depth)}
        self.references: list[Any] = []

    def reducer_override(self, value: Any) -> Any:
        is_kept = isinstance(value, (type, FunctionType, ModuleType, *GENERATORS)) and value is not _reference
        if not is_kept and id(value) not in self._depths:
            return NotImplemented
        self.references.append(self._depths.get(id(value), value))
        return _reference, (len(self.references) - 1,)


class _Unpickler(pickle.Unpickler):
    def __init__(self, values: Pickled, by_depth: list[Any], own_generators: Iterator[Any]) -> None:
        super().__init__(BytesIO(values.data))
        self._references, self._layers, self._generators = values.references, by_depth, own_generators

    def find_class(self, module: str, name: str) -> Any:
        return self._look_up if (module, name) == (__name__, _reference.__name__) else super().find_class(module, name)

    def _look_up(self, index: int) -> Any:
        reference = self._references[index]
        if _is_generator(reference):
            own = next(self._generators, None)
            if type(own) is type(reference):
                return own
            return np.random.default_rng() if isinstance(reference, np.random.Generator) else type(reference)()
        return self._layers[reference] if isinstance(reference, int) else reference
