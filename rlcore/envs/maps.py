"""Map files: plain text, a row a line."""

from collections import Counter
from pathlib import Path
from typing import NamedTuple

import webencodings

from rlcore.envs.grids import grid_table
from rlcore.spec.grid import LETTERS, MAX_SIDE, OPEN, TRAP, Grid

MAX_BYTES = 200_000
_MEANING = {letter: letter for letter in LETTERS} | {"H": TRAP, "O": OPEN, "F": OPEN}
_SEPARATORS = ',;|"'
_LEGEND = "Use S (start), G (goal), X or H (trap), C (cliff), # (wall), and ., O or F (open)."


class _Line(NamedTuple):
    number: int
    cells: list[tuple[int, str]]  # each character, with its column in the file

    @property
    def strangers(self) -> list[tuple[int, str]]:
        return [(column, letter) for column, letter in self.cells if letter.upper() not in _MEANING]


def read_map(path: Path) -> Grid:
    try:
        with path.open("rb") as file:
            return parse_map(file.read(MAX_BYTES + 1))
    except OSError as error:
        raise ValueError(f"The map file {path} cannot be read: {error.strerror}.") from None


def parse_map(data: bytes) -> Grid:
    if len(data) > MAX_BYTES:
        raise ValueError(f"The map file is over {MAX_BYTES // 1000} kB; a map has at most {MAX_SIDE}×{MAX_SIDE} cells.")
    text, _ = webencodings.decode(data, "utf-8")
    lines = [
        _Line(number, cells)
        for number, line in enumerate(text.splitlines(), 1)
        if (cells := [(at, char) for at, char in enumerate(line, 1) if not char.isspace() and char not in _SEPARATORS])
    ]
    if not lines:
        raise ValueError(f"The map is empty. {_LEGEND}")
    width = Counter(len(line.cells) for line in [line for line in lines if not line.strangers] or lines).most_common()[
        0
    ][0]
    while len(lines) > 1 and _is_title(lines[0], width):
        del lines[0]
    for line in lines:
        _check(line, width)
    grid = Grid.checked(rows=["".join(_MEANING[letter.upper()] for _, letter in line.cells) for line in lines])
    grid_table(grid)  # refuses a goal that cannot be reached
    return grid


def format_map(grid: Grid) -> str:
    return "\n".join(grid.rows) + "\n"


def _is_title(line: _Line, width: int) -> bool:
    """Words above the map. A line as wide as the map could be a mistyped row, so it is never skipped."""
    text = "".join(letter for _, letter in line.cells)
    wordy = sum(letter.isalpha() for _, letter in line.strangers) > max(1, text.count(OPEN))
    return text == "sep=" or (wordy and len(text) != width)  # the first is Excel's hint at its separator


def _check(line: _Line, width: int) -> None:
    for column, letter in line.strangers:
        raise ValueError(f"Line {line.number}, column {column}: {letter!r} is not a map letter. {_LEGEND}")
    if len(line.cells) != width:
        column = line.cells[width][0] if len(line.cells) > width else line.cells[-1][0] + 1
        raise ValueError(
            f"Line {line.number}, column {column}: this row has {len(line.cells)} cells, but the others have {width}."
        )
