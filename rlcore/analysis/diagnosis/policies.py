"""What the first seed's policy shows, in an environment whose exact solution is known."""

import numpy as np

from rlcore.analysis.diagnosis.evidence import Evidence
from rlcore.analysis.diagnosis.finding import Finding
from rlcore.analysis.numbers import percent
from rlcore.analysis.value_tables import greedy_path, preferred_actions
from rlcore.core.algorithm import ALGORITHMS
from rlcore.core.grid import CLIFF, GOAL, TRAP
from rlcore.tabular.bellman import best_actions


def _walk(case: Evidence, preferences: np.ndarray) -> tuple[float, int] | None:
    """A greedy episode's discounted return and length, in a deterministic environment. None if it does not end."""
    table = case.environment.table
    if table is None or not table.certain:
        return None
    path = greedy_path(table, preferences, best_actions(preferences), int(table.start.argmax()))
    if not (path and path["arrived"]):
        return None
    rewards = path["moves"].reshape(-1, 5)[:, 2]
    return rewards @ case.arm.settings.gamma ** np.arange(len(rewards)), len(rewards)


def _preferences(case: Evidence) -> np.ndarray:
    return case.view.get("q", case.view["policy"])


def _whose(case: Evidence) -> str:
    return f"This is seed {case.experiment.seeds[0]}, whose values are drawn." * (len(case.experiment.seeds) > 1)


def safer_than_shortest(case: Evidence) -> Finding | None:
    """It learns on-policy, and the best ε-greedy policy takes another way than the best one."""
    if "soft" not in case.exact or not case.does_well or ALGORITHMS[case.arm.algorithm].learns_from != "on-policy":
        return None
    own, best, soft = (_walk(case, q) for q in (_preferences(case), case.exact["exact"].q, case.exact["soft"].q))
    if not (own and best and soft and max(own[0], soft[0]) < best[0] - 1e-9):
        return None
    epsilon = (
        case.settings.epsilon if getattr(case.settings, "epsilon_end", None) is None else case.settings.epsilon_end
    )
    return case.finding(
        "explanation",
        "on-policy",
        "It does not take the shortest path, and it is not broken.",
        _whose(case),
        f"It walks {own[1]:,} steps where {best[1]:,} would do. It learns the values of what it really does, "
        f"{percent(epsilon)} random moves included, and for such an agent the best path has {soft[1]:,} steps. "
        "As α shrinks, it approaches that one.",
    )


def arrows_avoid_slips(case: Evidence) -> Finding | None:
    """Cells in which it rightly turns away from the goal, because heading there risks a fall."""
    table, rows = case.environment.table, case.environment.rows
    if not (table and rows and case.exact and case.does_well and table.fully_observed) or table.deterministic:
        return None
    letters, outcomes = np.array(list("".join(rows))), table.outcomes
    if GOAL not in letters:
        return None
    cells = np.stack(np.divmod(np.arange(len(letters)), len(rows[0])), axis=1)
    to_goal = np.abs(cells - cells[(letters == GOAL).argmax()]).sum(axis=1)
    falls = letters[outcomes["next_state"]] == TRAP
    if CLIFF in letters:
        falls |= outcomes["reward"] == outcomes["reward"].min()
    risk, distance = table.expected(falls), table.expected(to_goal[outcomes["next_state"]])

    states, preferences = np.arange(len(letters)), _preferences(case)
    chosen, direct = preferences.argmax(axis=1), (distance + 1e-6 * risk).argmin(axis=1)
    right = (preferred_actions(preferences) & best_actions(case.exact["exact"].q))[states, chosen]
    detours = np.flatnonzero(right & table.reachable & (risk[states, chosen] < risk[states, direct]))
    if not len(detours):
        return None
    cell = detours[case.view["visits"][detours].argmax()]
    return case.finding(
        "explanation",
        "slippery",
        "Some arrows point away from the goal, and they are right.",
        _whose(case),
        f"In cell ({cells[cell][0]}, {cells[cell][1]}), heading for the goal ends in a fall "
        f"{percent(risk[cell, direct[cell]])} of the time, and the arrow's way {percent(risk[cell, chosen[cell]])}: "
        "it lets the slips carry it along. The exact answer agrees.",
    )
