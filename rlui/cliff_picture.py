"""The home page's picture: two exact solutions of the cliff."""

from functools import cache

import numpy as np

import rlcore
from rlcore.analysis.reading import greedy_path, preferred_actions
from rlcore.envs.grids import grid_table
from rlcore.spec.worlds import WORLDS

_CELL = 50
_FILL = {".": "#8a94a626", "S": "#8a94a655", "C": "#2b3040", "G": "#f0c441"}


@cache
def cliff_picture() -> str:
    grid = WORLDS["cliff"].grid
    assert grid
    height, width = grid.shape
    shapes = [
        f'<rect x="{column * _CELL + 1.5}" y="{row * _CELL + 1.5}" width="{_CELL - 3}" height="{_CELL - 3}" rx="6" '
        f'fill="{_FILL[grid.rows[row][column]]}"/>'
        for row, column in np.ndindex(grid.shape)
    ]
    table = grid_table(grid)
    for epsilon, colour, shift in ((0.0, "#2f7fe0", 7), (0.1, "#e8791a", -7)):
        q = rlcore.solve("cliff", epsilon=epsilon).q
        path = greedy_path(table, q, preferred_actions(q), int(table.start.argmax()))
        assert path
        moves = path["moves"].reshape(-1, 5)
        rows, columns = np.divmod([moves[0, 0], *moves[:, 3]], width)
        inwards = np.where(columns < width / 2, shift, -shift)
        points = " ".join(
            f"{x:g},{y:g}" for x, y in zip((columns + 0.5) * _CELL + inwards, (rows + 0.35) * _CELL, strict=True)
        )
        shapes.append(
            f'<polyline points="{points}" fill="none" stroke="{colour}" stroke-width="6" stroke-linejoin="round" '
            'stroke-linecap="round"/>'
        )
    for column, text, colour in (
        (0.5, "Start", "#7d8799"),
        (width / 2, "The cliff: −100", "#ffffff"),
        (width - 0.5, "Goal", "#2b3040"),
    ):
        shapes.append(f'<text x="{column * _CELL}" y="{(height - 0.22) * _CELL}" fill="{colour}">{text}</text>')
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width * _CELL} {height * _CELL}" text-anchor="middle" '
        f'font-family="sans-serif" font-size="13" font-weight="600">{"".join(shapes)}</svg>'
    )
