"""Compiling update rules and training loops with Numba."""

from collections.abc import Callable
from hashlib import blake2b
from pathlib import Path
from typing import Any

from numba import types
from numba.extending import overload, register_jitable

from rlcore.core.jit import Function, cached_jit

# Kernels never allocate, and counting references to their arrays would take most of their time.
_OPTIONS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}
INLINE_OPTIONS = {"forceinline": True, **_OPTIONS}

# Numba's cache notices edits to a kernel's own file only. So each kernel's name includes a hash of every file with
# compiled code, which is every file that imports this module, and editing a rule recompiles the kernels.
_FOLDERS = Path(__file__).parent, Path(__file__).parents[1] / "algorithms"
_FILES = sorted(path for folder in _FOLDERS for path in folder.rglob("*.py"))
HASHED_FILES = [path for path in _FILES if b"rlcore.tabular.compiling" in path.read_bytes()]
_SOURCES = blake2b(b"".join(map(Path.read_bytes, HASHED_FILES)), digest_size=4)


def compiled(function: Function) -> Function:
    """Let kernels call this function. It stays ordinary Python for everyone else."""
    return register_jitable(**INLINE_OPTIONS)(function)


def inlined(function: Function) -> Function:
    """As `compiled`, for a function that returns records, which a real call could not."""
    return register_jitable(inline="always", **_OPTIONS)(function)


def kernel(function: Function, variant: str = "") -> Function:
    """Compile an entry point, cached on disk. It releases the GIL and cannot be interrupted, so keep calls short."""
    function.__qualname__ = f"{function.__name__}_{variant}_{_SOURCES.hexdigest()}"
    return cached_jit(function, nogil=True, **_OPTIONS)


def of_seed(memory: Any, seed: int) -> Any:
    """One seed's part of every array in nested tuples. For kernels only."""
    raise TypeError("of_seed exists in compiled code only.")


@overload(of_seed, jit_options=INLINE_OPTIONS, strict=False)
def _of_seed(memory: Any, seed: Any) -> Callable[..., Any]:
    if isinstance(memory, types.BaseNamedTuple):
        named = memory.instance_class
        return lambda memory, seed: named(*of_seed(memory[:], seed))
    if len(memory) == 0:
        return lambda memory, seed: ()
    if isinstance(memory[0], types.Array):
        return lambda memory, seed: (memory[0][seed],) + of_seed(memory[1:], seed)  # noqa: RUF005
    return lambda memory, seed: (of_seed(memory[0], seed),) + of_seed(memory[1:], seed)  # noqa: RUF005
