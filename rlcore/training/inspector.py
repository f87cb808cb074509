"""A learner's latest update and the source that made it, as a viewer needs them."""

import inspect
import keyword
import math
import tokenize
from collections.abc import Callable
from functools import cache
from io import StringIO
from textwrap import dedent
from typing import Any

import numpy as np

from rlcore.analysis.state_map import StateAxes
from rlcore.core.update import Experience, Line, Update
from rlcore.envs.environment import Environment
from rlcore.training.scene import Part

_KINDS = {tokenize.COMMENT: "comment", tokenize.STRING: "string", tokenize.NUMBER: "number"}
_ROUNDING_ERROR = 1e-11


def describe_update(update: Update, environment: Environment, hidden: bool) -> Part:
    """While its result is hidden, that is not sent at all."""
    lines = _without_result(update) if hidden else update.lines
    return {
        "experience": update.experience and _describe_experience(update.experience, environment),
        "lines": _as_parts(lines),
        "alternatives": _as_parts(update.alternatives),
        "parted": targets_part(update),
        "later": [] if hidden else _as_parts(update.later),
        "also_moved": sorted({int(state) for state, _ in update.also_moved}),
        "note": update.note,
        "age": update.age,
        "hidden": hidden,
    }


def _without_result(update: Update) -> tuple[Line, ...]:
    """The first line that gives the result keeps its numbers. Those of any later one would quote it."""
    first, *later = update.lines[-update.result_lines :]
    return (
        *update.lines[: -update.result_lines],
        first._replace(value=np.nan),
        *(each._replace(numbers="", value=np.nan) for each in later),
    )


def targets_part(update: Update, by: float = 1e-9) -> bool:
    """Whether the other rules' targets differ by more than this fraction."""
    values = [line.value for line in update.alternatives]
    return bool(values) and not math.isclose(min(values), max(values), rel_tol=by, abs_tol=_ROUNDING_ERROR)


def _as_parts(lines: Any) -> list[Part]:
    return list(map(Line._asdict, lines))


def _describe_experience(experience: Experience, environment: Environment) -> Part:
    def place(state: Any) -> Any:
        """A state's number, or its point on the environment's axes. An image has neither."""
        if state is None or np.ndim(state) == 0:
            return None if state is None else int(state)
        if environment.table is not None or np.shape(state) != (len(environment.quantities),):
            return None
        return StateAxes(environment.quantities).locate(np.asarray(state)[None])[0].tolist()

    plain = {name: np.asarray(value).tolist() for name, value in experience._asdict().items() if "state" not in name}
    return plain | {"state": place(experience.state), "next_state": place(experience.next_state)}


@cache
def describe_source(function: Callable[..., Any]) -> Part:
    """Where a function is, and its text as [kind, text] pieces."""
    lines, first = inspect.getsourcelines(function)
    text = dedent("".join(lines))
    starts = np.cumsum([0, *map(len, text.splitlines(keepends=True))]).tolist()
    pieces, done, previous = [], 0, ""
    for token in tokenize.generate_tokens(StringIO(text).readline):
        kind = _KINDS.get(token.type) or ("keyword" if keyword.iskeyword(token.string) else None)
        if kind := "name" if previous == "def" else kind:
            start, end = (starts[row - 1] + column for row, column in (token.start, token.end))
            pieces += [["", text[done:start]], [kind, text[start:end]]]
            done = end
        previous = token.string
    path = f"{function.__module__.replace('.', '/')}.py"
    return {"name": function.__name__, "path": path, "line": first, "pieces": [*pieces, ["", text[done:].rstrip()]]}
