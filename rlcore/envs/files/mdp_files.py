"""MDP files: a table of state, action, next state, probability and reward, and perhaps whether the episode ends."""

import csv
import io
import re
import unicodedata
from math import inf
from typing import NamedTuple

from rlcore.core.mdp import MAX_EDGES, Edge, Mdp

_DONE = "done"
_HEADINGS = {
    "state": "state s st from fromstate currentstate source obs observation",
    "action": "action a at",
    "next_state": "nextstate next nexts s' state' sprime sp s2 st+1 snext statenext to tostate newstate nextobs",
    "probability": "probability p pr prob proba chance transitionprobability transitionprob",
    "reward": "reward r rt rt+1",
    _DONE: "done isdone terminated terminates terminal isterminal end ends",
}
_COLUMN_OF = {heading: column for column, headings in _HEADINGS.items() for heading in headings.split()}
_REQUIRED = tuple(Edge.model_fields)
_NUMBERS = ("probability", "reward")
_WANTED = "state, action, next state, probability and reward"
_TRUE, _FALSE = {"true", "t", "yes", "y", "1", "1.0"}, {"false", "f", "no", "n", "0", "0.0", ""}

_RULE = re.compile(r"[\s|:+]*[-=][\s|:+=-]*")  # under the header of a Markdown table
_COMMENT_AFTER_ROW = re.compile(r"(?<=[\d%])[ \t]+# .*")
_NUMBER = re.compile(r"[-+−–－]?[.,]?\d[\d.,/ %]*")
_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}([,.'’])\d{3}(?:\1\d{3})*(?!\1)(?:[.,]\d*)?")  # such as 1,250.5


class _Row(NamedTuple):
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
    lines = [line for line in text.splitlines() if re.search(r"[^\s,;|:-]", line) and not line.startswith("# ")]
    numeric = sum(len(re.findall(r"\d+(?:[x×]\d+)?", line)) >= 2 for line in lines)
    headed = any(set(_Row(0, re.split(r"[\s,;|]", line)).headings) >= set(_REQUIRED) for line in lines)
    return 2 * numeric > len(lines) or headed or bool(re.search(r"(?i)action\W.{0,200}(next|prob|reward)", text))


def parse_mdp(text: str) -> Mdp:
    if "\ufffd" in text:
        raise ValueError("Some letters in this file cannot be read. Save it as CSV in UTF-8.")
    text = unicodedata.normalize("NFC", text)  # or an é that is stored in two ways would make two states
    columns, rows = _columns_and_body(_table(text))
    if not 0 < len(rows) <= MAX_EDGES:
        raise ValueError(f"The file has {len(rows):,} rows of {_WANTED}; it needs 1 to {MAX_EDGES:,}.")
    # Beside decimal commas, a point may group thousands.
    has_commas = any("," in row.by_column(columns).get(name, "") for row in rows for name in _NUMBERS)
    return Mdp.checked(edges=_with_terminal_states([_edge(row, columns, has_commas) for row in rows]))


def _table(text: str) -> list[_Row]:
    """The rows, split by the separator that gives the most complete rows."""
    text = "\n".join("" if _RULE.fullmatch(line) else _COMMENT_AFTER_ROW.sub("", line) for line in text.splitlines())
    readings = [_rows(text, separator) for separator in "\t;|, "]
    # Where a column is missing, the closest parse gives the most helpful error.
    candidates = [[row for row in _without_comments(rows) if row.has_numbers] for rows in readings]
    width = min(max((row.filled for rows in candidates for row in rows), default=len(_REQUIRED)), len(_REQUIRED))
    counts = [sum(row.filled >= width for row in rows) for rows in (candidates if any(candidates) else readings)]
    return readings[counts.index(max(counts))]


def _rows(text: str, separator: str) -> list[_Row]:
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
    try:
        rows = [_Row(reader.line_num, [cell.strip() for cell in cells]) for cells in reader]
    except csv.Error as error:
        raise ValueError(f"Line {reader.line_num} is not CSV: {error}.") from None
    return [row for row in rows if row.filled]


def _without_comments(rows: list[_Row]) -> list[_Row]:
    """A comment starts with #, unless states are named in that way, such as #1."""
    names_start_so = any(re.match(r"#\w", cell) for row in rows if row.has_numbers for cell in row.cells[2:])
    return [row for row in rows if not re.match(r"#(?!\w)" if names_start_so else "#", row.first)]


def _columns_and_body(rows: list[_Row]) -> tuple[list[str | None], list[_Row]]:
    """What each column holds, and the rows that are neither titles, headers nor comments."""
    kept = _without_comments(rows)
    first_edge = next((row.number for row in kept if row.filled > 3 and row.has_numbers), inf)
    for header in rows:  # which may itself start with #
        if header.number < first_edge and set(header.headings) >= set(_REQUIRED):
            body = [row for row in kept if row.number > header.number and row.cells != header.cells]
            if header.cells[0] == "#" and all(len(row.cells) < len(header.cells) for row in body):
                del header.cells[0]  # it heads no column, as in NumPy's savetxt
            _check_header(header, body)
            return header.headings, body
    for row in kept:
        if row.number < first_edge and row.filled >= len(_REQUIRED):
            raise _unknown_heading(row)
    while kept and kept[0].filled == 1:  # a title
        del kept[0]
    columns: list[str | None] = [None] * min((row.cells.index(row.first) for row in kept), default=0)
    columns += _REQUIRED
    sixth = {row.by_column([*columns, _DONE]).get(_DONE, "").lower() for row in kept}
    return [*columns, _DONE] if sixth <= {"true", "false"} else columns, kept


def _unknown_heading(header: _Row) -> ValueError:
    missing = next(column for column in _REQUIRED if column not in header.headings)
    unrecognised = [cell for cell, column in zip(header.cells, header.headings, strict=True) if cell and not column]
    unknown = f"the heading {unrecognised[0]!r:.40} is not known, and " if unrecognised else ""
    return ValueError(
        f"Line {header.number}: {unknown}no column is headed {missing.replace('_', ' ')!r}. The columns are {_WANTED}."
    )


def _check_header(header: _Row, body: list[_Row]) -> None:
    """Unknown columns are ignored, except yes/no ones: those may mark terminal transitions."""
    for at, (cell, column) in enumerate(zip(header.cells, header.headings, strict=True)):
        if column and header.headings.count(column) > 1:
            raise ValueError(f"Two columns are headed as the {column.replace('_', ' ')}. Remove or rename one.")
        values = {row.cells[at].lower() for row in body if at < len(row.cells)}
        if cell and not column and values & _TRUE and values & _FALSE and values <= _TRUE | _FALSE:
            raise ValueError(
                f"Line {header.number}: the heading {cell!r:.40} is not known. If it marks the rows that end an "
                f"episode, call it {_DONE!r}. Otherwise remove the column."
            )


def _edge(row: _Row, columns: list[str | None], has_commas: bool) -> tuple[Edge, bool]:
    """The row's transition, and whether it ends the episode."""
    cells = row.by_column(columns)
    done = cells.pop(_DONE, "")
    try:
        if (empty := [name for name in _REQUIRED if name not in cells]) and len(row.cells) >= len(columns):
            raise ValueError(f"the {empty[0].replace('_', ' ')} is empty. Fill it in, or remove the row.")
        if empty or any(row.cells[len(columns) :]):
            raise ValueError(f"it has {row.filled} filled cells, but the columns are {_in_words(columns)}.")
        if done.lower() not in _TRUE | _FALSE:
            raise ValueError(f"{done!r:.40} does not say whether the episode ends. Write true or false.")
        numbers = {name: _number(name, cells[name], has_commas) for name in _NUMBERS}
        return Edge.checked(**{**cells, **numbers}), done.lower() in _TRUE
    except ValueError as error:
        raise ValueError(f"Line {row.number}: {error}") from None


def _in_words(columns: list[str | None]) -> str:
    return ", ".join(column.replace("_", " ") for column in columns if column)


def _number(name: str, cell: str, has_commas: bool) -> float:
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
        raise ValueError(f"the {name} {cell!r:.40} is not a number. The columns are {_WANTED}.") from None


def _with_terminal_states(marked: list[tuple[Edge, bool]]) -> list[Edge]:
    """An `Mdp` ends its episodes in states without edges, where a file may mark the edges that end them.

    A state that is entered only by marked edges loses its outgoing edges. If unmarked edges enter it too, the marked
    ones are redirected to a new terminal state.
    """
    edges = [edge for edge, _ in marked]
    entered_at_end = {edge.next_state for edge, done in marked if done and edge.probability}
    non_terminal = {edge.state for edge in edges} - entered_at_end
    if not non_terminal or any(edges[0].state == edge.state != edge.next_state for edge in edges):
        non_terminal.add(edges[0].state)  # episodes start there
    steps = {(edge.state, edge.next_state) for edge, done in marked if edge.probability and not done}
    while reached := {to for state, to in steps if state in non_terminal} - non_terminal:
        non_terminal |= reached
    end, names = "end", {name.casefold() for edge in edges for name in (edge.state, edge.next_state)}
    while end in names:
        end += "′"
    acting = non_terminal & {edge.state for edge in edges}
    return [
        edge.but(next_state=end) if done and edge.next_state in acting else edge
        for edge, done in marked
        if edge.state in non_terminal
    ]
