"""The values that a sweep gives one setting: a list or a range, and how they are written."""

import math
import re
from collections.abc import Iterable
from typing import Any, Self

import numpy as np
from pydantic import model_validator

from rlcore.core.model import Model

MAX_POINTS = 1000
MAX_TEXT = 10_000  # characters
_DEFAULT_COUNT = 5
_EXAMPLES = "a list such as 0.1,0.5,1 or a range such as 0.1..1:10 (ten values) or 1e-4..1e-2:5:log"

Value = bool | int | float | str | tuple[int, ...] | None


class Listed(Model):
    name: str
    values: tuple[Value, ...]

    @model_validator(mode="after")
    def within_limits(self) -> Self:
        if not 1 <= len(self.values) <= MAX_POINTS:
            raise ValueError(f"{self.name} needs 1 to {MAX_POINTS:,} values: {_EXAMPLES}.")
        return self

    def __str__(self) -> str:
        return f"{self.name}={','.join(map(spell, self.values))}"

    def grid(self, whole: bool) -> list[Value]:
        return list(self.values)

    def draw(self, share: float, whole: bool) -> Value:
        return self.values[int(share * len(self.values))]


class Span(Model):
    """From `low` to `high`, both included. With `log`, in equal ratios instead of equal steps."""

    name: str
    low: float
    high: float
    count: int | None = None  # of its values on a grid
    log: bool = False

    @model_validator(mode="after")
    def ordered(self) -> Self:
        if not -1e15 <= self.low < self.high <= 1e15:
            raise ValueError(f"The range of {self.name} must go from a lower number to a higher one, within ±1e15.")
        if self.log and self.low <= 0:
            raise ValueError(f"A logarithmic range of {self.name} must start above 0.")
        if self.count is not None and not 2 <= self.count <= MAX_POINTS:
            raise ValueError(f"A range of {self.name} is cut into 2 to {MAX_POINTS:,} values, not {self.count:,}.")
        return self

    def __str__(self) -> str:
        options = f":{self.count}" * bool(self.count) + ":log" * self.log
        return f"{self.name}={spell(self.low)}..{spell(self.high)}{options}"

    def grid(self, whole: bool) -> list[Value]:
        last = (self.count or _DEFAULT_COUNT) - 1
        values = [self.low, *(self._along(index / last, self.high) for index in range(1, last)), self.high]
        return [round(value) if whole else self._tidy(value) for value in values]

    def draw(self, share: float, whole: bool) -> Value:
        """The value that a uniform random `share` stands for. Integers at the ends get full probability."""
        if whole:
            return min(math.floor(self._along(share, self.high + 1) + 1e-9), math.floor(self.high))
        return self._tidy(self._along(share, self.high))

    def _along(self, share: float, end: float) -> float:
        if self.log:
            return math.exp(math.log(self.low) + (math.log(end) - math.log(self.low)) * share)
        return self.low + (end - self.low) * share

    def _tidy(self, value: float) -> float:
        """0.3 and not 0.30000000000000004: four digits, and more only where the range is too narrow for four."""
        if value in (self.low, self.high):
            return value
        size = min(abs(value), self.high - self.low) if self.log else self.high - self.low
        return min(max(round(value, 4 - math.ceil(math.log10(size))) + 0.0, self.low), self.high)


Varied = Listed | Span


def varied_from(name: str, given: Any) -> Varied:
    """From text, as `parse_values` reads it, or from any collection of values."""
    if isinstance(given, str):
        return parse_values(name, given)
    if not isinstance(given, Iterable):
        raise ValueError(f"{name} needs {_EXAMPLES}.")
    values = [value for _, value in zip(range(MAX_POINTS + 1), given, strict=False)]
    plain = [value.tolist() if isinstance(value, np.generic | np.ndarray) else value for value in values]
    return Listed.checked(name=name, values=plain)


def parse_varied(text: str) -> Varied:
    """Such as "alpha=0.1,0.5,1"."""
    name, equals, values = text.partition("=")
    if not equals:
        raise ValueError(f"{text!r:.80} needs a setting, = and its values, such as alpha=0.1,0.5,1.")
    return parse_values(name.strip().lower().replace("-", "_"), values)


def parse_values(name: str, text: str) -> Varied:
    """A list, or LOW..HIGH followed by :COUNT or :log or both. In words, "0.1 to 1, 10 values, log"."""
    if len(text) > MAX_TEXT:
        raise ValueError(f"The values of {name:.80} take {len(text):,} characters; the limit is {MAX_TEXT:,}.")
    text = text.lower().replace("−", "-").replace("…", "..").replace(" to ", "..").replace("×", "x")
    if ".." not in text:
        return Listed.checked(name=name, values=re.findall(r"[^\s,;]+", text))
    ends, *options = map(str.strip, re.split("[:,]", text))
    counts = [option.removesuffix("values") for option in options if option != "log"]
    try:
        low, high = map(float, re.split(r"\.{2,}", ends))
        (count,) = map(int, counts) if counts else (None,)
    except ValueError:
        raise ValueError(f"{text!r:.80} cannot be read as values of {name:.80}. Give {_EXAMPLES}.") from None
    return Span.checked(name=name, low=low, high=high, count=count, log="log" in options)


def spell(value: Any) -> str:
    """A setting's value as people type it, with no digit lost. Layers are written as 64x64."""
    if isinstance(value, tuple):
        return "x".join(map(str, value)) or "none"
    return repr(value).removesuffix(".0") if isinstance(value, float) else str(value).lower()
