"""The compiled function that runs a program.

An instruction is a row of 64-bit words: a header, and then the table of a compiled function's arguments. The header
has the function's entry, the integer to call it with, the instruction's length in bytes, and an estimate of its work.
"""

from typing import Any

import numpy as np
from numba import types

from rlcore.core.jit import compiled
from rlcore.deep.binding import DONE, Function, call
from rlcore.deep.native.vectors import WORD, Builder, Word, emitted, read_float

HEADER_WORDS = 4
RETURN, JUMP_IF = 0, 1  # in place of an entry. A jump's integer is the bytes to its target

PROGRESS = np.dtype([("work", "i8"), ("returned_at", "i8")])  # the latter is 0 until a call has ended
_WORK_BETWEEN_PAUSE_POINTS = 300_000_000  # about ten milliseconds


def _read_word(builder: Builder, address: Word, index: Word) -> Word:
    return builder.load(builder.gep(builder.inttoptr(address, WORD.as_pointer()), [index]))


_word = emitted(_read_word, types.int64)


@compiled
def interpret(length: int, code: np.ndarray, patches: np.ndarray, progress: Any, pause_point: Function) -> int:
    """`patches` are the words that depend on `length`: for each its position, its value at 0, and its slope."""
    for patch in range(len(patches)):
        code[patches[patch, 0]] = patches[patch, 1] + patches[patch, 2] * length
    here, progress.returned_at = np.int64(code.ctypes.data), 0
    while True:
        entry, integer, step = _word((here, 0)), _word((here, 1)), _word((here, 2))
        if entry == RETURN:
            progress.returned_at = here
            return DONE
        status, progress.work = DONE, progress.work + _word((here, 3))
        if entry != JUMP_IF:
            status = call((entry, here + 8 * HEADER_WORDS), integer)
        elif read_float((_word((here, HEADER_WORDS)),)) != 0:
            step = integer
        if status == DONE and progress.work > _WORK_BETWEEN_PAUSE_POINTS:
            progress.work, status = 0, call(pause_point, 0)
        if status != DONE:
            return status
        here += step
