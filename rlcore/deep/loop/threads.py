"""Calling a compiled function for each seed, on as many cores as are idle."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
from numba import types
from numba.extending import intrinsic

from rlcore.core.cores import WORTH_A_THREAD, core_count, in_parallel
from rlcore.core.jit import compiled
from rlcore.deep.binding import DIVERGED, DONE, WORD, Function, bind, call


def call_each(functions: Sequence[Function], seconds: float, index: int = 0) -> np.ndarray:
    """Returns which of them diverged. `seconds` is about how long they take together, or 0 to stay on this thread.

    A thread goes from one function to the next without the GIL, for which it might wait milliseconds.
    """
    pairs, statuses = np.array([each.pair for each in functions], np.int64), np.zeros(len(functions), np.int64)
    call_next = bind(_call_next, pairs.reshape(-1, 2), statuses, np.zeros(1, np.int64))
    call_next.keep(*functions)
    threads = min(core_count(), len(functions), int(seconds / WORTH_A_THREAD)) if seconds > WORTH_A_THREAD else 1
    in_parallel([partial(call_next, index)] * max(threads, 1))
    return statuses == DIVERGED


@intrinsic
def _take_number(typing: Any, address: Any) -> Any:
    """Add 1 to a counter that threads share, and return what it was."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.atomic_rmw("add", builder.inttoptr(values[0], WORD.as_pointer()), WORD(1), "monotonic")

    return types.int64(address), generate


@compiled
def _call_next(index: int, pairs: np.ndarray, statuses: np.ndarray, counter: np.ndarray) -> int:
    while True:
        at = _take_number(counter.ctypes.data)
        if at >= len(pairs):
            return DONE
        statuses[at] = call((pairs[at, 0], pairs[at, 1]), index)
        if statuses[at] != DONE and statuses[at] != DIVERGED:
            return statuses[at]
