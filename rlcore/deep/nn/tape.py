"""Tapes: record the torch operators of a small computation once, then replay them without torch's overhead.

On a 64 × 64 network, arithmetic is the smaller part of an update. The rest is Python, views, allocations, and building
and walking autograd's graph, all of which is the same every time. So a function runs once as written, autograd
included, while a tape records each kernel that it calls. After that only the kernels run, on the same memory, and give
the same numbers. To step through every call in a debugger, set `MOST_TAPES` to 0.

A taped function must follow two rules. Whatever changes between calls is an array argument, a setting, or a tensor
that is changed in place. And it never reads a tensor's values into Python, so it cannot branch on them.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import partial
from threading import Lock
from typing import Any, NamedTuple, TypeVar

import numpy as np
import torch
from torch import Tensor, UntypedStorage
from torch.utils._python_dispatch import TorchDispatchMode

from rlcore.deep.nn.kernels import kernel_of
from rlcore.deep.nn.layers import Dense
from rlcore.deep.nn.networks import Network

Result = TypeVar("Result")
Scratch = dict[int, list[UntypedStorage]]  # by size

MOST_TAPES = 8  # of one learner
_MOST_ACTIVATIONS = 2**19  # in one pass; beyond that the arithmetic is the cost, and a tape would only hold memory
_ARRAYS = (np.ndarray, Tensor)
_NO_WORK = {"aten::_unsafe_view", "aten::scalar_tensor"}  # a view that is not declared as one, and a constant
_RECORDING = Lock()  # torch keeps one flag for all threads, to say that some mode is on


class Tapes:
    """A learner's tapes, one for each function and shape. Convolutions, large batches and GPUs run as written."""

    def __init__(self, network: Network) -> None:
        widths = [layer.outputs for layer in network.layers if isinstance(layer, Dense)]
        suits = network.flat.is_cpu and len(widths) == len(network.layers)
        self._largest_batch = _MOST_ACTIVATIONS // (len(network.flat) * sum(widths)) if suits else 0
        self._as_tensor = partial(torch.as_tensor, device=network.flat.device)
        self._tapes: dict[tuple[Any, ...], Tape] = {}
        self._scratch: Scratch = defaultdict(list)
        self._settings: object = None

    def run(self, function: Callable[..., Result], settings: object, *given: Any) -> Result:
        """`function(*given)`, with NumPy arrays turned into tensors. The first array is shaped (seeds, batch, …).

        The next call overwrites the result. Use `cloned` to keep it.
        """
        if settings is not self._settings:  # a tape has their values built in
            self._tapes, self._settings = {}, settings
        arrays = _arrays_in(given)
        key = function.__code__, *[array.shape for array in arrays]
        if key in self._tapes:
            self._tapes[key].replay(arrays)
        elif arrays[0].shape[1] <= self._largest_batch and len(self._tapes) < MOST_TAPES:
            self._tapes[key] = Tape(function, given, self._scratch)
        else:
            return function(*_with_each(self._as_tensor, given))
        result: Result = self._tapes[key].result
        return result

    def __getstate__(self) -> dict[str, Any]:
        """A copied learner has its own memory, so it must record its own tapes."""
        return vars(self) | {"_tapes": {}, "_scratch": defaultdict(list)}


def cloned(result: Result) -> Result:
    """A copy of a tape's result, which the tape's next run does not overwrite."""
    return _with_each(lambda tensor: tensor.detach().clone(), result)


class Use(NamedTuple):
    """The input and output tensors of one kernel."""

    given: list[Tensor]
    made: list[Tensor]


class Tape(TorchDispatchMode):
    def __init__(self, function: Callable[..., Any], given: tuple[Any, ...], scratch: Scratch) -> None:
        super().__init__()
        given = _with_each(lambda array: torch.tensor(np.asarray(array)), given)
        self._inputs = [tensor.numpy() for tensor in _arrays_in(given)]
        self._kernels: list[Callable[[], object]] = []
        self._uses: list[Use] = []
        with _RECORDING, self:
            result = function(*given)
        self.result = _with_each(Tensor.detach, result)
        _reuse_memory(self._uses, _arrays_in([self.result]), scratch)

    def replay(self, arrays: list[Any]) -> None:
        for own, array in zip(self._inputs, arrays, strict=True):
            own[...] = array if type(array) is np.ndarray else array.numpy()
        for kernel in self._kernels:
            kernel()

    def __torch_dispatch__(self, operator: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        """Torch calls this in place of each operator, forward or backward."""
        result = operator(*args, **(kwargs := kwargs or {}))
        if not (operator.is_view or operator.name() in _NO_WORK):
            args, outputs = _with_each(Tensor.detach, (args, result))  # the same memory, which autograd does not follow
            made = [] if operator._schema.is_mutable else _arrays_in([outputs])
            self._kernels.append(kernel_of(operator, args, kwargs, made))
            self._uses.append(Use(_arrays_in(args), made))
        return result

    @classmethod
    def _should_skip_dynamo(cls) -> bool:
        return False  # or torch would spend a second importing its compiler


def _reuse_memory(uses: list[Use], results: list[Tensor], scratch: Scratch) -> None:
    """Put each temporary in memory that earlier ones no longer need, so that all of it stays in the CPU cache."""
    last_use = {_address(tensor): at for at, use in enumerate(uses) for tensor in use.given + use.made}
    result_addresses = set(map(_address, results))
    storages: dict[int, UntypedStorage] = {}
    for at, (given, made) in enumerate(uses):
        for tensor in made:
            if _address(tensor) not in result_addresses:
                spare = scratch[tensor.untyped_storage().nbytes()]
                storages[_address(tensor)] = spare.pop() if spare else tensor.untyped_storage()
        moving = [(tensor, _address(tensor)) for tensor in given + made if _address(tensor) in storages]
        for tensor, address in moving:
            tensor.set_(storages[address], tensor.storage_offset(), tensor.shape, tensor.stride())
        for address in {address for _, address in moving if last_use[address] == at}:
            scratch[storages[address].nbytes()].append(storages.pop(address))


def _address(tensor: Tensor) -> int:
    return tensor.untyped_storage().data_ptr()


def _arrays_in(nest: Sequence[Any]) -> list[Any]:
    found = []
    for part in nest:
        if isinstance(part, _ARRAYS):
            found.append(part)
        elif isinstance(part, list | tuple):
            found += _arrays_in(part)
    return found


def _with_each(change: Callable[[Any], Any], nest: Result) -> Result:
    """Map a function over the arrays in nested lists, tuples and named tuples."""
    if isinstance(nest, list | tuple):
        remake: Callable[[Any], Result] = getattr(nest, "_make", type(nest))
        return remake([_with_each(change, part) for part in nest])
    changed: Result = change(nest) if isinstance(nest, _ARRAYS) else nest
    return changed
