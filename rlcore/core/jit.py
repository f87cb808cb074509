"""Compiling functions with Numba, for tables and networks alike."""

from collections.abc import Callable
from typing import Any, TypeVar

from numba.extending import register_jitable

Function = TypeVar("Function", bound=Callable[..., Any])

# Compiled code never allocates, and counting references to its arrays would take most of its time.
OPTIONS = {"_nrt": False, "error_model": "numpy"}
INLINE_OPTIONS = {"forceinline": True, "no_cfunc_wrapper": True, **OPTIONS}


def compiled(function: Function) -> Function:
    """Let compiled code call this function. It stays ordinary Python for everyone else."""
    return register_jitable(**INLINE_OPTIONS)(function)


def inlined(function: Function) -> Function:
    """As `compiled`, for a function that returns records, which a real call could not."""
    return register_jitable(inline="always", no_cfunc_wrapper=True, **OPTIONS)(function)


def cached(jit: Any, *arguments: Any, **options: Any) -> Callable[[Any], Any]:
    """One of Numba's decorators, with a cache on disk. Where no folder can be written, each process compiles."""

    def decorate(function: Any) -> Any:
        try:
            return jit(*arguments, cache=True, **options)(function)
        except RuntimeError:  # Numba found no folder for its cache
            return jit(*arguments, **options)(function)

    return decorate
