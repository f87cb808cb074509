"""Telling one version of a user's environment from another, so that a saved run notices an edit."""

import ast
import inspect
from contextlib import suppress
from functools import lru_cache
from hashlib import sha256
from textwrap import dedent
from typing import Any

import gymnasium as gym
import numpy as np

from rlcore.envs.builtin.known import layers
from rlcore.envs.table import Outcome, Table
from rlcore.envs.user.mistakes import is_users
from rlcore.envs.user.scripts import Script, syntax_trees

_MOST_PADDED = 10_000_000  # outcomes


def version_of(env: gym.Env[Any, Any], script: Script | None) -> str:
    """A digest of the code of its classes and its file, without comments and layout. Empty if none can be read."""
    code = "".join(_code_of_class(kind) for layer in layers(env) for kind in type(layer).__mro__)
    code += _code_of_script(script) if script else ""
    return sha256(code.encode()).hexdigest() if code else ""


def with_table(version: str, table: Table) -> str:
    """A table also shows the arguments with which a function made the environment.

    Saved runs hold this digest, in which each action's outcomes are padded with zeros to the same number.
    """
    digest, places = sha256(version.encode() + table.start.tobytes()), np.arange(table.most_outcomes)
    if table.spans[..., 0].size * len(places) > _MOST_PADDED:
        columns = [table.first, *(table.outcomes[name] for name in Outcome._fields)]
    else:
        at, ends = table.spans[..., :1] + places, table.spans[..., 1:]
        columns = [np.where(at < ends, table.outcomes[name].take(at, mode="clip"), False) for name in Outcome._fields]
    for column in columns:
        digest.update(column.tobytes())
    return digest.hexdigest()


@lru_cache(maxsize=256)
def _code_of_class(kind: type) -> str:
    with suppress(OSError, TypeError, SyntaxError):  # as for one that was typed at a prompt
        if is_users(inspect.getfile(kind)):
            return ast.unparse(ast.parse(dedent(inspect.getsource(kind))))
    return ""


@lru_cache(maxsize=32)
def _code_of_script(script: Script) -> str:
    """With the files beside it that it imports."""
    return "\n".join(map(ast.unparse, syntax_trees(script.path, script.source).values()))
