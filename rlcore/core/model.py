"""The immutable, validated model that all settings and files build on, and errors that say what to do."""

import re
from collections.abc import Iterable, Iterator, Mapping
from difflib import get_close_matches
from itertools import islice
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, ValidationError
from pydantic._internal._model_construction import ModelMetaclass

MAX_ITEMS = 100_000  # of a range or an iterator, which may be far too long to list

# By the type of Pydantic's error, or by its first word.
_EXPECTED = {
    "greater_than": "above {gt}",
    "greater_than_equal": "at least {ge}",
    "less_than": "below {lt}",
    "less_than_equal": "at most {le}",
    "finite_number": "a finite number",
    "literal_error": "{expected}",
    "too_short": "a list of {min_length} or more",
    "too_long": "a list of at most {max_length}",
    "string_too_short": "text of {min_length} or more characters",
    "string_too_long": "text of at most {max_length} characters",
    "string": "text",
    "int": "a whole number",
    "float": "a number",
    "bool": "true or false",
    "list": "a list",
    "tuple": "a list",
    "dict": "a table of keys and values",
    "model": "a table of keys and values",
    "datetime": "a date and time",
    "callable": "a function",
}


class TrainingError(ValueError):
    """A run cannot go on. The message names the cause and what to do."""


def unknown(kind: str, name: str, known: Iterable[str]) -> ValueError:
    """The error for a name that does not exist, with the nearest one that does."""
    known = list(known)
    by_lower_case = {option.lower(): option for option in known}
    nearest = get_close_matches(str(name).lower(), by_lower_case, n=1)
    guess = f" Did you mean {by_lower_case[nearest[0]]!r}?" if nearest else ""
    return ValueError(f"There is no {kind} called {name!r}.{guess} Choose from: {', '.join(known)}.")


def explain(error: BaseException) -> str:
    """A ValueError is written for people. Any other error needs its kind beside it."""
    return str(error) if isinstance(error, ValueError) else f"{type(error).__name__}: {error}"


def _first_fault(error: ValidationError) -> ValueError:
    # A misspelt key also leaves the right one missing, and that leaves its list too short. The cause helps most.
    problem = min(error.errors(), key=lambda each: (each["type"] == "too_short", each["type"] == "missing"))
    steps, place = problem["loc"], _place(problem["loc"])
    match problem["type"]:
        case "value_error":
            return ValueError(f"{place}: {problem['ctx']['error']}") if len(steps) > 1 else problem["ctx"]["error"]
        case "missing":
            return ValueError(f"{place}: This is missing.")
        case "extra_forbidden":
            return ValueError(f"{place}: There is no such key here. Check its spelling, and the heading above it.")
    name = steps[0] if len(steps) == 2 and isinstance(steps[1], int) else place  # an item of a plain list
    alternatives = [_expected(each) for each in error.errors() if _place(each["loc"]) == place]  # of a union
    return ValueError(
        f"{name} = {problem['input']!r:.80} is not allowed: should be {' or '.join(dict.fromkeys(alternatives))}."
    )


def _expected(problem: Mapping[str, Any]) -> str:
    """What a value should have been, from the kind of Pydantic's error and the limits that come with it."""
    kind = problem["type"]
    wording = _EXPECTED.get(kind) or _EXPECTED.get(kind.partition("_")[0], "another kind of value")
    return wording.format_map({name: _spelt(limit) for name, limit in problem.get("ctx", {}).items()})


def _spelt(limit: object) -> str:
    return f"{limit:,.15g}" if isinstance(limit, int | float) else str(limit)


def _place(steps: Iterable[int | str]) -> str:
    """Such as "parts 2, claims 1, arm", counting from 1, and without the types that Pydantic tried for a union."""
    words: list[str] = []
    for step in steps:
        if isinstance(step, int):
            words.append(f"entry {step + 1}" if words[-1][-1].isdigit() else f"{words.pop()} {step + 1}")
        elif not words or not re.fullmatch(r"bool|int|float|str|constrained-.*|.*\]", step):
            words.append(step)
    return ", ".join(words)


def listed(name: str, values: Iterable[Any], limit: int = MAX_ITEMS) -> list[Any]:
    """Too many are refused at once, however many there are."""
    if len(first := list(islice(values, limit + 1))) > limit:
        raise ValueError(f"{name} has over {limit:,} values, which is too many.")
    return first


class _PlainErrors(ModelMetaclass):
    """Calling a model's class raises a ValueError written for people, in place of Pydantic's report."""

    def __call__(cls, /, **values: Any) -> Any:
        lazy = {name: listed(name, value) for name, value in values.items() if isinstance(value, range | Iterator)}
        try:
            return super().__call__(**values | lazy)
        except ValidationError as error:
            raise _first_fault(error) from None


class Model(BaseModel, metaclass=_PlainErrors):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    @classmethod
    def checked(cls, /, **values: Any) -> Self:
        """Build one from values of any type."""
        return cls(**values)

    def but(self, /, **values: Any) -> Self:
        """A validated copy with some fields replaced."""
        return self.checked(**{**dict(self), **values})
