"""Measuring the memory that objects take, and returning freed memory to the operating system."""

import ctypes
import sys
from collections.abc import Iterable
from time import monotonic
from typing import Any

import numpy as np

_TENSOR_BYTES = 500  # torch's own record of a tensor or a view, which Python does not see
_TRIM_SECONDS = 5.0  # for one run. A crowd's pages are soon used again, and fetching them back is slow
_malloc_trim = getattr(ctypes.CDLL(None), "malloc_trim", None) if sys.platform == "linux" else None
_trim_due = 0.0


def sizes_in(thing: object, but: Iterable[object] = ()) -> dict[int, int]:
    """By identity, the bytes of all that can be reached from it through containers, views and our own objects."""
    sizes, waiting = dict.fromkeys(map(id, but), 0), list[Any]([thing])
    while waiting:
        if id(each := waiting.pop()) in sizes:
            continue
        sizes[id(each)], module = sys.getsizeof(each), type(each).__module__
        if isinstance(each, np.ndarray):
            waiting.append(each.base)
        elif module == "torch" and hasattr(each, "_base"):
            sizes[id(each)] += _TENSOR_BYTES + (each.nbytes if each._base is None else 0)
            waiting.append(each._base)
        elif isinstance(each, dict | list | tuple):
            waiting += each.values() if isinstance(each, dict) else each
        elif module.startswith(("rlcore", "torch.nn")):
            waiting.append(getattr(each, "__dict__", None))
    return sizes


def trim(crowd: int = 1) -> None:
    """Return freed pages to the operating system, unless that was done a moment ago.

    glibc keeps them for reuse. But once a small, lasting object lies beside a freed tensor, the gap is too narrow for
    the next tensor of that size, which must be aligned. So the timeline's checkpoints fragment the heap.
    """
    global _trim_due
    if _malloc_trim and monotonic() >= _trim_due:
        _trim_due = monotonic() + _TRIM_SECONDS * crowd
        _malloc_trim(0)
