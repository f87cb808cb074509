"""Running the same small computation thousands of times without paying for torch's bookkeeping each time.

On a network of 64 by 64, arithmetic is the smaller part of an update. The rest is Python, views, allocations, and
building and walking autograd's graph, and it comes out the same every time. So a function runs once as it is written,
autograd included, while a tape notes each kernel that it leads to. From then on the kernels alone run again, on the
same memory, and give the same numbers. To follow every call in a debugger, set `MOST_TAPES` to 0.

What is taped must obey two rules. All that changes between calls is an array among its arguments, a setting, or a
tensor that is changed in place. And it never reads a tensor's numbers into Python, so it cannot branch on them.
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
        """`function(*given)`, with tensors for the arrays, also inside tuples. The first is shaped (seeds, batch, …).

        The next call overwrites the result: `kept` makes a copy.
        """
        if settings is not self._settings:  # a tape holds their values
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
        """A copy of a learner has other memory, so it records its own."""
        return vars(self) | {"_tapes": {}, "_scratch": defaultdict(list)}


def kept(result: Result) -> Result:
    """A copy of a tape's result that outlasts its next run."""
    return _with_each(lambda tensor: tensor.detach().clone(), result)


class Use(NamedTuple):
    """The tensors of one kernel."""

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
    """Move each passing value into memory that earlier ones are done with, so that all of it stays in the cache."""
    last_use = {_place(tensor): at for at, use in enumerate(uses) for tensor in use.given + use.made}
    lasting = set(map(_place, results))
    homes: dict[int, UntypedStorage] = {}
    for at, (given, made) in enumerate(uses):
        for tensor in made:
            if _place(tensor) not in lasting:
                spare = scratch[tensor.untyped_storage().nbytes()]
                homes[_place(tensor)] = spare.pop() if spare else tensor.untyped_storage()
        moving = [(tensor, _place(tensor)) for tensor in given + made if _place(tensor) in homes]
        for tensor, place in moving:
            tensor.set_(homes[place], tensor.storage_offset(), tensor.shape, tensor.stride())
        for place in {place for _, place in moving if last_use[place] == at}:
            scratch[homes[place].nbytes()].append(homes.pop(place))


def _place(tensor: Tensor) -> int:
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
    """The same lists and tuples, named or not, with each array in them changed."""
    if isinstance(nest, list | tuple):
        remake: Callable[[Any], Result] = getattr(nest, "_make", type(nest))
        return remake([_with_each(change, part) for part in nest])
    changed: Result = change(nest) if isinstance(nest, _ARRAYS) else nest
    return changed
