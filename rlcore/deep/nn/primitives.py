"""The few things that a learner needs beside torch's operators, so that its calls can be recorded and replayed.

Each is ordinary Python here. While a function is being recorded, the recorder's namesake is called in its place.
"""

from collections.abc import Callable, Iterator, Sequence
from contextvars import ContextVar
from functools import wraps
from typing import Any, TypeVar, cast

import numpy as np
import torch
from torch import Tensor

from rlcore.core.pausing import pausable
from rlcore.deep.binding import Diverged, bind

Primitive = TypeVar("Primitive", bound=Callable[..., Any])
RECORDER: ContextVar[Any] = ContextVar("recorder", default=None)

FLOATS, FLOAT_ROWS, STREAM = (np.dtype(np.float32), 1), (np.dtype(np.float32), 2), (np.dtype(np.uint64), 1)
KERNELS: dict[Callable[..., int], tuple[Any, ...]] = {}


def kernel(*arguments: Any) -> Callable[[Primitive], Primitive]:
    """Declare a function for `compute`, with the types of its arguments, so that it is compiled with the engine."""

    def declare(function: Primitive) -> Primitive:
        KERNELS[function] = arguments
        return function

    return declare


def primitive(function: Primitive) -> Primitive:
    @wraps(function)
    def call(*arguments: Any) -> Any:
        recorder = RECORDER.get()
        return (function if recorder is None else getattr(recorder, function.__name__))(*arguments)

    return cast("Primitive", call)


@primitive
def repeat(count: Any) -> Iterator[Tensor]:
    """`range(count)`, for a count of 1 or more that may be a tensor.

    The loop's body is recorded once, so what one round passes on to the next must be changed in place.
    """
    return pausable(torch.arange(int(count)))


@primitive
def require_finite(number: Tensor) -> None:
    """Stop this seed if the number is NaN or infinite."""
    if not number.isfinite():
        raise Diverged


@primitive
def in_python(module: Any, method: Callable[[Any], None]) -> None:
    """Call `method(module)` without recording it. It is for rare work on the module's own tensors."""
    with torch.no_grad():
        method(module)


@primitive
def compute(kernel: Callable[..., int], shape: Sequence[int], *arguments: Tensor | int) -> Tensor:
    """A new tensor, which a compiled function fills as `kernel(0, result, *arguments)`. It has no gradient.

    The kernel gets float arrays of at least one axis. A `STREAM` is a tensor of integers, whose own bits it gets.
    """
    result, tensors = np.zeros(tuple(shape), np.float32), [each for each in arguments if isinstance(each, Tensor)]
    bind(kernel, np.atleast_1d(result), *map(_as_array, arguments, KERNELS[kernel][1:]))()
    return torch.as_tensor(result, device=next((each.device for each in tensors if not each.is_cpu), None))


def _as_array(argument: Tensor | int, declared: Any) -> Any:
    if not isinstance(argument, Tensor):
        return argument
    array = argument.numpy(force=True)
    return array.view(np.uint64) if declared is STREAM else np.ascontiguousarray(array, np.float32)
