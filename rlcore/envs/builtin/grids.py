"""The rules of gridworlds, computed for all cells at once. A state is a cell: row × width + column."""

from functools import lru_cache

import numpy as np

from rlcore.core.grid import CLIFF, GOAL, START, TRAP, WALL, Grid
from rlcore.envs.table import OUTCOME, Table

DIRECTIONS = {"up": (-1, 0), "right": (0, 1), "down": (1, 0), "left": (0, -1)}


def action_names(grid: Grid) -> tuple[str, ...]:
    return ("left", "right") if grid.sideways else tuple(DIRECTIONS)


@lru_cache(maxsize=16)
def grid_table(grid: Grid) -> Table:
    """The grid's dynamics. A grid whose goal cannot be reached is refused."""
    letters = np.array(list("".join(grid.rows)))
    start = (letters == START) / (letters == START).sum()
    outcomes = np.stack([_outcomes(grid, letters, *DIRECTIONS[name]) for name in action_names(grid)], axis=1)
    observation = np.zeros(len(letters), np.int64) if grid.blind else np.arange(len(letters))
    legal = np.ones((observation.max() + 1, outcomes.shape[1]), bool)
    stranded_reward = np.where(np.isin(letters, (GOAL, TRAP, CLIFF)), _entry_rewards(grid, letters), np.nan)
    first, acts_as = np.arange(0, outcomes.size + 1, outcomes.shape[2]), np.indices(legal.shape)[1]
    table = Table(outcomes.ravel(), first, start, legal, observation, acts_as, stranded_reward)
    if grid.has(GOAL) and GOAL not in letters[table.endings]:
        blocked_by = "walls, traps, cliffs or wind" if any(grid.wind) else "walls, traps or cliffs"
        raise ValueError(f"No goal can be reached from the start: {blocked_by} block every route.")
    if grid.time_limit is None:
        for cell in np.flatnonzero(table.reachable & ~table.can_end(np.ones(outcomes.shape[:2]))):
            raise ValueError(f"An agent in cell {divmod(int(cell), grid.shape[1])} could never finish its episode.")
    return table


def _outcomes(grid: Grid, letters: np.ndarray, down: int, right: int) -> np.ndarray:
    """What can follow one action, shaped (cells, outcomes)."""
    moves = [(1 - grid.slip, down, right), (grid.slip / 2, right, down), (grid.slip / 2, -right, -down)]
    return np.stack([_move(grid, letters, *move) for move in moves if move[0] > 0], axis=1)


def _entry_rewards(grid: Grid, letters: np.ndarray) -> np.ndarray:
    rewards = np.select(
        [letters == GOAL, letters == TRAP, letters == CLIFF],
        [grid.goal_reward, grid.trap_reward, grid.cliff_reward],
        grid.step_reward,
    )
    for cell, reward in grid.cell_rewards:
        rewards.reshape(grid.shape)[cell] = reward
    return rewards


def _move(grid: Grid, letters: np.ndarray, probability: float, down: int, right: int) -> np.ndarray:
    cells, entry_reward = np.arange(len(letters)).reshape(grid.shape), _entry_rewards(grid, letters)
    landing = _landing(grid, letters, down, right)
    bump_reward = grid.step_reward if grid.bump_reward is None else grid.bump_reward
    rewards = np.where(landing == cells.ravel(), bump_reward, entry_reward[landing])
    for source, target, reward in grid.jumps:
        landing[cells[source]], rewards[cells[source]] = cells[target], reward

    ending = np.isin(letters, (GOAL, TRAP))
    outcome = np.zeros(len(letters), OUTCOME)
    outcome["next_state"] = np.where(letters[landing] == CLIFF, np.argmax(letters == START), landing)
    outcome["reward"] = rewards
    outcome["terminated"] = ending[landing]
    # Nothing follows an ending. Only painting can leave an agent standing on one.
    outcome["next_state"][ending], outcome["reward"][ending], outcome["terminated"][ending] = (
        np.flatnonzero(ending),
        0,
        True,
    )
    outcome["probability"] = probability
    return outcome


def _landing(grid: Grid, letters: np.ndarray, down: int, right: int) -> np.ndarray:
    """Where a move from each cell comes to rest, after the wind of the column it leaves."""
    blocked = np.pad((letters == WALL).reshape(grid.shape), 1, constant_values=True)
    row, column = np.indices(grid.shape)
    sign = np.ones(grid.shape, int)
    for cell in grid.swapped:
        sign[cell] = -1
    vertical = sign * down - np.array(grid.wind or 0)
    column = np.where(blocked[row + 1, column + sign * right + 1], column, column + sign * right)
    for distance in range(np.abs(vertical).max()):
        ahead = row + np.sign(vertical) * (np.abs(vertical) > distance)
        row = np.where(blocked[ahead + 1, column + 1], row, ahead)
    return (row * grid.shape[1] + column).ravel()
