"""A function of a module and some arrays, recorded once and then bound to any number of modules like it."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache, partial
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from rlcore.core.pausing import pause_point
from rlcore.core.settings import Settings
from rlcore.deep.binding import Function, address_of, bind, entry_of, from_python
from rlcore.deep.native.assembly import Code, assemble
from rlcore.deep.native.instructions import Unsupported
from rlcore.deep.native.interpreter import HEADER_WORDS, PROGRESS, interpret
from rlcore.deep.native.recording import record
from rlcore.deep.nn.hardware import torch_threads
from rlcore.deep.nn.primitives import KERNELS

Results = dict[str, np.ndarray]
_TRIAL_LENGTHS = (251, 257)  # primes, so that no other size is likely to be a multiple
_OF_EVERY_MODULE = frozenset(vars(nn.Module()))
_LINE = 16  # floats in a line of the cache


def contents(module: nn.Module) -> tuple[list[Tensor], list[nn.Module]]:
    """The tensors that a module holds, and its modules. Their order is the same for modules that were made alike."""
    tensors, modules, seen, waiting = [], [], set(), list[Any]([module])
    while waiting:
        kind = _kind_of((each := waiting.pop()).__class__)
        if kind is Tensor:
            tensors.append(each)
        elif kind in (list, tuple, dict):
            waiting += each.values() if kind is dict else each
        elif kind and id(each) not in seen:
            seen.add(id(each))
            own = vars(each)
            waiting += [own[name] for name in own if name not in _OF_EVERY_MODULE and _kind_of(own[name].__class__)]
            if kind is nn.Module:
                modules.append(each)
                waiting += *each._parameters.values(), *each._buffers.values(), *each._modules.values()
    return tensors, modules


@cache
def _kind_of(kind: Any) -> type | None:
    """Cached, since `isinstance` on abstract classes would take most of the time that a seed needs to start."""
    return next((each for each in (Tensor, nn.Module, Settings, list, tuple, dict) if issubclass(kind, each)), None)


@contextmanager
def _requiring_no_change(modules: Sequence[nn.Module]) -> Iterator[None]:
    """A replay would not repeat an assignment to an attribute or an addition to a list. Those are undone."""
    holders: list[Any] = [each for module in modules for each in (vars(module), module._buffers, module._parameters)]
    for own in map(vars, modules):
        holders += [own[name] for name in own if name not in _OF_EVERY_MODULE and type(own[name]) in (list, dict)]
    copies = [each.copy() for each in holders]
    try:
        yield
    finally:
        changed = [pair for pair in zip(holders, copies, strict=True) if _identities(pair[0]) != _identities(pair[1])]
        for holder, copy in changed:
            holder.clear()
            (holder.extend if isinstance(holder, list) else holder.update)(copy)
    if changed:
        raise Unsupported("a change to a module that is not made in place, in a tensor")


def _identities(holder: list[Any] | dict[Any, Any]) -> list[int]:
    return list(map(id, holder if isinstance(holder, list) else holder.values()))


class Program:
    """`function(module, *tensors)`, where the tensors are float32 arrays that it may read and write.

    The function must give the same operators at every call. So whatever changes is a tensor that belongs to the
    module and is changed in place, and loops are those of `rlcore.deep.nn.primitives`. It may branch on a tensor.
    The first `growing` arrays have `unit` rows for each unit of a length that is given at each call.
    """

    def __init__(
        self, function: Callable[..., Any], module: nn.Module, arrays: Sequence[np.ndarray], growing: int, unit: int
    ) -> None:
        """It raises `Unsupported` if the function is one for eager torch."""
        (own, modules), recordings = contents(module), []
        for declared in KERNELS.items():  # all of them, so that other settings need no compiling
            entry_of(*declared)
        lengths = _TRIAL_LENGTHS if growing else (0,)
        for length in lengths:
            shapes = [
                (unit * length, *each.shape[1:]) if at < growing else each.shape for at, each in enumerate(arrays)
            ]
            tensors = [torch.empty(max(int(np.prod(shape)), 1)).resize_(shape) for shape in shapes]
            with _requiring_no_change(modules):
                recordings.append(record(partial(function, module, *tensors), own + tensors, modules, length))
        self._code, self._callbacks = assemble(recordings, lengths, len(own) + len(arrays)), recordings[0].callbacks
        self._growing, self._unit, self._shapes = growing, unit, [tensor.shape for tensor in own]
        self._constants = list(map(address_of, self._code.constants))
        positions = np.flatnonzero(self._code.words[1])
        self._patched = positions, self._code.words[1, positions]

    def bind(self, module: nn.Module, arrays: Sequence[np.ndarray]) -> tuple[Function, Callable[[], Results]]:
        """The function for this module and these arrays, and one that copies the results of its latest call."""
        code, (own, modules) = self._code, contents(module)
        if [tensor.shape for tensor in own] != self._shapes:
            raise ValueError(f"Each seed's {type(module).__name__} must hold tensors of the same shapes.")
        sizes = code.slot_sizes[0] + code.slot_sizes[1] * (len(arrays[0]) // self._unit if self._growing else 0)
        # An odd number of lines each, or large slots would all start at the same place in the cache.
        starts = np.cumsum([0, *(-(-np.maximum(sizes, 0) // _LINE) | 1)]) * 4 * _LINE
        scratch = np.empty(starts[-1] // 4 + _LINE, np.float32)
        starts += -(-address_of(scratch) // (4 * _LINE)) * 4 * _LINE
        callbacks = [from_python(partial(_call_method, method, modules[at])) for at, method in self._callbacks]
        given = [*(tensor.untyped_storage().data_ptr() for tensor in own), *map(address_of, arrays)]
        bases = [0, *starts[:-1].tolist(), *self._constants, *given, *(each.pair[0] for each in callbacks)]
        words = code.words[0] + np.array(bases, np.int64)[code.relative_to]
        patches = np.column_stack([self._patched[0], words[self._patched[0]], self._patched[1]])
        progress, pause = np.zeros(1, PROGRESS)[0], from_python(lambda _: pause_point())
        function = bind(interpret, words, np.ascontiguousarray(patches), progress, pause)
        function.keep(scratch, own, arrays, callbacks, code)
        return function, lambda: dict(_results(code, words, progress, function))


def _call_method(method: Callable[[Any], None], module: nn.Module, _: int) -> None:
    with torch_threads(1), torch.no_grad():
        method(module)


def _results(code: Code, words: np.ndarray, progress: Any, alive: Function) -> Iterator[tuple[str, np.ndarray]]:
    if not progress["returned_at"]:
        return
    position = (int(progress["returned_at"]) - address_of(words)) // 8
    rest = iter(words[position + HEADER_WORDS : position + words[position + 2] // 8].tolist())
    for name, (rank, dtype) in code.results[position].items():
        address, shape, strides = next(rest), [next(rest) for _ in range(rank)], [4 * next(rest) for _ in range(rank)]
        values = np.array(_Memory(address, shape, strides))
        yield name, values if dtype == torch.float32 else values.astype(bool if dtype == torch.bool else np.int64)


class _Memory:
    """Floats at an address, for NumPy to read."""

    def __init__(self, address: int, shape: list[int], strides: list[int]) -> None:
        layout = {"data": (address, True), "shape": tuple(shape), "strides": tuple(strides)}
        self.__array_interface__ = layout | {"typestr": np.dtype(np.float32).str, "version": 3}
