"""The compiled functions that instructions call.

Each takes the instruction's integer, its rows and columns, a `Matrix` for each operand with the output first, and
perhaps further numbers.
"""

from functools import cache
from typing import Any

import numpy as np

from rlcore.core.jit import compiled
from rlcore.deep.binding import DIVERGED, DONE, REST, entry_of
from rlcore.deep.native.elementwise import VECTOR_OPERATORS, run_vector_operator
from rlcore.deep.native.interpreter import JUMP_IF, RETURN
from rlcore.deep.native.matmul import BLOCK, Matrix, matmul, transpose_block
from rlcore.deep.native.vectors import FLOAT, WIDTH, Builder, Word, emitted, load, read_float


def _write_integer(builder: Builder, address: Word, number: Word) -> None:
    builder.store(builder.sitofp(number, FLOAT), builder.inttoptr(address, FLOAT.as_pointer()))


def _mover(width: int, adds: bool) -> Any:
    def generate(builder: Builder, target: Word, source: Word) -> None:
        moved = load(builder, source, width=width)
        (moved + load(builder, target, width=width) if adds else moved).store(target)

    return emitted(generate)


_write = emitted(_write_integer)
_move, _move_vector, _add, _add_vector = (_mover(width, adds) for adds in (False, True) for width in (1, WIDTH))


@compiled
def _vector_operator(operator: int, operands: int) -> int:
    run_vector_operator((operator, np.int64(operands)))
    return DONE


@compiled
def _strided_copy(_: int, rows: int, columns: int, out: Matrix, source: Matrix) -> int:
    transposes = out[2] == 4 and source[1] == 4
    block_rows, block_columns = transposes * (rows - rows % BLOCK), columns - columns % BLOCK
    for row in range(0, block_rows, BLOCK):
        for column in range(0, block_columns, BLOCK):
            target = out[0] + row * out[1] + 4 * column
            transpose_block((target, out[1], source[0] + 4 * row + column * source[2], source[2]))
    for row in range(block_rows if block_columns == columns else 0, rows):
        for column in range(block_columns if row < block_rows else 0, columns):
            _move((out[0] + row * out[1] + column * out[2], source[0] + row * source[1] + column * source[2]))
    return DONE


@compiled
def _argmax(_: int, rows: int, columns: int, out: Matrix, source: Matrix) -> int:
    for row in range(rows):
        best, highest = 0, read_float((source[0] + row * source[1],))
        for column in range(1, columns):
            value = read_float((source[0] + row * source[1] + column * source[2],))
            best, highest = column if value > highest else best, max(value, highest)
        _write((out[0] + row * out[1], best))
    return DONE


@compiled
def _index(
    gathers: int, rows: int, columns: int, out: Matrix, source: Matrix, indices: Matrix, stride: int, length: int
) -> int:
    """Gather from indexed places of `source`, or add to indexed places of `out`. No index can leave its array."""
    in_vectors = columns - columns % WIDTH if indices[2] == 0 and out[2] == 4 and source[2] == 4 else 0
    for row in range(rows):
        target, origin, places = out[0] + row * out[1], source[0] + row * source[1], indices[0] + row * indices[1]
        if in_vectors:
            shift = stride * _index_at(places, length)
            for at in range(0, 4 * in_vectors, 4 * WIDTH):
                if gathers:
                    _move_vector((target + at, origin + at + shift))
                else:
                    _add_vector((target + at + shift, origin + at))
        for column in range(in_vectors, columns):
            shift = stride * _index_at(places + column * indices[2], length)
            if gathers:
                _move((target + column * out[2], origin + column * source[2] + shift))
            else:
                _add((target + column * out[2] + shift, origin + column * source[2]))
    return DONE


@compiled
def _index_at(address: int, length: int) -> int:
    index = read_float((address,))
    index = index + np.float32(length) if index < 0 else index
    return min(int(min(index, np.float32(2**24))), length - 1) if index > 0 else 0


@compiled
def _arange(_: int, rows: int, columns: int, out: Matrix, start: int) -> int:
    for column in range(columns):
        _write((out[0] + column * out[2], start + column))
    return DONE


@compiled
def _check(_: int, address: int) -> int:
    return DONE if np.isfinite(read_float((address,))) else DIVERGED


@cache
def operators() -> dict[str, tuple[int, int]]:
    """By name, each operator's entry and integer. All are compiled together, so no later program has to wait."""

    def entry(kernel: Any, operands: int, numbers: int = 0) -> int:
        return entry_of(kernel, (int, int, *[(tuple, int, int, int)] * operands, *[int] * numbers))

    return {
        **{name: (entry_of(_vector_operator, (REST,)), at) for at, name in enumerate(VECTOR_OPERATORS)},
        "matmul": (entry(matmul, 5, 3), 0),
        "strided_copy": (entry(_strided_copy, 2), 0),
        "argmax": (entry(_argmax, 2), 0),
        "gather": (entry(_index, 3, 2), True),
        "scatter_add": (entry(_index, 3, 2), False),
        "arange": (entry(_arange, 1, 1), 0),
        "check": (entry_of(_check, (int,)), 0),
        "jump_if": (JUMP_IF, 0),
        "return": (RETURN, 0),
    }
