"""Running a function once without computing anything, to find out which operators it calls, backward ones included.

Where it branches on a tensor, it runs again for the other outcome, and the instructions from there on are added.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import reduce
from threading import Lock
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.utils._python_dispatch import TorchDispatchMode

from rlcore.deep.binding import entry_of
from rlcore.deep.native.instructions import WORK_OF_AN_ELEMENT, Address, Buffer, Instruction, Unsupported, View
from rlcore.deep.native.lowering import Lowering, Operand
from rlcore.deep.native.matmul import RECTIFIED
from rlcore.deep.native.operators import BOOLEAN, COMPOSITE, ELEMENTWISE, KEEP_INTEGERS
from rlcore.deep.nn.primitives import KERNELS, RECORDER

_MOST_PATHS = 16
_RECORDING = Lock()  # torch keeps one flag for all threads, to say that some mode is on


class Recording(NamedTuple):
    instructions: list[Instruction]
    results: dict[Instruction, dict[str, tuple[int, torch.dtype]]]  # by the return: each one's rank and type
    callbacks: list[tuple[int, Callable[[Any], None]]]  # a module's position, and its method


class _Fork(NamedTuple):
    """Where a path leaves one that is recorded already. Up to there they share instructions and buffers."""

    outcomes: list[bool]
    instructions: list[Instruction]  # the last is the jump
    temporaries: list[Buffer]


def record(function: Callable[[], Any], given: Sequence[Tensor], modules: Sequence[object], length: int) -> Recording:
    """`given` are the tensors that outlast a call. Any other tensor that the function finds is a constant.

    `length` is that of the growing tensors in this recording, or 0 if there are none.
    """
    if not all(tensor.is_cpu for tensor in given):
        raise Unsupported("a GPU")
    recording, forks = Recording([], {}, []), [_Fork([], [], [])]
    places = [(_storage(tensor), Buffer("given", source=at)) for at, tensor in enumerate(given)]
    known: dict[Any, Buffer] = dict(places[::-1])
    with _RECORDING, torch.enable_grad():
        while forks:
            if len(recording.results) == _MOST_PATHS:
                raise Unsupported("so many branches")
            path = _Path(recording, forks, known, modules, length)
            token = RECORDER.set(path)
            try:
                with path:
                    results = function()
            except (RuntimeError, ValueError, IndexError) as error:  # if it is a mistake, eager torch will say so
                raise Unsupported(repr(error)) from error
            finally:
                RECORDER.reset(token)
            path.finish(results or {})
    return recording


def _storage(tensor: Tensor) -> int:
    return tensor.untyped_storage().data_ptr()


class _Path(TorchDispatchMode, Lowering):
    def __init__(
        self,
        recording: Recording,
        forks: list[_Fork],
        known: dict[Any, Buffer],
        modules: Sequence[object],
        length: int,
    ) -> None:
        super().__init__()
        self._recording, self._forks, self._fork = recording, forks, forks.pop()
        self._known, self._modules, self._length = known, modules, length
        self._instructions: list[Instruction] = []
        self._outcomes: list[bool] = []
        self._temporaries: dict[int, Buffer] = {}  # by the address of a storage
        self._tensors: list[Tensor] = []  # kept, so that no address is used twice
        self._is_lowering = False
        self._latest_clone = 0  # its storage
        self._reshaped: set[Buffer] = set()  # copies that eager torch, with its own layout, might not have made

    @classmethod
    def _should_skip_dynamo(cls) -> bool:
        return False  # or torch would spend a second importing its compiler

    def __torch_dispatch__(self, operator: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        """Torch calls this in place of each operator."""
        name, kwargs = operator.overloadpacket.__name__, kwargs or {}
        if name == "slice" and self._length and not self._is_lowering:
            self._require_any_length(*args)
        if name == "_unsafe_view" and _storage(args[0]) == self._latest_clone:
            self._reshaped.add(self._buffer(args[0]))
        if self._is_lowering or operator.is_view or name in ("_unsafe_view", "squeeze_", "unsqueeze_"):
            return operator(*args, **kwargs)
        if name == "_local_scalar_dense":
            return self._branch(args[0])
        try:
            if name in COMPOSITE:
                result = COMPOSITE[name](self, *args, **kwargs)
                self._latest_clone = _storage(result) if name == "clone" else 0
                return result
            if name.removesuffix("_") in ELEMENTWISE:
                return self._elementwise(name, args, kwargs)
        except TypeError as error:  # an optional argument that has no counterpart here
            raise Unsupported(f"this form of {operator}") from error
        raise Unsupported(str(operator))

    def _require_any_length(self, x: Tensor, dim: int = 0, start: int | None = 0, end: int | None = 0, *_: int) -> None:
        """A slice such as `[:32]` would reach beyond a growing axis while that is short."""
        unit, rest = divmod(x.shape[dim], self._length)
        if not rest and any(unit < abs(bound or 0) < x.shape[dim] / 2 for bound in (start, end)):
            raise Unsupported("a fixed slice of a growing axis")

    def _elementwise(self, name: str, args: Sequence[Any], kwargs: dict[str, Any]) -> Tensor:
        formula, *operands = ELEMENTWISE[name.removesuffix("_")](self, *args, **kwargs)
        if name == "relu_" and self._rectify_product(args[0]):
            return args[0]
        if name.endswith("_"):
            return self.map(formula, *operands, out=args[0])
        dtype = torch.bool if name in BOOLEAN else torch.float32
        if name in KEEP_INTEGERS:
            values = [each for each in args[name == "where" :] if each is not None]
            dtype = reduce(torch.promote_types, (_type_of(each) for each in values))
        if name == "add" and dtype == torch.bool:
            raise Unsupported("adding booleans")
        return self.map(formula, *operands, dtype=dtype)

    def _rectify_product(self, x: Tensor) -> bool:
        """A ReLU costs nothing while a product is still in registers."""
        view, latest = self.view(x), self.latest
        if not latest or latest.operator != "matmul" or latest.written != [view.buffer]:
            return False
        if not latest.words[0] * latest.words[1] == x.numel() == view.buffer.size:
            return False
        latest.words[-1] = RECTIFIED
        return True

    def view(self, operand: Operand) -> View:
        if not isinstance(operand, Tensor):
            if self._length and type(operand) is int:  # it may be a length, and only words can follow that
                return self.view(self.arange(operand, 1)[0])
            number = np.array([operand], np.float32)
            return View(self._known.setdefault(number.tobytes(), Buffer("constant", source=number)), 0, (), ())
        view = View(self._buffer(operand), int(operand.storage_offset()), tuple(operand.shape), operand.stride())
        if operand.dtype == torch.float64 or (view.buffer.kind == "given" and operand.dtype != torch.float32):
            raise Unsupported(f"arithmetic on {operand.dtype}")
        return view

    def _buffer(self, tensor: Tensor) -> Buffer:
        storage = _storage(tensor)
        return self._temporaries.get(storage) or self._known.setdefault(storage, Buffer("constant", source=tensor))

    def allocate(self, shape: Sequence[int], strides: Sequence[int], dtype: torch.dtype) -> Tensor:
        shared, number, size = self._fork.temporaries, len(self._tensors), int(np.prod(shape))
        tensor = torch.empty(max(size, 1), dtype=dtype).as_strided(shape, strides)
        self._temporaries[_storage(tensor)] = shared[number] if number < len(shared) else Buffer("temporary", size)
        self._tensors.append(tensor)
        return tensor

    def emit(self, instructions: Iterable[Instruction]) -> None:
        shared = self._fork.instructions
        for instruction in instructions:
            if any(buffer.kind == "constant" for buffer in instruction.written):
                raise Unsupported("writing to a tensor that belongs to no module")
            if self._reshaped.intersection(instruction.written):
                raise Unsupported("writing to a reshaped tensor")
            if (number := len(self._instructions)) < len(shared):
                instruction = shared[number]
            else:
                self._recording.instructions.append(instruction)
                if shared and number == len(shared):
                    shared[-1].target = instruction
            self._instructions.append(instruction)

    @property
    def latest(self) -> Instruction | None:
        return self._instructions[-1] if self._instructions else None

    def _on_one_number(self, operator: str, x: Tensor) -> Instruction:
        view = self.view(x)
        self.emit([Instruction(operator, [Address(view.buffer, 4 * view.offset)])])
        return self._instructions[-1]

    def _branch(self, condition: Tensor) -> bool:
        if condition.dtype != torch.bool:
            raise Unsupported("reading a number into Python")
        self._on_one_number("jump_if", condition)
        if len(self._outcomes) < len(self._fork.outcomes):
            self._outcomes.append(self._fork.outcomes[len(self._outcomes)])
        else:
            self._forks.append(_Fork([*self._outcomes, True], self._instructions[:], list(self._temporaries.values())))
            self._outcomes.append(False)
        return self._outcomes[-1]

    def finish(self, results: dict[str, Tensor]) -> None:
        """A return is followed by the place, the shape and the strides of each result."""
        words: list[int | Address] = []
        for view in map(self.view, results.values()):
            words += Address(view.buffer, 4 * view.offset), *view.shape, *view.strides
        self.emit([end := Instruction("return", words)])
        self._recording.results[end] = {name: (each.dim(), each.dtype) for name, each in results.items()}

    @contextmanager
    def _lowering(self) -> Iterator[None]:
        """Outside `__torch_dispatch__`, the engine's own calls of torch must not be recorded."""
        self._is_lowering = True
        try:
            with torch.no_grad():
                yield
        finally:
            self._is_lowering = False

    # The rest are the counterparts of `rlcore.deep.nn.primitives`.

    def repeat(self, count: Operand) -> Iterator[Tensor]:
        index = torch.zeros((), dtype=torch.int64)
        first = len(self._instructions)
        yield index
        index += 1
        more = index < count
        with self._lowering():
            self._on_one_number("jump_if", more).target = self._instructions[first]

    def require_finite(self, number: Tensor) -> None:
        with self._lowering():
            self._on_one_number("check", number)

    def in_python(self, module: object, method: Callable[[Any], None]) -> None:
        callbacks = self._recording.callbacks
        if (callback := (self._modules.index(module), method)) not in callbacks:
            callbacks.append(callback)
        self.emit([Instruction("call", [], entry=Address(Buffer("callback", source=callbacks.index(callback)), 0))])

    def compute(self, kernel: Callable[..., int], shape: Sequence[int], *arguments: Tensor | int) -> Tensor:
        words: list[int | Address] = []
        with self._lowering():
            result = self.new(shape, order=range(len(shape)))
            for each, declared in zip((result, *arguments), KERNELS[kernel], strict=True):
                if not isinstance(each, Tensor):
                    words.append(each)
                    continue
                if not each.is_contiguous():
                    each = self.map("copy", each, out=self.new(each.shape, order=range(each.dim())))
                (dtype, rank), sizes = declared, each.shape or (1,)
                if len(sizes) != rank:
                    raise ValueError(f"{kernel.__name__} takes an array of {rank} axes, not one shaped {tuple(sizes)}.")
                words += Address(self._buffer(each), dtype.itemsize * int(each.storage_offset())), *sizes
        entry = entry_of(kernel, KERNELS[kernel])
        self.emit([Instruction("call", words, entry=entry, work=WORK_OF_AN_ELEMENT * result.numel())])
        return result

    def adam_step(self, *operands: Operand) -> None:
        with self._lowering():
            views = [self.view(each) for each in operands]
            self.map_views("adam", views[:3], views)


def _type_of(value: Operand) -> torch.dtype:
    if isinstance(value, Tensor):
        return value.dtype
    return torch.float32 if isinstance(value, float) else torch.bool if isinstance(value, bool) else torch.int64
