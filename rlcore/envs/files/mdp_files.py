"""MDP files: a table of state, action, next state, probability and reward, and perhaps whether the episode ends."""

import re
import unicodedata
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import scipy

from rlcore.core.mdp import Edge, Mdp, Rows
from rlcore.core.mdp_limits import MAX_ROWS, require_size
from rlcore.envs.files.mdp_cells import LINE, read_cells
from rlcore.envs.files.mdp_csv import DONE, WANTED, Format, parse_number
from rlcore.envs.table import steps_from

_TRUE, _FALSE = {"true", "t", "yes", "y", "1", "1.0"}, {"false", "f", "no", "n", "0", "0.0", ""}
_WHOLE_NUMBER = re.compile(r"-?\d{1,18}(\.0+)?")
_MAX_LINES = MAX_ROWS + MAX_ROWS // 5  # with room for blank ones


def parse_mdp(text: str, file: str = "") -> Mdp:
    if "\ufffd" in text:
        raise ValueError("Some letters in this file cannot be read. Save it as CSV in UTF-8.")
    if (lines := text.count("\n")) > _MAX_LINES:
        raise ValueError(f"The file has {lines:,} lines; the limit is {MAX_ROWS:,} rows.")
    form, table = read_cells(unicodedata.normalize("NFC", text))  # or an é stored in two ways would make two states
    if not 0 < len(table) <= MAX_ROWS:
        raise ValueError(f"The file has {len(table):,} rows of {WANTED}; it needs 1 to {MAX_ROWS:,}.")
    _require_no_unknown_flags(form, table)
    cells = {name: table[at] for at, name in enumerate(form.columns) if name}
    states, actions, rows = _rows(cells, table[LINE])
    if DONE in cells:
        states, rows = _with_terminal_states(states, rows, _each(_is_done, cells[DONE], table[LINE]))
    states, to_state = _in_order(states, rows.state, rows.next_state)
    actions, to_action = _in_order(actions, rows.action)
    numbered = to_state[rows.state], to_action[rows.action], to_state[rows.next_state]
    return Mdp.from_rows(states, actions, Rows(*numbered, rows.probability, rows.reward), file)


def _require_no_unknown_flags(form: Format, table: pa.Table) -> None:
    """Unknown columns are ignored, except yes/no ones: those may mark terminal transitions."""
    for at, heading in enumerate(form.header.cells if form.header else ()):
        if form.header and heading and not form.columns[at]:
            values = set(pc.unique(pc.utf8_lower(table[at]))[: len(_TRUE | _FALSE) + 1].to_pylist())
            if values & _TRUE and values & _FALSE and values <= _TRUE | _FALSE:
                raise ValueError(
                    f"Line {form.header.number}: the heading {heading!r:.40} is not known. If it marks the rows that "
                    f"end an episode, call it {DONE!r}. Otherwise remove the column."
                )


def _rows(cells: dict[str, Any], lines: Any) -> tuple[list[str], list[str], Rows]:
    """The names of states and actions, and the rows."""
    states, both = _distinct(pa.chunked_array(cells["state"].chunks + cells["next_state"].chunks))
    actions, action = _distinct(cells["action"])
    require_size(len(states), len(actions))
    # Beside decimal commas, a point may group thousands.
    has_commas = any(pc.any(pc.match_substring(cells[name], ",")).as_py() for name in ("probability", "reward"))
    numbers = [_numbers(name, cells[name], lines, has_commas) for name in ("probability", "reward")]
    rows = Rows(both[: len(lines)], action, both[len(lines) :], *numbers)
    for at in rows.faulty[:1]:
        try:
            Edge(state="s", action="a", next_state="s", probability=numbers[0].item(at), reward=numbers[1].item(at))
        except ValueError as error:
            raise ValueError(f"Line {lines[at]}: {error}") from None
    return states.to_pylist(), actions.to_pylist(), rows


def _distinct(cells: Any) -> tuple[Any, np.ndarray]:
    """The distinct cells in order of appearance, and which of them each cell is."""
    encoded = cells.combine_chunks().dictionary_encode()
    return encoded.dictionary, encoded.indices.to_numpy()


def _each(read: Callable[[str], Any], cells: Any, lines: Any) -> np.ndarray:
    """What `read` makes of each cell. It is called once for equal cells."""
    distinct, which = _distinct(cells)
    results: list[Any] = []
    try:
        results.extend(map(read, distinct.to_pylist()))
    except ValueError as error:
        raise ValueError(f"Line {lines[np.argmax(which == len(results))]}: {error}") from None
    return np.array(results)[which]


def _numbers(name: str, cells: Any, lines: Any, has_commas: bool) -> np.ndarray:
    """Arrow converts each block of plain numbers. Other ways to write them need `parse_number`."""
    blocks, at = [], 0
    for block in cells.chunks:
        numbers = None
        # Beside decimal commas, a reward with three digits after a point or a comma may have grouped thousands.
        if not (has_commas and name == "reward" and pc.any(pc.match_substring_regex(block, r"[.,]\d{3}$")).as_py()):
            with suppress(pa.ArrowInvalid):
                numbers = (pc.replace_substring(block, ",", ".") if has_commas else block).cast("float64").to_numpy()
        if numbers is None:
            numbers = _each(partial(parse_number, name, has_commas=has_commas), pa.chunked_array([block]), lines[at:])
        blocks.append(numbers)
        at += len(block)
    return np.concatenate(blocks)


def _is_done(cell: str) -> bool:
    if cell.lower() not in _TRUE | _FALSE:
        raise ValueError(f"{cell!r:.40} does not say whether the episode ends. Write true or false.")
    return cell.lower() in _TRUE


def _with_terminal_states(states: list[str], rows: Rows, done: np.ndarray) -> tuple[list[str], Rows]:
    """An `Mdp` ends its episodes in states without rows, where a file may mark the rows that end them.

    A state that is entered only by marked rows loses its own rows. If unmarked rows enter it too, the marked ones are
    redirected to a new terminal state.
    """
    count, first, possible = len(states), rows.state[0], rows.probability > 0
    has_rows = np.bincount(rows.state, minlength=count) > 0
    sources = has_rows & (np.bincount(rows.next_state[done & possible], minlength=count) == 0)
    sources[first] |= not sources.any() or (rows.next_state[rows.state == first] != first).any()  # episodes start there
    steps = possible & ~done
    graph = scipy.sparse.csr_array((steps[steps], (rows.state[steps], rows.next_state[steps])), (count, count))
    acting = has_rows & np.isfinite(steps_from(graph, sources))
    end, names = "end", {name.casefold() for name in states}
    while end in names:
        end += "′"
    rows = rows._replace(next_state=np.where(done & acting[rows.next_state], count, rows.next_state))
    return [*states, end], Rows(*(column[acting[rows.state]] for column in rows))


def _in_order(names: list[str], *columns: np.ndarray) -> tuple[list[str], np.ndarray]:
    """The names that are used, and the new number of each. They go in order of appearance, column by column.

    If the first column has only whole numbers, those go by size, so that states 0 to n keep their own numbers.
    """
    order = pc.unique(pa.chunked_array(columns, pa.int32())).to_pylist()
    sizes = [float(name) if _WHOLE_NUMBER.fullmatch(name) else np.inf for name in names]
    if np.isfinite(sizes)[columns[0]].all():
        order.sort(key=sizes.__getitem__)
    numbers = np.zeros(len(names), np.int32)
    numbers[order] = range(len(order))
    return [names[at] for at in order], numbers
