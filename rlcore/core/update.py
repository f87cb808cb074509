"""One update of a learner as a worked example: what it learned from, and its equation with the real numbers."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

VALUES = ("q", "v", "policy")  # the parts of a learner's `look()` that an update can change


class Line(NamedTuple):
    """`name`: `symbols` = `numbers` = `value`. In symbols, x_t or x_{t+1} is a subscript and x^2 a superscript."""

    name: str  # "Target"
    symbols: str  # "r + γ max Q(s′, ·)"
    numbers: str  # "−1 + 0.9 × (−12.3)"; empty where there is no arithmetic to show
    value: float


class Experience(NamedTuple):
    """A state is its index in a tabular environment, else the encoded observation. An action is an index or vector."""

    state: Any
    action: Any = None
    reward: float | None = None
    next_state: Any = None
    next_action: Any = None
    terminated: bool = False


@dataclass(frozen=True)
class Update:
    """Of the first seed. The last line is the result, which a teacher can hide."""

    experience: Experience | None
    lines: tuple[Line, ...]
    note: str = ""  # one sentence on where this step comes from, such as "One of the 64 steps in the batch."
    also_moved: tuple[tuple[int, int], ...] = ()  # other (state, action) values that a table changed with it
    alternatives: tuple[Line, ...] = ()  # the targets that other rules would take from the same step
    later: tuple[Line, ...] = ()  # where further updates in the same step left the same value
    age: int = 0  # the steps since, for a table that waits between its updates
    result_lines: int = 1  # how many of the last lines have the result as their value, and so are hidden with it
    before: Mapping[str, Any] = field(default_factory=dict, compare=False)  # its `VALUES` before it


def line(name: str, symbols: str, value: float, template: str = "", *operands: float) -> Line:
    """`template` has a {} for each operand."""
    return Line(name, symbols, template.format(*map(_operand, operands)), float(value))


def _operand(number: float) -> str:
    number = round(float(number), 12) + 0.0  # without rounding error, or the sign of −0
    text = f"{number:.4g}" if abs(number) < 1e4 else f"{number:.0f}"
    return (f"({text})" if number < 0 else text).replace("-", "−")
