"""Map files: rows of letters, as plain text, as a spreadsheet's cells, or as a list in Python."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from rlcore.core.grid import LETTERS, MAX_SIDE, OPEN, TRAP, WALL, Grid
from rlcore.envs.builtin.grids import grid_table

_MEANING = {letter: letter for letter in LETTERS} | {"H": TRAP, "O": OPEN, "F": OPEN}
_LEGEND = "Use S (start), G (goal), X or H (trap), C (cliff), # (wall), and ., O or F (open)."
_SEPARATORS = ",;\t|"
_PUNCTUATION = _SEPARATORS + "\"'“”‘’[](){}"

_QUOTED = re.compile(r""""([^"]*)"|'([^']*)'|“([^“”]*)”|‘([^‘’]*)’""")
_INNER_LIST = re.compile(r"\[[^\[\]]*\]")
_WORD = re.compile(r"[^\s,;]+")
_ASSIGNMENT = re.compile(r"""\s*(\w+\s*=|\{?\s*["'][^"']*["']\s*:)\s*(?=[\[({"'])""")  # `desc = [`, or `"4x4": [`
_COMMENT = re.compile(r"""(?<=[^"']{2}["'])([\s,\])]*)\s#[^"']*$""")  # after a quoted row
_HEADING = re.compile(r"\s*#+ +\w*[a-z]{2}")
_MARKDOWN_RULE = re.compile(r"\s*\|[\s|:]*-[\s|:-]*")


class _Row(NamedTuple):
    line: int
    column: int  # of its first character; both count from 1
    text: str

    @property
    def letters(self) -> list[tuple[int, str]]:
        """Each with its column in the file."""
        characters = enumerate(self.text, self.column)
        return [(at, each) for at, each in characters if not each.isspace() and each not in _PUNCTUATION]

    @property
    def unknown_letters(self) -> list[tuple[int, str]]:
        return [(column, letter) for column, letter in self.letters if letter.upper() not in _MEANING]

    @property
    def cell_sizes(self) -> list[int]:
        """How many letters stand between each two separators."""
        return [len(self._replace(text=cell).letters) for cell in re.split(f"[{_SEPARATORS}]", self.text)]

    def error_at(self, column: int, what: str) -> ValueError:
        return ValueError(f"Line {self.line}, column {column}: {what}")


def parse_map(text: str) -> Grid:
    grid = Grid.checked(rows=map_rows(text))
    grid_table(grid)  # refuses a goal that cannot be reached
    return grid


def format_map(grid: Grid) -> str:
    return "\n".join(grid.rows) + "\n"


def map_rows(text: str) -> list[str]:
    """In the letters of a `Grid`."""
    if len(_WORD.findall(text)) > 3 * MAX_SIDE**2:  # with room for bars between the cells
        raise ValueError(f"The map is far too large: the limit is {MAX_SIDE}×{MAX_SIDE}.")
    rows = _without_margins([row for number, line in enumerate(text.splitlines(), 1) for row in _rows_in(line, number)])
    for row in rows:
        for column, letter in row.unknown_letters:
            raise row.error_at(column, f"{letter!r} is not a map letter. {_LEGEND}")
    writes_open = any(_MEANING[letter.upper()] == OPEN for row in rows for _, letter in row.letters)
    if len(rows) == 1 and (writes_open or "  " not in rows[0].text.strip()):
        rows = _words_as_rows(rows[0])
    _require_no_thin_walls(rows)
    _require_no_empty_cells(rows, writes_open)
    if _spaces_are_open(rows, writes_open):
        cells = _cells_by_column(rows)
    else:
        cells = {row: row.letters for row in rows if row.letters}
    _require_rectangle(cells)
    return ["".join(_MEANING[letter.upper()] for _, letter in letters) for letters in cells.values()]


def _rows_in(line: str, number: int) -> Iterator[_Row]:
    """A line is one row, unless it is part of a list in Python: of quoted rows, or of lists of quoted letters."""
    if _MARKDOWN_RULE.fullmatch(line):
        return
    line = _COMMENT.sub(r"\1", line)
    start = assignment.end() if (assignment := _ASSIGNMENT.match(line)) else 0
    spans = [each.span(each.lastindex or 0) for each in _QUOTED.finditer(line, start)]
    is_list = not _Row(number, 1, _QUOTED.sub("", line[start:])).letters
    if is_list and not any(len(line[first:last].strip()) > 1 for first, last in spans):
        spans = [each.span() for each in _INNER_LIST.finditer(line, start)]
    for first, last in (is_list and spans) or [(start, len(line))]:
        yield _Row(number, first + 1, line[first:last])


