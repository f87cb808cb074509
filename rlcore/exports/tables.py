"""Episodes, trajectories, values and statistics as CSV that a spreadsheet can open safely."""

import re
from codecs import BOM_UTF8
from collections.abc import Callable
from io import BytesIO
from numbers import Number
from typing import Any

import numpy as np
import pandas as pd
from gymnasium.spaces import Discrete

from rlcore.analysis.scores import episode_counts
from rlcore.core.mdp import Mdp
from rlcore.envs.builtin.known import observation_names
from rlcore.envs.spaces.observations import entries
from rlcore.exports.comparison import compare_run_set
from rlcore.exports.run_set import NamedRun, RunSet
from rlcore.training.results import AgentResults
from rlcore.training.step_table import action_names

MAX_VALUES = 10_000_000
AVERAGED = "episodes_averaged"
_NUMBER = re.compile(r"-?\d+(\.\d+)?")
# Where a spreadsheet would start a formula. Some of them also split cells at semicolons.
_FORMULA = re.compile(r"""(^|[;\t\r\n])(?=[\s"]*[=+\-@＝＋－＠])""")


def episodes_csv(run_set: RunSet, seed: int | None) -> bytes:
    def rows(member: NamedRun) -> pd.DataFrame:
        episodes = episode_table(member)
        return episodes if seed is None else episodes[episodes["seed"] == member.run.seeds[member.position(seed)]]

    return csv_bytes(counted_if_averaged(_stacked(run_set, rows)))


def trajectories_csv(run_set: RunSet, seed: int | None, episodes: int, greedy: bool) -> bytes:
    """With those of the baselines that were given, as further arms."""
    policies: dict[str, AgentResults] = {each.name: each.run for each in run_set.members}
    policies |= {each.name: run_set.baseline(each.policy) for each in run_set.baselines if each.is_given}
    tables = {name: each.trajectories(episodes, seed=seed, greedy=greedy) for name, each in policies.items()}
    whole = pd.concat(tables, names=["arm"]).reset_index("arm")
    return csv_bytes(with_safe_text(whole if len(tables) > 1 else whole.drop(columns="arm")))


def with_safe_text(table: pd.DataFrame) -> pd.DataFrame:
    """No heading or cell can start a formula. A cell that holds an array, such as an image, gives only its shape."""

    def safe(cell: object) -> object:
        if isinstance(cell, np.ndarray):
            return f"array of shape {cell.shape}"
        return cell if cell is None or isinstance(cell, Number | np.bool_) else as_text(str(cell))

    texts = table.select_dtypes(exclude=["number", "bool"])
    return table.assign(**{name: texts[name].map(safe) for name in texts}).rename(columns=as_text)


def episode_table(member: NamedRun) -> pd.DataFrame:
    """`run.episodes`, and how many episodes each row averages."""
    return member.run.episodes.assign(**{AVERAGED: episode_counts(member.run.episodes)})


def counted_if_averaged(table: pd.DataFrame) -> pd.DataFrame:
    """Only a table in which some row averages several episodes keeps the column that counts them."""
    return table if AVERAGED not in table or (table[AVERAGED] > 1).any() else table.drop(columns=AVERAGED)


def planner_table(member: NamedRun) -> pd.DataFrame:
    """The value of each state. States whose names are numbers come in the order of those."""
    table = pd.DataFrame(_state_columns(member) | {"value": member.run.v[0]})
    numbers = pd.to_numeric(table["state"], errors="coerce")
    return table.iloc[numbers.argsort()] if numbers.notna().all() else table


def values_csv(run_set: RunSet, seed: int | None, by_action: bool) -> bytes:
    """A row for each seed and state. An action that a state does not have is left empty."""

    def rows(member: NamedRun) -> pd.DataFrame:
        run = member.run
        positions = range(len(run.seeds)) if seed is None else [member.position(seed)]
        tables = np.stack([run.agent(at).q if by_action else run.agent(at).v[:, None] for at in positions])
        _, n_states, width = tables.shape
        places = _state_columns(member) | _cell_columns(member, n_states)
        columns = {"seed": np.repeat([run.seeds[at] for at in positions], n_states)}
        columns |= {name: np.tile(cells, len(positions)) for name, cells in places.items()}
        headings = [as_text(f"Q({name})") for name in actions_of(member)] if by_action else ["value"]
        values = np.where(np.isfinite(tables), tables, np.nan).reshape(-1, width)
        return pd.DataFrame(columns | dict(zip(headings, values.T, strict=True)))

    return csv_bytes(_stacked(run_set, rows))


