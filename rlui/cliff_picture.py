"""The home page's picture: two exact solutions of the cliff."""

from functools import cache

import numpy as np

import rlcore
from rlcore.analysis.reading import greedy_path, preferred_actions
from rlcore.envs.grids import grid_table
from rlcore.spec.worlds import WORLDS

_CELL = 50
_HEIGHT, _WIDTH = 4, 12


@cache
def cliff_picture() -> str:
    last_row = _HEIGHT - 1
    shapes = [
        *(_tile(row, column, 1, "#8a94a62b") for row, column in np.ndindex(last_row, _WIDTH)),
        _tile(last_row, 0, 1, "#cfd5df", "Start"),
        _tile(last_row, 1, _WIDTH - 2, "#43293a", "The cliff: −100", ink="#ffffff"),
        _tile(last_row, _WIDTH - 1, 1, "#f5c63c", "Goal"),
        _best_path(epsilon=0.0, colour="#2f7fe0", inset=7),
        _best_path(epsilon=0.1, colour="#e8791a", inset=-7),
    ]
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {_WIDTH * _CELL} {_HEIGHT * _CELL}" '
        f'text-anchor="middle" font-family="sans-serif" font-size="13" font-weight="600">{"".join(shapes)}</svg>'
    )


def _tile(row: int, column: int, span: int, fill: str, label: str = "", ink: str = "#151b29") -> str:
    x, y, width = column * _CELL, row * _CELL, span * _CELL
    return (
        f'<rect x="{x + 1.5}" y="{y + 1.5}" width="{width - 3}" height="{_CELL - 3}" rx="6" fill="{fill}"/>'
        f'<text x="{x + width / 2}" y="{y + 0.72 * _CELL}" fill="{ink}">{label}</text>'
    )


def _best_path(epsilon: float, colour: str, inset: int) -> str:
    table, q = grid_table(WORLDS["cliff"].grid), rlcore.solve("cliff", epsilon=epsilon).q
    path = greedy_path(table, q, preferred_actions(q), int(table.start.argmax()))
    assert path
    moves = path["moves"].reshape(-1, 5)
    rows, columns = np.divmod([moves[0, 0], *moves[:, 3]], _WIDTH)
    xs = (columns + 0.5) * _CELL + np.where(columns < _WIDTH / 2, inset, -inset)
    ys = np.minimum(rows + 0.5, _HEIGHT - 0.75) * _CELL
    points = " ".join(f"{x:g},{y:g}" for x, y in zip(xs, ys, strict=True))
    style = 'fill="none" stroke-width="6" stroke-linejoin="round" stroke-linecap="round"'
    return f'<polyline points="{points}" stroke="{colour}" {style}/>'
