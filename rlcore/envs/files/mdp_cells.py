"""The cells of an MDP file as columns of text. Arrow splits the regular parts, thirty times as fast as Python."""

import re
from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from rlcore.envs.files.mdp_csv import REQUIRED, Format, format_of

LINE = "line"  # the column of line numbers. The others are named by their position
_BEGINNING = re.compile(r"\s*(?:[^\n]*\n?){1,1100}")  # the lines that decide the format
_BLOCK = 250_000  # characters
_LONGEST_CELL = 20  # lines


def read_cells(text: str) -> tuple[Format, pa.Table]:
    """The file's format, and its rows without titles, headers and comments."""
    blocks = _blocks(text)
    _, beginning = next(blocks)
    form = format_of(beginning)
    tables = [_by_row(form, beginning, 1)]
    for line, block in blocks:
        table = _at_once(form, block, line)
        tables.append(_by_row(form, block, line) if table is None else table)
    return form, pa.concat_tables(tables)


def _blocks(text: str) -> Iterator[tuple[int, str]]:
    """Runs of whole lines, each with the number of its first. None ends within a quoted cell."""

    def line_end(at: int) -> int:
        return text.find("\n", at) + 1 or len(text)

    start, end, line = 0, len(_BEGINNING.findall(text[: 4 * _BLOCK])[0]) - 1, 1
    while start < len(text):
        block = text[start : (end := line_end(end))]
        for _ in range(_LONGEST_CELL if '"' in block else 0):
            if block.count('"') % 2 == 0:
                break
            block = text[start : (end := line_end(end))]
        yield line, block
        start, end, line = end, end + _BLOCK, line + block.count("\n")


def _schema(form: Format) -> pa.Schema:
    return pa.schema([(str(at), pa.string()) for at in range(len(form.columns))])


def _by_row(form: Format, block: str, line: int) -> pa.Table:
    rows, schema = list(form.rows(block, line)), _schema(form)
    columns = list(zip(*(row.cells for row in rows), strict=True)) or [()] * len(schema)
    return pa.table(columns, schema=schema).append_column(LINE, pa.array([row.number for row in rows], pa.int64()))


def _at_once(form: Format, block: str, line: int) -> pa.Table | None:
    """As `_by_row`, where each line is blank or holds all its cells and nothing else. Otherwise None."""
    if "#" in block:
        return None
    schema = _schema(form)
    try:
        table = csv.read_csv(
            pa.BufferReader(block.encode()),
            csv.ReadOptions(use_threads=False, column_names=schema.names),
            csv.ParseOptions(delimiter=form.separator, ignore_empty_lines=False),
            csv.ConvertOptions(column_types=schema),
        )
    except pa.ArrowInvalid:
        return None
    if len(table) != block.count("\n") + (not block.endswith("\n")):
        return None
    columns = [pc.utf8_trim_whitespace(column) for column in table.columns]
    filled = np.array([pc.not_equal(column, "").to_numpy() for column in columns])
    kept, required = filled.any(axis=0), [form.columns.index(name) for name in REQUIRED]
    # A probability begins with a digit or a point, unlike a repeated header or a rule. Quotes after a space remain.
    is_number = pc.match_substring_regex(columns[form.columns.index("probability")], r"^[\d.,]").to_numpy()
    has_quotes = '"' in block and any(pc.any(pc.starts_with(column, '"')).as_py() for column in columns)
    if has_quotes or (kept & ~(filled[required].all(axis=0) & is_number)).any():
        return None
    table = pa.table(columns, schema=schema).append_column(LINE, pa.array(np.arange(line, line + len(table))))
    return table if kept.all() else table.filter(kept)
