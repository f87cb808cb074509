"""The compiled function that runs a program.

An instruction is a row of 64-bit words: its operator, its length in bytes, its rows and columns, and then an address
and two strides in bytes for each operand, outputs first. Some have further numbers after those.
"""

from typing import Any

import numpy as np
from numba import types

from rlcore.core.jit import compiled
from rlcore.deep.binding import DIVERGED, DONE, Function, call
from rlcore.deep.native.elementwise import VECTOR_OPERATORS, run_vector_operator
from rlcore.deep.native.matmul import BLOCK, Matrix, matmul, transpose_block
from rlcore.deep.native.vectors import FLOAT, WIDTH, WORD, Builder, Word, emitted, load

_OTHERS = ("matmul", "strided_copy", "gather", "scatter_add", "argmax", "arange", "call", "check", "jump_if", "return")
OPERATORS = {name: number for number, name in enumerate([*VECTOR_OPERATORS, *_OTHERS])}
MATMUL, STRIDED_COPY, GATHER, SCATTER_ADD, ARGMAX, ARANGE, CALL, CHECK, JUMP_IF, RETURN = map(OPERATORS.get, _OTHERS)

PROGRESS = np.dtype([("work", "i8"), ("returned_at", "i8")])  # the latter is 0 until a call has ended
_WORK_BETWEEN_PAUSE_POINTS = 20_000_000  # in elements; some milliseconds
_WORK_OF_AN_INSTRUCTION, _PRODUCTS_PER_WORK = 50, 8


def _read_word(builder: Builder, address: Word, index: Word) -> Word:
    return builder.load(builder.gep(builder.inttoptr(address, WORD.as_pointer()), [index]))


def _read_float(builder: Builder, address: Word) -> Any:
    return builder.load(builder.inttoptr(address, FLOAT.as_pointer()))


def _write_integer(builder: Builder, address: Word, number: Word) -> None:
    builder.store(builder.sitofp(number, FLOAT), builder.inttoptr(address, FLOAT.as_pointer()))


def _mover(width: int, adds: bool) -> Any:
    def generate(builder: Builder, target: Word, source: Word) -> None:
        moved = load(builder, source, width=width)
        (moved + load(builder, target, width=width) if adds else moved).store(target)

    return emitted(generate)


_word, _float, _write = emitted(_read_word, types.int64), emitted(_read_float, types.float32), emitted(_write_integer)
_move, _move_vector, _add, _add_vector = (_mover(width, adds) for adds in (False, True) for width in (1, WIDTH))


@compiled
def interpret(
    length: int, code: np.ndarray, patches: np.ndarray, progress: Any, panel: int, pause_point: Function
) -> int:
    """`patches` are the words that depend on `length`: for each its position, its value at 0, and its slope."""
    for patch in range(len(patches)):
        code[patches[patch, 0]] = patches[patch, 1] + patches[patch, 2] * length
    here, progress.returned_at = np.int64(code.ctypes.data), 0
    while True:
        operator, following = _word((here, 0)), here + _word((here, 1))
        rows, columns = _word((here, 2)), _word((here, 3))
        status, work = DONE, rows * columns
        if rows <= 0 or columns <= 0:
            pass
        elif operator < MATMUL:
            run_vector_operator((operator, here))
        elif operator == RETURN:
            progress.returned_at = here
            return DONE
        else:
            first = _operand(here, 0)
            if operator == MATMUL:
                sizes = rows, columns, _word((here, 16))
                matmul(first, _operand(here, 1), _operand(here, 2), _operand(here, 3), sizes, _word((here, 17)), panel)
                work *= 1 + sizes[2] // _PRODUCTS_PER_WORK
            elif operator == STRIDED_COPY:
                _strided_copy(first, _operand(here, 1), rows, columns)
            elif operator == ARGMAX:
                _argmax(first, _operand(here, 1), rows, columns)
            elif operator <= SCATTER_ADD:
                _index(here, operator == GATHER, first, _operand(here, 1), _operand(here, 2), rows, columns)
            elif operator == ARANGE:
                for column in range(columns):
                    _write((first[0] + column * first[2], _word((here, 7)) + column))
            elif operator == CALL:  # its first word is an entry, and the rest are that function's arguments
                status = call((first[0], here + 40), 0)
            elif operator == CHECK:
                status = DONE if np.isfinite(_float((first[0],))) else DIVERGED
            elif _float((first[0],)) != 0:
                following = here + _word((here, 7))
        progress.work += work + _WORK_OF_AN_INSTRUCTION
        if status == DONE and progress.work > _WORK_BETWEEN_PAUSE_POINTS:
            progress.work, status = 0, call(pause_point, 0)
        if status != DONE:
            return status
        here = following


@compiled
def _operand(instruction: int, number: int) -> Matrix:
    first = 4 + 3 * number
    return _word((instruction, first)), _word((instruction, first + 1)), _word((instruction, first + 2))


@compiled
def _strided_copy(out: Matrix, source: Matrix, rows: int, columns: int) -> None:
    transposes = out[2] == 4 and source[1] == 4
    block_rows, block_columns = transposes * (rows - rows % BLOCK), columns - columns % BLOCK
    for row in range(0, block_rows, BLOCK):
        for column in range(0, block_columns, BLOCK):
            target = out[0] + row * out[1] + 4 * column
            transpose_block((target, out[1], source[0] + 4 * row + column * source[2], source[2]))
    for row in range(block_rows if block_columns == columns else 0, rows):
        for column in range(block_columns if row < block_rows else 0, columns):
            _move((out[0] + row * out[1] + column * out[2], source[0] + row * source[1] + column * source[2]))


@compiled
def _argmax(out: Matrix, source: Matrix, rows: int, columns: int) -> None:
    for row in range(rows):
        best, highest = 0, _float((source[0] + row * source[1],))
        for column in range(1, columns):
            value = _float((source[0] + row * source[1] + column * source[2],))
            best, highest = column if value > highest else best, max(value, highest)
        _write((out[0] + row * out[1], best))


@compiled
def _index(here: int, gathers: bool, out: Matrix, source: Matrix, indices: Matrix, rows: int, columns: int) -> None:
    """Gather from indexed places of `source`, or add to indexed places of `out`. No index can leave its array."""
    stride, last = _word((here, 13)), _word((here, 14)) - 1
    in_vectors = columns - columns % WIDTH if indices[2] == 0 and out[2] == 4 and source[2] == 4 else 0
    for row in range(rows):
        column = 0
        while column < columns:
            index = _float((indices[0] + row * indices[1] + column * indices[2],))
            shift = stride * np.int64(min(index, last) if index > 0 else 0)
            target = out[0] + row * out[1] + column * out[2] + (0 if gathers else shift)
            origin = source[0] + row * source[1] + column * source[2] + (shift if gathers else 0)
            if column < in_vectors:
                for skip in range(0, 4 * in_vectors, 4 * WIDTH):
                    pair = target + skip, origin + skip
                    _move_vector(pair) if gathers else _add_vector(pair)
                column = in_vectors
            else:
                _move((target, origin)) if gathers else _add((target, origin))
                column += 1