def require_values(run_set: RunSet, seed: int | None, by_action: bool) -> None:
    total = 0
    for each in run_set.members:
        agent = each.run.agent(each.position(seed))
        table = _table_of(agent, by_action)
        if np.isnan(table).all():
            raise ValueError(_why_no_table(each, by_action, not np.isnan(_table_of(agent, by_action=False)).all()))
        total += table.size * (len(each.run.seeds) if seed is None else 1)
    if total > MAX_VALUES:
        raise ValueError(f"That is {total:,} values, and a file holds at most {MAX_VALUES:,}. Choose one seed.")


def _table_of(agent: Any, by_action: bool) -> np.ndarray:
    """NaN if it has none. The agent's own error is about the Python API, so it is not passed on."""
    try:
        return getattr(agent, "q" if by_action else "v", np.array(np.nan))
    except ValueError:
        return np.array(np.nan)


def _why_no_table(member: NamedRun, by_action: bool, has_state_values: bool) -> str:
    if has_state_values:
        return f"{member.name} learns no action values. Export its state values instead."
    if member.environment.table or member.algorithm.plugin:
        cause = f"{member.name} keeps no table of {'action' if by_action else 'state'} values"
    else:
        cause = f"{member.name} keeps no table, and the states of {member.environment_title} cannot be listed"
    return f"{cause}. Export its episodes or its policy instead."


def statistics_csv(run_set: RunSet, target: float | None) -> bytes:
    """The comparison's table, with a column for the probability of beating each arm."""
    comparison = compare_run_set(run_set, target)
    probabilities = comparison.pairs.pivot(index=["measure", "arm"], columns="other", values="probability")
    table = comparison.table.join(
        probabilities.rename(columns=lambda arm: as_text(f"beats {arm}")), on=["measure", "arm"]
    )
    return csv_bytes(table.assign(arm=table["arm"].map(as_text), verdict=table["verdict"].map(as_text)))


def actions_of(member: NamedRun) -> list[str]:
    """Their names, or else the actions themselves."""
    names, (_, actions) = action_names(member.final_experiment.env, member.environment), member.environment.numberings()
    return names if len(set(names)) == actions.size else [str(actions.decode(each)) for each in range(actions.size)]


def as_text(text: str) -> str:
    """An apostrophe tells a spreadsheet that what follows is no formula."""
    return _FORMULA.sub(r"\1'", text)


def _state_columns(member: NamedRun) -> dict[str, np.ndarray]:
    """Each state's name, or its observation. One of several parts has its number, and a column for each part."""
    environment = member.environment
    if isinstance(env := member.final_experiment.env, Mdp):
        return {"state": np.array([name if _NUMBER.fullmatch(name) else as_text(name) for name in env.states], object)}
    numbering, _ = environment.numberings()
    states = np.arange(numbering.size)
    if isinstance(environment.observation_space, Discrete):
        return {"state": states + environment.observation_space.start}
    with environment.make() as made:
        names = [axis.name for axis in environment.axes] or observation_names(made)
    parts = np.array([entries(environment.observation_space, numbering.decode(state)) for state in states.tolist()])
    parts = parts.round(6) if environment.axes else parts.astype(int)
    return {"state": states} | {as_text(f"obs({name})"): part for name, part in zip(names, parts.T, strict=True)}


def _cell_columns(member: NamedRun, n_states: int) -> dict[str, np.ndarray]:
    if len("".join(rows := member.environment.rows)) != n_states:
        return {}
    return dict(zip(("row", "column"), np.divmod(np.arange(n_states), len(rows[0])), strict=True))


def _stacked(run_set: RunSet, rows: Callable[[NamedRun], pd.DataFrame]) -> pd.DataFrame:
    """Several runs' rows are told apart by a first column, `arm`."""
    if len(run_set.members) == 1:
        return rows(run_set.members[0])
    return pd.concat({as_text(each.name): rows(each) for each in run_set.members}, names=["arm"]).reset_index("arm")


def csv_bytes(table: pd.DataFrame) -> bytes:
    """Excel reads UTF-8 only after a byte order mark, which plain ASCII can do without."""
    table.to_csv(file := BytesIO(), index=False, lineterminator="\r\n")
    data = file.getvalue()
    return data if data.isascii() else BOM_UTF8 + data
