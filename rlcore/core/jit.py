"""Compiling a function with Numba, for tables and networks alike."""

from collections.abc import Callable
from typing import Any, TypeVar

from numba import njit

Function = TypeVar("Function", bound=Callable[..., Any])


def cached_jit(function: Function, **options: Any) -> Function:
    """Cached on disk. Where neither the installation nor the home folder can be written, each process compiles it."""
    try:
        return njit(cache=True, **options)(function)
    except RuntimeError:  # Numba found no folder for its cache
        return njit(**options)(function)
