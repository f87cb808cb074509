"""The transition table of an MDP that a user wrote out."""

from dataclasses import replace
from weakref import WeakKeyDictionary

import numpy as np

from rlcore.core.mdp import Mdp
from rlcore.envs.table import OUTCOME, Table

TIME_LIMIT = 100  # steps, where an episode might never end
_TABLES: WeakKeyDictionary[Mdp, tuple[Table, int | None]] = WeakKeyDictionary()  # a large one goes with its MDP


def mdp_table(mdp: Mdp) -> tuple[Table, int | None]:
    """Its dynamics, and a time limit unless an episode can end from everywhere."""
    if (found := _TABLES.get(mdp)) is None:
        table = _table(mdp)
        found = _TABLES[mdp] = table, None if table.can_end(table.legal)[mdp.acting].all() else TIME_LIMIT
    return found


def _table(mdp: Mdp) -> Table:
    rows, acting = mdp.rows, mdp.acting
    outcomes = np.zeros(len(rows.state), OUTCOME)
    outcomes["probability"], outcomes["reward"] = rows.probability / mdp.totals(), rows.reward
    outcomes["next_state"], outcomes["terminated"] = rows.next_state, ~acting[rows.next_state]
    start, kept = np.zeros(len(acting)), acting[rows.state]
    start[rows.state[mdp.moving.argmax()]] = 1
    table = Table.from_rows(mdp.pairs[kept], outcomes.compress(kept), start, len(mdp.actions))
    return table if table.reachable[acting].all() else replace(table, start=acting / acting.sum())