def _without_margins(rows: list[_Row]) -> list[_Row]:
    """From the first row of the map to the last, without titles above it."""
    filled = [row for row in rows if row.letters]
    if not filled:
        raise ValueError(f"The map is empty. {_LEGEND}")
    if _HEADING.match(filled[0].text) and "".join(row.text for row in filled[1:]).isupper():
        filled = filled[1:]  # even if its words happen to be map letters
    clean = [row for row in filled if not row.unknown_letters]
    [(width, _)] = Counter(len(row.letters) for row in clean or filled).most_common(1)
    first = next((row for row in filled if not _is_title(row, width)), filled[-1])
    return rows[rows.index(first) : rows.index(filled[-1]) + 1]


def _is_title(row: _Row, width: int) -> bool:
    """Words above the map. A line as wide as the map could be a mistyped row, so it is never skipped."""
    text = "".join(letter for _, letter in row.letters)
    wordy = len({letter.upper() for _, letter in row.unknown_letters if letter.isalpha()}) > max(1, text.count(OPEN))
    return text == "sep=" or (wordy and len(text) != width)  # the first is Excel's hint at its separator


def _words_as_rows(row: _Row) -> list[_Row]:
    """A whole map on one line, such as `SFF, FFF, FFG`."""
    words = [_Row(row.line, row.column + word.start(), word[0]) for word in _WORD.finditer(row.text)]
    words = [word for word in words if word.letters]
    return words if all(len(word.letters) > 1 for word in words) else [row]


def _require_no_thin_walls(rows: list[_Row]) -> None:
    """Bars may frame the map, or separate all its cells. Any other was drawn as a wall."""
    rows = [row for row in rows if row.letters]
    inner = {row: row.text.find("|", row.letters[0][0] - row.column, row.letters[-1][0] - row.column) for row in rows}
    if all(len(row._replace(text=cell).letters) <= 1 for row in rows for cell in row.text.split("|")):
        return
    for row, at in inner.items():
        if at >= 0:
            raise row.error_at(row.column + at, "'|' is not a map letter. A wall takes up a cell: write #.")


def _require_no_empty_cells(rows: list[_Row], writes_open: bool) -> None:
    """Skipping a spreadsheet's empty cell would shift the map.

    A wholly empty row or column only spaces the map out, if its open cells are written. Otherwise it may be meant as
    open cells.
    """
    sizes = {row: row.cell_sizes for row in rows}
    filled = {row: {at for at, size in enumerate(own) if size} for row, own in sizes.items() if len(own) > 1}
    filled = {row: cells for row, cells in filled.items() if max(sizes[row]) <= 1 and (cells or not writes_open)}
    if in_use := set().union(*filled.values()):
        needed = in_use if writes_open else set(range(min(in_use), max(in_use) + 1))
        for row, cells in filled.items():
            if empty := needed - cells:
                raise ValueError(f"Line {row.line}: cell {min(empty) + 1} is empty. Write . for an open cell.")


def _spaces_are_open(rows: list[_Row], writes_open: bool) -> bool:
    """Whether spaces are open cells: in a maze drawn with them, or where they replace letters in aligned rows."""
    rows = [row for row in rows if row.letters]
    if any(mark in row.text for row in rows for mark in _PUNCTUATION):
        return False
    if not writes_open:
        return any(WALL in row.text for row in rows) or len({tuple(dict(row.letters)) for row in rows}) > 1
    places = {tuple(column - row.column for column, _ in row.letters) for row in rows}
    return len(places) > 1 and len({(columns[0], columns[-1]) for columns in places}) == 1


def _cells_by_column(rows: list[_Row]) -> dict[_Row, list[tuple[int, str]]]:
    """Each character is a cell, or every second one if the letters are spaced out."""
    places = {column - row.column for row in rows for column, _ in row.letters}
    first, last = min(places), max(places)
    step = 1 if any((place - first) % 2 for place in places) else 2
    cells = {}
    for row in rows:
        if row.letters or len(row.text) > last:
            characters = list(enumerate(row.text, row.column))[first : last + 1 : step]
            cells[row] = [(column, each.strip() or OPEN) for column, each in characters]
    return cells


def _require_rectangle(cells: dict[_Row, list[tuple[int, str]]]) -> None:
    [(width, _)] = Counter(map(len, cells.values())).most_common(1)
    for row, letters in cells.items():
        if len(letters) != width:
            column = letters[width][0] if len(letters) > width else letters[-1][0] + 1
            raise row.error_at(column, f"this row has {len(letters)} cells, but the others have {width}.")
    for row in cells:
        if len(sizes := [size for size in row.cell_sizes if size]) > 1 and max(sizes) > 1:
            raise ValueError(
                f"Line {row.line}: a cell holds {max(sizes)} letters. Write one letter in each cell, and a row a line."
            )
