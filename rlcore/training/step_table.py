"""Steps as a table, with a row for each and a column for each number, named as the environment names them."""

from collections.abc import Iterable, Sequence
from contextlib import closing
from itertools import islice
from math import prod
from typing import Any

import numpy as np
import pandas as pd
from gymnasium import Space, spaces

from rlcore.core.mdp import Mdp
from rlcore.envs.builtin.grids import action_names as grid_action_names
from rlcore.envs.builtin.known import known_action_names, observation_names
from rlcore.envs.environment import Environment, Source
from rlcore.envs.spaces.numbering import number_space
from rlcore.envs.spaces.observations import entry_names, leaves, numeric_parts, part_of
from rlcore.envs.table import TableEnv
from rlcore.training.trajectories import Step

MAX_STEPS, MAX_NUMBERS = 5_000_000, 1_000_000_000  # in one table, and in all its observations
_MOST_COLUMNS = 1000  # for one array. A larger one, such as an image, stays in one cell
_STEPS_AT_ONCE = 20_000  # that are held as Python objects

Columns = dict[str, Any]


def step_table(source: Source, environment: Environment, steps: Iterable[Step]) -> pd.DataFrame:
    numbers = sum(prod(part.shape or ()) for _, part in numeric_parts(environment.observation_space))
    most, naming = min(MAX_STEPS, MAX_NUMBERS // max(numbers, 1)), _Naming(source, environment)
    steps, blocks = islice(steps, most + 1), []
    while block := list(islice(steps, _STEPS_AT_ONCE)):
        blocks.append(naming.rows(block))
    if sum(map(len, blocks)) > most:
        raise ValueError(f"These episodes have over {most:,} steps, which is the limit. Take fewer, or one seed.")
    return pd.concat(blocks, ignore_index=True)


def action_names(source: Source, environment: Environment) -> list[str]:
    """One for each numbered action. Empty if they have no names."""
    if isinstance(source, Mdp):
        return source.actions
    if environment.grid:
        return list(grid_action_names(environment.grid))
    actions = number_space(environment.action_space)
    with closing(environment.make()) as env:
        return known_action_names(env, actions.size) if actions else []


class _Naming:
    def __init__(self, source: Source, environment: Environment) -> None:
        self._environment, self._actions = environment, number_space(environment.action_space)
        self._states = source.states if isinstance(source, Mdp) else []
        with closing(environment.make()) as env:
            self._obs_names = [each.name for each in environment.quantities] if environment.scenery else []
            self._obs_names = self._obs_names or observation_names(env)
            given = list(map(str, env.metadata.get("action_names") or ()))
            self._repeats_mask = environment.has_masks or isinstance(env.unwrapped, TableEnv)
        # The given names are those of the actions, or else those of one action's numbers.
        are_of_actions = self._actions is not None and len(given) == self._actions.size
        self._action_names = given if are_of_actions else action_names(source, environment)
        parts = entry_names(environment.action_space)
        self._action_parts = (
            given if len(given) == len(parts) and not are_of_actions else [_of_action(x) for x in parts]
        )

    def rows(self, steps: list[Step]) -> pd.DataFrame:
        by_field = dict(zip(Step._fields, zip(*steps, strict=True), strict=True))
        columns: Columns = {name: by_field[name] for name in ("seed", "episode", "step")}
        columns |= self._observations("", by_field["obs"], by_field["mask"])
        columns |= _columns("action", self._environment.action_space, by_field["action"], self._action_parts)
        if self._actions and self._action_names:
            columns["action_name"] = [self._action_names[self._actions.encode(each)] for each in by_field["action"]]
        columns["reward"] = by_field["reward"]
        columns |= self._observations("next_", by_field["next_obs"], by_field["next_mask"])
        columns |= {name: by_field[name] for name in ("terminated", "truncated")}
        info = pd.DataFrame(list(by_field["info"]))
        kept = [key for key in info if not (self._repeats_mask and key.startswith("action_mask["))]
        return pd.DataFrame(columns | {f"info({key})": info[key] for key in kept})

    def _observations(self, prefix: str, observations: Sequence[Any], masks: Sequence[Any]) -> Columns:
        space, rows = self._environment.observation_space, self._environment.rows
        columns = _columns(f"{prefix}obs", space, observations, self._obs_names)
        if self._states:
            columns[f"{prefix}state"] = [self._states[each] for each in observations]
        if isinstance(space, spaces.Discrete) and len("".join(rows)) == space.n:
            columns[f"{prefix}row"], columns[f"{prefix}column"] = np.divmod(observations, len(rows[0]))
        if masks[0] is not None:
            columns[f"{prefix}mask"] = [" ".join(map(str, mask.astype(int).tolist())) for mask in masks]
        return columns


def _columns(stem: str, space: Space[Any], values: Sequence[Any], names: list[str]) -> Columns:
    """`names` has one for each number in a value. A single number that has no name of its own is just `stem`."""
    names = names if len(set(names)) == len(names) else entry_names(space)
    headings = iter([stem] if names in (["s"], ["s[0]"], ["a"], ["a[0]"]) else [f"{stem}({name})" for name in names])
    columns, whole = Columns(), dict(leaves(space))
    for keys, part in numeric_parts(space):
        own = list(islice(headings, size := prod(part.shape or ())))
        if size <= _MOST_COLUMNS:
            columns |= zip(own, np.reshape([part_of(each, keys) for each in values], (-1, size)).T, strict=True)
            del whole[keys]
    for keys in whole:  # text, images and sequences
        heading = f"{stem}({'.'.join(map(str, keys))})" if keys else stem
        columns[heading] = pd.Series([part_of(each, keys) for each in values], dtype=object)
    return columns


def _of_action(name: str) -> str:
    """An entry without a name of its own is s or s[i] in a state, and so a or a[i] in an action."""
    return "a" + name[1:] if name == "s" or name.startswith("s[") else name
