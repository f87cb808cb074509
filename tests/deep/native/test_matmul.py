"""Matrix products at every edge of a tile and of a panel. Small integers make them exact in any order of addition."""

from itertools import product

import numpy as np
import pytest
import torch

from rlcore.deep.native.matmul import PANEL_COLUMNS, PANEL_ROWS
from rlcore.deep.native.vectors import WIDTH
from tests.deep.native.replaying import Draw, Holder, natively


def around(*edges):
    return sorted({size for edge in edges for size in (edge - 1, edge, edge + 1)})


ROWS = [*range(1, 16), 18, 25]
COLUMNS = [1, 2, *around(WIDTH, PANEL_COLUMNS, PANEL_COLUMNS + WIDTH, 64, 128), 200]
DEPTHS = [1, 2, 7, 8, *around(PANEL_ROWS, 2 * PANEL_ROWS)]


def check_products(draw, sizes, laid_out):
    """All in one program, so that a product which wrote beyond its result would spoil another's."""

    def matrix(shape):
        return laid_out(draw.random.integers(-3, 4, shape))

    operands = [
        (matrix(draw.broadcasting_to([rows, columns])), matrix([rows, depth]), matrix([depth, columns]))
        for rows, depth, columns in sizes
    ]
    options = [(draw.one_of(True, False), draw.one_of(True, False)) for _ in sizes]

    def products(module):
        results = {}
        for size, (start, left, right), (rectifies, is_temporary) in zip(sizes, module.operands, options, strict=True):
            out = torch.addmm(start, left * 1.0 if is_temporary else left, right)
            results[str(size)] = out.relu_() if rectifies else out
        return results

    module = Holder(operands=operands)
    native = natively(products, module)
    for name, expected in products(module).items():
        np.testing.assert_array_equal(native[name], expected, err_msg=f"rows, depth, columns = {name}")


def contiguous(values):
    return torch.tensor(values, dtype=torch.float32)


@pytest.mark.parametrize("rows", ROWS)
def test_every_shape_of_tile(rows):
    check_products(Draw(rows), [(rows, 3, columns) for columns in COLUMNS], contiguous)


@pytest.mark.parametrize("depth", DEPTHS)
def test_sums_that_span_panels(depth):
    sizes = [(rows, depth, columns) for rows, columns in product((1, 4, 13, 14), (1, WIDTH + 1, 64, 129))]
    check_products(Draw(depth), sizes, contiguous)


@pytest.mark.parametrize("trial", range(6))
def test_transposed_and_sliced_operands(trial):
    draw = Draw(trial)
    sizes = {(draw.one_of(*ROWS, *COLUMNS), draw.one_of(*DEPTHS), draw.one_of(*ROWS, *COLUMNS)) for _ in range(30)}
    check_products(draw, sorted(sizes), draw.laid_out)


def test_a_nan_survives_the_fused_relu():
    module = Holder(left=torch.ones(6, 4), right=torch.ones(4, 40))
    module.left[2, 1] = torch.nan
    out = natively(lambda module: {"out": (module.left @ module.right).relu_()}, module)["out"]
    np.testing.assert_array_equal(out, np.where(np.arange(6)[:, None] == 2, np.nan, np.full((6, 40), 4)))


def test_transposes_at_every_edge_of_a_block():
    sizes = list(product((1, 2, 7, 8, 9, 16, 23), repeat=2))
    module = Holder(matrices=[torch.arange(float(rows * columns)).view(rows, columns) for rows, columns in sizes])
    native = natively(lambda module: {str(each.shape): each.T.contiguous() for each in module.matrices}, module)
    for each in module.matrices:
        np.testing.assert_array_equal(native[str(each.shape)], each.T)
