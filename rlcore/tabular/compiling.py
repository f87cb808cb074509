"""Compiling update rules and training loops with Numba."""

import re
from collections.abc import Callable
from hashlib import blake2b
from pathlib import Path
from typing import Any

from numba import njit, types
from numba.extending import overload

from rlcore.core.jit import INLINE_OPTIONS, OPTIONS, Function, cached

# Numba's cache notices edits to a kernel's own file only. So each kernel's name includes a hash of every file with
# compiled code that it may call, and editing a rule recompiles the kernels.
_ROOT = Path(__file__).parents[1]
_FILES = sorted(path for folder in ("tabular", "algorithms") for path in (_ROOT / folder).rglob("*.py"))
_FILES += _ROOT / "core/streams.py", _ROOT / "envs/simulation.py"
HASHED_FILES = [path for path in _FILES if re.search(rb"rlcore\.(core\.jit|tabular\.compiling)", path.read_bytes())]
_SOURCES = blake2b(b"".join(map(Path.read_bytes, HASHED_FILES)), digest_size=4)


def kernel(function: Function, variant: str = "") -> Function:
    """Compile an entry point, cached on disk. It releases the GIL and cannot be interrupted, so keep calls short."""
    function.__qualname__ = f"{function.__name__}_{variant}_{_SOURCES.hexdigest()}"
    return cached(njit, nogil=True, no_cfunc_wrapper=True, **OPTIONS)(function)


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
