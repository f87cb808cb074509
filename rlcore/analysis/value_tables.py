"""What can be read from a table of values: its choices, its mistakes, and where it leads."""

from typing import Any

import numpy as np

from rlcore.envs.table import Table
from rlcore.tabular.bellman import best_actions, over_actions

_STOP_RANKS = np.linspace(0, 1, 9)


def preferred_actions(q: np.ndarray, best: np.ndarray | None = None) -> np.ndarray:
    """The best actions of each state, or none where all are tied."""
    best = best_actions(q) if best is None else best
    return best & over_actions(np.logical_or, ~best & (q > -np.inf))[:, None]


def wrong_states(preferred: np.ndarray, right: np.ndarray) -> np.ndarray:
    """States that prefer only actions which are not right. A tie that includes a right one is not wrong."""
    return over_actions(np.logical_or, preferred) & ~over_actions(np.logical_or, preferred & right)


def greedy_path(table: Table, q: np.ndarray, preferred: np.ndarray, state: int) -> dict[str, Any] | None:
    """Where the greedy policy goes when every move has its usual outcome. None if moves have no usual outcome."""
    moves: list[tuple[int, int, float, int, bool]] = []
    visited: set[int] = set()
    ended = False
    while not ended and state not in visited and any(preferred[seen := table.observation[state]].tolist()):
        visited.add(state)
        action = int(q[seen].argmax())
        probability, landing, reward, ended, _ = max(table.outcomes_of(state, action).tolist())
        if probability <= 0.5:
            return None
        moves.append((state, action, reward, landing, ended))
        state = landing
    return {"moves": np.array(moves, float).ravel(), "arrived": ended, "loops": not ended and state in visited}


def colour_stops(values: np.ndarray) -> list[float]:
    """Values at even steps of a colour scale. They go by rank, so one −100 leaves −13 and −15 far apart."""
    values = values[np.isfinite(values)]
    distinct = np.unique(values[:: 1 + len(values) // 2000])
    if len(distinct) == 0:
        return []
    stops = np.interp(_STOP_RANKS * (len(distinct) - 1), np.arange(len(distinct)), distinct)
    return [float(values.min()), *stops[1:-1].tolist(), float(values.max())]
