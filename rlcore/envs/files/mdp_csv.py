"""The text of an MDP file: its separator and header, and the cells of each row."""

import csv
import io
import re
from collections.abc import Iterator
from math import inf
from sys import maxsize
from typing import NamedTuple

from rlcore.core.mdp import Edge

DONE = "done"
_HEADINGS = {
    "state": "state s st from fromstate currentstate source obs observation",
    "action": "action a at",
    "next_state": "nextstate next nexts s' state' sprime sp s2 st+1 snext statenext to tostate newstate nextobs",
    "probability": "probability p pr prob proba chance transitionprobability transitionprob",
    "reward": "reward r rt rt+1",
    DONE: "done isdone terminated terminates terminal isterminal end ends",
}
_COLUMN_OF = {heading: column for column, headings in _HEADINGS.items() for heading in headings.split()}
REQUIRED = tuple(Edge.model_fields)
WANTED = "state, action, next state, probability and reward"

_RULE = re.compile(r"[\s|:+]*[-=][\s|:+=-]*")  # under the header of a Markdown table
_COMMENT_AFTER_ROW = re.compile(r"(?<=[\d%])[ \t]+# .*")
_NUMBER = re.compile(r"[-+−–－]?[.,]?\d[\d.,/ %]*")
_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}([,.'’])\d{3}(?:\1\d{3})*(?!\1)(?:[.,]\d*)?")  # such as 1,250.5


class Row(NamedTuple):
    number: int
    cells: list[str]

    @property
    def filled(self) -> int:
        return sum(map(bool, self.cells))

    @property
    def first(self) -> str:
        return next(filter(None, self.cells))

    @property
    def has_numbers(self) -> bool:
        return any(map(_NUMBER.fullmatch, self.cells))

    @property
    def headings(self) -> list[str | None]:
        """Letter case, spacing, markup and what follows in brackets, as in "P(s′ | s, a)", do not count."""
        plain = (re.sub(r"\(.*\)|[^\w+'′’]|_", "", cell[:80].casefold()) for cell in self.cells)
        return [_COLUMN_OF.get(re.sub("[′’]", "'", heading)) for heading in plain]

    def by_column(self, columns: list[str | None]) -> dict[str, str]:
        return {column: cell for column, cell in zip(columns, self.cells, strict=False) if column and cell}


def looks_like_mdp(text: str) -> bool:
    """A map has no digits, except in its title or as a typo."""
    if re.search(r"(?i)action\W.{0,200}(next|prob|reward)", text):
        return True
    lines = [line for line in text.splitlines() if re.search(r"[^\s,;|:-]", line) and not line.startswith("# ")]
    numeric = sum(len(re.findall(r"\d+(?:[x×]\d+)?", line)) >= 2 for line in lines)
    headers = (Row(0, re.split(r"[\s,;|]", line)).headings for line in lines)
    return 2 * numeric > len(lines) or any(set(headings) >= set(REQUIRED) for headings in headers)


class Format(NamedTuple):
    """What the beginning of a file says about all its rows."""

    separator: str
    columns: list[str | None]  # what each holds
    header: Row | None
    first_line: int  # of the rows below any titles and the header
    comment: str  # a pattern for the start of a comment

    def rows(self, text: str, first_line: int) -> Iterator[Row]:
        """Those of this part of the file, without comments and repeated headers. Each has a cell for each column."""
        width, header = len(self.columns), self.header.cells if self.header else None
        for row in _rows(text, self.separator, first_line):
            if row.number >= self.first_line and row.cells != header and not re.match(self.comment, row.first):
                self._check_cells(row)
                yield Row(row.number, (row.cells + [""] * width)[:width])

    def _check_cells(self, row: Row) -> None:
        cells, width = row.by_column(self.columns), len(self.columns)
        if (empty := [name for name in REQUIRED if name not in cells]) and len(row.cells) >= width:
            name = empty[0].replace("_", " ")
            raise ValueError(f"Line {row.number}: the {name} is empty. Fill it in, or remove the row.")
        if empty or any(row.cells[width:]):
            columns = ", ".join(column.replace("_", " ") for column in self.columns if column)
            raise ValueError(f"Line {row.number}: it has {row.filled} filled cells, but the columns are {columns}.")


def format_of(beginning: str) -> Format:
    """Its separator is the one that gives the most complete rows."""
    readings = {separator: _rows(beginning, separator) for separator in "\t;|, "}
    # Where a column is missing, the closest parse gives the most helpful error.
    candidates = {key: [row for row in _without_comments(rows) if row.has_numbers] for key, rows in readings.items()}
    width = min(max((row.filled for rows in candidates.values() for row in rows), default=inf), len(REQUIRED))
    judged = candidates if any(candidates.values()) else readings
    separator = max(judged, key=lambda key: sum(row.filled >= width for row in judged[key]))
    rows = readings[separator]
    return Format(separator, *_columns(rows), _comment_start(rows))


def _rows(text: str, separator: str, first_line: int = 1) -> list[Row]:
    text = "\n".join("" if _RULE.fullmatch(line) else _COMMENT_AFTER_ROW.sub("", line) for line in text.splitlines())
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
    try:
        rows = [Row(first_line + reader.line_num - 1, list(map(str.strip, cells))) for cells in reader]
    except csv.Error as error:
        raise ValueError(f"Line {first_line + reader.line_num - 1} is not CSV: {error}.") from None
    return [row for row in rows if any(row.cells)]


def _comment_start(rows: list[Row]) -> str:
    """A comment starts with #, unless states are named in that way, such as #1."""
    names_start_so = any(re.match(r"#\w", cell) for row in rows if row.has_numbers for cell in row.cells[2:])
    return r"#(?!\w)" if names_start_so else "#"


def _without_comments(rows: list[Row]) -> list[Row]:
    comment = re.compile(_comment_start(rows))
    return [row for row in rows if not comment.match(row.first)]


def _columns(rows: list[Row]) -> tuple[list[str | None], Row | None, int]:
    """What each column holds, the header, and the first line that is neither it nor a title."""
    kept = _without_comments(rows)
    first_edge = next((row.number for row in kept if row.filled > 3 and row.has_numbers), inf)
    for header in rows:  # which may itself start with #
        if header.number < first_edge and set(header.headings) >= set(REQUIRED):
            body = [row for row in kept if row.number > header.number and row.cells != header.cells]
            if header.cells[0] == "#" and all(len(row.cells) < len(header.cells) for row in body):
                del header.cells[0]  # it heads no column, as in NumPy's savetxt
            _check_header(header)
            return header.headings, header, header.number + 1
    for row in kept:
        if row.number < first_edge and row.filled >= len(REQUIRED):
            raise _unknown_heading(row)
    while kept and kept[0].filled == 1:  # a title
        del kept[0]
    columns: list[str | None] = [None] * min((row.cells.index(row.first) for row in kept), default=0)
    columns += REQUIRED
    sixth = {row.by_column([*columns, DONE]).get(DONE, "").lower() for row in kept}
    return [*columns, DONE] if sixth <= {"true", "false"} else columns, None, kept[0].number if kept else maxsize


def _unknown_heading(header: Row) -> ValueError:
    missing = next(column for column in REQUIRED if column not in header.headings)
    unrecognised = [cell for cell, column in zip(header.cells, header.headings, strict=True) if cell and not column]
    unknown = f"the heading {unrecognised[0]!r:.40} is not known, and " if unrecognised else ""
    return ValueError(
        f"Line {header.number}: {unknown}no column is headed {missing.replace('_', ' ')!r}. The columns are {WANTED}."
    )


def _check_header(header: Row) -> None:
    for column in filter(None, header.headings):
        if header.headings.count(column) > 1:
            raise ValueError(f"Two columns are headed as the {column.replace('_', ' ')}. Remove or rename one.")


def parse_number(name: str, cell: str, has_commas: bool) -> float:
    """Such as 0.5, 0,5, 1/2, 50 %, −2 or 1,250.5."""
    text = re.sub("[−–－]", "-", re.sub(r"\s", "", cell))
    if name == "reward" and (grouped := _GROUPED.fullmatch(text)):
        mark = grouped[1]
        if mark in "'’" or len(re.findall("[,.]", text)) > 1:
            text = text.replace(mark, "")
        elif mark == "," or has_commas:
            word = "comma" if mark == "," else "point"
            raise ValueError(f"the reward {cell!r} could mean thousands or a decimal. Write it without the {word}.")
    over, _, under = text.removesuffix("%").replace(",", ".").partition("/")
    try:
        return float(over) / float(under or 1) / (100 if text.endswith("%") else 1)
    except (ValueError, ZeroDivisionError):
        raise ValueError(f"the {name} {cell!r:.40} is not a number. The columns are {WANTED}.") from None
