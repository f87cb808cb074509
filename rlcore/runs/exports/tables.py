"""Episodes, values and statistics as CSV that a spreadsheet can open safely."""

import re
from codecs import BOM_UTF8
from collections.abc import Callable
from io import BytesIO

import numpy as np
import pandas as pd

from rlcore.envs.grids import action_names
from rlcore.runs.exports.comparison import compare_lineup
from rlcore.runs.exports.lineup import Entrant, Lineup
from rlcore.spec.mdp import Mdp

MAX_VALUES = 10_000_000
# Where a spreadsheet would start a formula. Some of them also split cells at semicolons.
_FORMULA = re.compile(r"""(^|[;\t\r\n])(?=[\s"]*[=+\-@＝＋－＠])""")


def episodes_csv(lineup: Lineup, seed: int | None) -> bytes:
    def rows(entrant: Entrant) -> pd.DataFrame:
        episodes = entrant.run.episodes
        return episodes if seed is None else episodes[episodes["seed"] == entrant.run.seeds[entrant.position(seed)]]

    return csv_bytes(_stacked(lineup, rows))


def values_csv(lineup: Lineup, seed: int | None, by_action: bool) -> bytes:
    """A row for each seed and state. An action that a state does not have is left empty."""

    def rows(entrant: Entrant) -> pd.DataFrame:
        run = entrant.run
        positions = range(len(run.seeds)) if seed is None else [entrant.position(seed)]
        tables = np.stack([run.agent(at).q if by_action else run.agent(at).v[:, None] for at in positions])
        _, n_states, width = tables.shape
        columns = {"seed": np.repeat([run.seeds[at] for at in positions], n_states)}
        columns |= {name: np.tile(cells, len(positions)) for name, cells in _state_columns(entrant, n_states).items()}
        headings = [as_text(f"Q({name})") for name in actions_of(entrant, width)] if by_action else ["value"]
        values = np.where(np.isfinite(tables), tables, np.nan).reshape(-1, width)
        return pd.DataFrame(columns | dict(zip(headings, values.T, strict=True)))

    return csv_bytes(_stacked(lineup, rows))


def require_values(lineup: Lineup, seed: int | None, by_action: bool) -> None:
    total = 0
    for each in lineup.entrants:
        agent = each.run.agent(each.position(seed))
        try:
            table = getattr(agent, "q" if by_action else "v", np.array(np.nan))
        except ValueError as error:
            raise ValueError(f"{each.name} has no such table. {error}") from None
        if np.isnan(table).all():
            raise ValueError(f"{each.name} keeps no table of values. Export its episodes or its policy instead.")
        total += table.size * (len(each.run.seeds) if seed is None else 1)
    if total > MAX_VALUES:
        raise ValueError(f"That is {total:,} values, and a file holds at most {MAX_VALUES:,}. Choose one seed.")


def statistics_csv(lineup: Lineup, target: float | None) -> bytes:
    """The comparison's table, with a column for the probability of beating each arm."""
    comparison = compare_lineup(lineup, target)
    chances = comparison.pairs.pivot(index=["measure", "arm"], columns="other", values="probability")
    table = comparison.table.join(chances.rename(columns=lambda arm: as_text(f"beats {arm}")), on=["measure", "arm"])
    return csv_bytes(table.assign(arm=table["arm"].map(as_text), verdict=table["verdict"].map(as_text)))


def actions_of(entrant: Entrant, count: int) -> list[str]:
    if isinstance(env := entrant.setting.env, Mdp):
        return env.actions
    return list(action_names(grid) if (grid := entrant.world.grid) else map(str, range(count)))


def as_text(text: str) -> str:
    """An apostrophe tells a spreadsheet that what follows is no formula."""
    return _FORMULA.sub(r"\1'", text)


def _state_columns(entrant: Entrant, n_states: int) -> dict[str, np.ndarray]:
    if isinstance(env := entrant.setting.env, Mdp):
        return {"state": np.array([as_text(state) for state in env.states], object)}
    states, rows = np.arange(n_states), entrant.world.rows
    if len("".join(rows)) != n_states:
        return {"state": states}
    return {"state": states, "row": states // len(rows[0]), "column": states % len(rows[0])}


def _stacked(lineup: Lineup, rows: Callable[[Entrant], pd.DataFrame]) -> pd.DataFrame:
    """Several runs' rows are told apart by a first column, `arm`."""
    if len(lineup.entrants) == 1:
        return rows(lineup.entrants[0])
    return pd.concat({as_text(each.name): rows(each) for each in lineup.entrants}, names=["arm"]).reset_index("arm")


def csv_bytes(table: pd.DataFrame) -> bytes:
    """Excel reads UTF-8 only after a byte order mark, which plain ASCII can do without."""
    table.to_csv(file := BytesIO(), index=False, lineterminator="\r\n")
    data = file.getvalue()
    return data if data.isascii() else BOM_UTF8 + data
