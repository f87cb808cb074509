"""Matrix products and transposes. For a 64 × 64 product, calling a BLAS library costs as much as the arithmetic."""

from functools import partial

from rlcore.core.jit import compiled
from rlcore.deep.binding import DONE
from rlcore.deep.native.formulas import FORMULAS
from rlcore.deep.native.vectors import (
    WIDTH,
    WORD,
    Builder,
    Variable,
    Word,
    at,
    broadcast,
    constant,
    counting,
    emitted,
    first_lanes,
    load,
)

# A tile of the product stays in registers: 12 of AVX2's 16, or 24 of AVX-512's 32.
_TILE_VECTORS = 4 if WIDTH == 16 else 2
PANEL_COLUMNS, PANEL_ROWS = _TILE_VECTORS * WIDTH, 256  # of the right matrix, which then fits in the first cache
_ROW_COLUMNS = 64  # in the tile of a single row
_NEAR = 512  # bytes; rows that are further apart compete for the same places in the cache, unless they are copied
PLAIN, RECTIFIED = range(2)  # what follows a product: nothing, a ReLU, or one of these formulas with the gate
GATED = {"relu_backward": 2, "tanh_backward": 3}
GATE = 4  # its position among the operands
BLOCK = 8  # the side of a block that is transposed in registers


def _tile(rows: int, vectors: int, builder: Builder, *words: Word) -> None:
    """`matmul` for a few rows and columns. One vector alone may be partly filled."""
    out, out_row, start, start_row, start_column, left, left_row, left_column = words[:8]
    right, right_row, depth, columns, gate, ending = words[8:]
    mask = first_lanes(builder, columns) if vectors == 1 else None
    sums = [[Variable(constant(builder, 0)) for _ in range(vectors)] for _ in range(rows)]
    with builder.if_else(builder.icmp_signed("==", start_column, WORD(0))) as (repeated, whole):
        for branch in (repeated, whole):
            with branch:
                for row, of_row in enumerate(sums):
                    first = at(builder, start, row, start_row)
                    for vector, total in enumerate(of_row):
                        address = at(builder, first, vector, 4 * WIDTH)
                        total.set(broadcast(builder, first) if branch is repeated else load(builder, address, mask))
    lefts = [at(builder, left, row, left_row) for row in range(rows)]
    with counting(builder, 0, depth) as k:
        first = at(builder, right, k, right_row)
        rights = [load(builder, at(builder, first, vector, 4 * WIDTH), mask) for vector in range(vectors)]
        for address, of_row in zip(lefts, sums, strict=True):
            factor = broadcast(builder, at(builder, address, k, left_column))
            for total, other in zip(of_row, rights, strict=True):
                total.set(factor.times_plus(other, total.get()))
    places = [
        (total, at(builder, builder.mul(WORD(row), out_row), vector, 4 * WIDTH))
        for row, of_row in enumerate(sums)
        for vector, total in enumerate(of_row)
    ]
    with builder.if_then(builder.icmp_signed("==", ending, WORD(RECTIFIED))):
        for total, _ in places:
            total.set((total.get() < 0).where(0, total.get()))
    for name, number in GATED.items():
        with builder.if_then(builder.icmp_signed("==", ending, WORD(number))):
            for total, offset in places:
                total.set(FORMULAS[name](total.get(), load(builder, builder.add(gate, offset), mask)))
    for total, offset in places:
        total.get().store(builder.add(out, offset), mask)


def _copy_panel(builder: Builder, panel: Word, source: Word, stride: Word, rows: Word) -> None:
    with counting(builder, 0, rows) as row:
        whole_row = load(builder, at(builder, source, row, stride), width=PANEL_COLUMNS)
        whole_row.store(at(builder, panel, row, 4 * PANEL_COLUMNS))


def _transpose_block(builder: Builder, out: Word, out_row: Word, source: Word, source_row: Word) -> None:
    """Swap the off-diagonal quarters of every 2 × 2, 4 × 4 and 8 × 8 square."""
    rows = [load(builder, at(builder, source, row, source_row), width=BLOCK) for row in range(BLOCK)]
    for side in (1, 2, 4):
        for row in (row for row in range(BLOCK) if not row & side):
            upper, lower = rows[row], rows[row + side]
            rows[row] = upper.shuffled(lower, [BLOCK + i - side if i & side else i for i in range(BLOCK)])
            rows[row + side] = upper.shuffled(lower, [BLOCK + i if i & side else i + side for i in range(BLOCK)])
    for row, vector in enumerate(rows):
        vector.store(at(builder, out, row, out_row))


_six_rows, _four_rows = (emitted(partial(_tile, rows, _TILE_VECTORS)) for rows in (6, 4))
_six_narrow_rows, _four_narrow_rows, _narrow_row = (emitted(partial(_tile, rows, 1)) for rows in (6, 4, 1))
_wide_row = emitted(partial(_tile, 1, _ROW_COLUMNS // WIDTH))
copy_panel, transpose_block = emitted(_copy_panel), emitted(_transpose_block)

Matrix = tuple[int, int, int]  # its address, and the bytes to the next row and to the next column


@compiled
def matmul(
    _: int,
    rows: int,
    columns: int,
    out: Matrix,
    start: Matrix,
    left: Matrix,
    right: Matrix,
    gate: Matrix,
    panel: int,
    depth: int,
    ending: int,
) -> int:
    """out = start + left @ right. The rows of `out` and `right` are contiguous, and `gate` is laid out as `out` is."""
    tiled_rows = rows - rows % 2 if rows >= 4 else 0  # a sum of sixes and fours
    for k in range(0, depth, PANEL_ROWS):
        part, last = min(depth - k, PANEL_ROWS), ending if k + PANEL_ROWS >= depth else PLAIN
        row = 0
        while row < rows:  # the rows that fill tiles all together, and then each of the others
            end = tiled_rows if row < tiled_rows else row + 1
            widest, column = PANEL_COLUMNS if row < tiled_rows else _ROW_COLUMNS, 0
            while column < columns:
                width = widest if column + widest <= columns else min(WIDTH, columns - column)
                source, stride = right[0] + k * right[1] + 4 * column, right[1]
                if width == PANEL_COLUMNS and stride >= _NEAR and end - row > 12:
                    copy_panel((panel, source, stride, part))
                    source, stride = panel, 4 * PANEL_COLUMNS
                top = row
                while top < end:
                    height = 1 if end - top == 1 else 6 if (end - top) % 6 == 0 else 4
                    tile = (
                        out[0] + top * out[1] + 4 * column, out[1],
                        start[0] + top * start[1] + column * start[2], start[1], start[2],
                        left[0] + top * left[1] + k * left[2], left[1], left[2],
                        source, stride, part, width, gate[0] + top * out[1] + 4 * column, last,
                    )  # fmt: skip
                    if height == 6:
                        _six_rows(tile) if width > WIDTH else _six_narrow_rows(tile)
                    elif height == 4:
                        _four_rows(tile) if width > WIDTH else _four_narrow_rows(tile)
                    else:
                        _wide_row(tile) if width > WIDTH else _narrow_row(tile)
                    top += height
                column += width
            row = end
        start = out
    return DONE
