"""A grid world as data: its map, its rewards, its wind and how slippery it is."""

from collections.abc import Collection
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from rlcore.core.model import Model

START, GOAL, TRAP, CLIFF, WALL, OPEN = LETTERS = ("S", "G", "X", "C", "#", ".")
MAX_SIDE = 100
MAX_WIND = 9
MAX_REWARD = 1e6

Cell = tuple[int, int]  # (row, column), from 0
Letter = Literal["S", "G", "X", "C", "#", "."]
Reward = Annotated[float, Field(ge=-MAX_REWARD, le=MAX_REWARD)]


class Grid(Model):
    """Goals and traps end the episode; a cliff sends the agent back to a start."""

    rows: tuple[str, ...]
    step_reward: Reward = -1.0
    goal_reward: Reward = -1.0
    trap_reward: Reward = -100.0
    cliff_reward: Reward = -100.0
    bump_reward: Reward | None = None  # for walking into a wall or edge, in place of the step's
    cell_rewards: tuple[tuple[Cell, Reward], ...] = ()  # for entering a cell, in place of its usual reward
    jumps: tuple[tuple[Cell, Cell, Reward], ...] = ()  # every action in the first cell leads to the second
    slip: float = Field(0.0, ge=0, le=1)  # the probability of moving at right angles to the chosen direction
    wind: tuple[Annotated[int, Field(ge=-MAX_WIND, le=MAX_WIND)], ...] = ()  # upward push of each column
    sideways: bool = False  # only left and right
    swapped: tuple[Cell, ...] = ()  # cells in which every action does its opposite
    blind: bool = False  # all cells look alike
    time_limit: int | None = Field(None, ge=1, le=10**9)

    @model_validator(mode="after")
    def well_formed(self) -> Self:
        if len({len(row) for row in self.rows}) != 1 or not set("".join(self.rows)) <= set(LETTERS):
            raise ValueError(f"A grid needs rows of equal length, made of {' '.join(LETTERS)}.")
        height, width = self.shape
        if max(height, width) > MAX_SIDE:
            raise ValueError(f"The map is {height}×{width}; the limit is {MAX_SIDE}×{MAX_SIDE}.")
        if not self.has(START):
            raise ValueError("The map has no start: mark one cell with S.")
        if not self.has(GOAL) and self.time_limit is None:
            raise ValueError("The map has no goal: mark one cell with G.")
        if self.wind and len(self.wind) != width:
            raise ValueError(f"The wind needs one number for each of the {width} columns, not {len(self.wind)}.")
        jump_ends = [cell for jump in self.jumps for cell in jump[:2]]
        self._require_inside([*dict(self.cell_rewards), *jump_ends, *self.swapped])
        return self

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.rows), len(self.rows[0])

    def has(self, letter: str) -> bool:
        return any(letter in row for row in self.rows)

    def painted(self, cells: Collection[Cell], letter: Letter) -> Self:
        """The map with these cells changed. Painting a start moves it."""
        self._require_inside(cells)
        rows = [list(row.replace(START, OPEN) if letter == START else row) for row in self.rows]
        for row, column in cells:
            rows[row][column] = letter
        return self.but(
            rows=["".join(row) for row in rows],
            cell_rewards=[entry for entry in self.cell_rewards if entry[0] not in cells],
            jumps=[jump for jump in self.jumps if jump[0] not in cells and jump[1] not in cells],
        )

    def rewarded(self, cells: Collection[Cell], reward: float) -> Self:
        return self.but(cell_rewards=tuple((dict(self.cell_rewards) | dict.fromkeys(cells, reward)).items()))

    def _require_inside(self, cells: Collection[Cell]) -> None:
        height, width = self.shape
        for row, column in cells:
            if not (0 <= row < height and 0 <= column < width):
                raise ValueError(f"Cell ({row}, {column}) is outside the {height}×{width} map.")
