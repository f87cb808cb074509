"""Mistakes in a user's code, reported with their file and line."""

import ast
import inspect
import sysconfig
import traceback
from collections.abc import Callable
from pathlib import Path
from textwrap import dedent
from typing import Any

import gymnasium
import numpy as np

from rlcore.core.model import TrainingError

_PATHS = sysconfig.get_paths()
_PACKAGES = (_PATHS["purelib"], _PATHS["platlib"])
_OURS = [Path(file).parent for file in (gymnasium.__file__, np.__file__, Path(__file__).parents[1])]


class Mistake(TrainingError):
    """An error in the user's environment or algorithm. The message says where it is and how to fix it."""


class NotFinite(Mistake):
    """An environment returned NaN or infinity."""

    fix = "Look for a division by 0, an overflow or the log of 0"

    def __init__(self, what: str) -> None:
        super().__init__(what)
        self.what = what

    def __str__(self) -> str:
        return f"The environment returned {self.what}. {self.fix}."


def is_users(file: str) -> bool:
    """Whether this file is outside Python's own library, NumPy, Gymnasium and rlcore."""
    standard = file.startswith(("<frozen", _PATHS["stdlib"])) and not file.startswith(_PACKAGES)
    return not standard and not any(map(Path(file).is_relative_to, _OURS))


def place_of_error(error: BaseException) -> str:
    """The innermost line of the traceback in the user's code, or else in a third-party package. Empty if none."""
    if isinstance(error, SyntaxError) and error.filename:
        return f" ({Path(error.filename).name}, line {error.lineno})"
    frames = [
        frame
        for frame in traceback.extract_tb(error.__traceback__)
        if is_users(frame.filename) and not frame.filename.endswith(".pyx")
    ]
    frames = [frame for frame in frames if not frame.filename.startswith(_PACKAGES)] or frames
    if not frames:
        return ""
    last = frames[-1]
    return f" ({Path(last.filename).name}, line {last.lineno}{f': {last.line}' if last.line else ''})"


def place_of(*functions: Callable[..., Any], returning: bool = False) -> str:
    """The file and first line of each function that is the user's. With `returning`, the line of its only `return`."""
    codes = [getattr(inspect.unwrap(function), "__code__", None) for function in functions]
    places = [
        f"{Path(code.co_filename).name}, line {_return_line(code) if returning else code.co_firstlineno}"
        for code in codes
        if code and is_users(code.co_filename)
    ]
    return f" ({' or '.join(places)})" if places else ""


def raised(who: str, error: BaseException, fix: str = "") -> Mistake:
    what = error.msg if isinstance(error, SyntaxError) else str(error).rstrip(".")
    cause = f"{type(error).__name__}: {what}" if what else type(error).__name__
    place = place_of_error(error)
    return Mistake(f"{who} raised {cause}{place}. {fix or ('Fix that line.' if place else '')}".strip())


def _return_line(code: Any) -> int:
    try:
        tree = ast.parse(dedent(inspect.getsource(code)))
    except (OSError, SyntaxError):  # typed at a prompt, or a lambda in the middle of a statement
        return code.co_firstlineno
    lines = [node.lineno for node in ast.walk(tree) if isinstance(node, ast.Return)]
    return code.co_firstlineno + (lines[0] - 1 if len(lines) == 1 else 0)
