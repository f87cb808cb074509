"""An experiment holds everything that decides a run's numbers, and the baselines that they are compared with."""

from collections.abc import Callable
from functools import reduce
from typing import Annotated, Any, Self

from pydantic import Field, SerializeAsAny, field_validator, model_validator

from rlcore.core.algorithm import find_algorithm
from rlcore.core.grid import Grid
from rlcore.core.mdp import Mdp
from rlcore.core.model import Model
from rlcore.core.settings import Settings

MAX_ARMS = 4
MAX_BASELINES = 4
MAX_SEEDS = 10_000
MAX_SEED = 2**32 - 1
MAX_BUDGET = 10**12
RANDOM = "random"  # the name of the random policy, as a baseline

Seeds = Annotated[tuple[Annotated[int, Field(ge=0, le=MAX_SEED)], ...], Field(min_length=1, max_length=MAX_SEEDS)]


class Arm(Model):
    """One algorithm of an experiment, with its settings. Files and links call these `arms`."""

    algorithm: str
    settings: SerializeAsAny[Settings]
    label: str = Field("", max_length=40)  # a name to show in place of its title; it decides no numbers

    @model_validator(mode="before")
    @classmethod
    def typed_settings(cls, fields: dict[str, Any]) -> dict[str, Any]:
        return {**fields, "settings": find_algorithm(fields["algorithm"]).settings.model_validate(fields["settings"])}


class Budget(Model):
    """What each seed may spend. With both, it stops at the first to run out. A planner's steps are sweeps."""

    episodes: int | None = Field(None, ge=1, le=MAX_BUDGET)
    steps: int | None = Field(None, ge=1, le=MAX_BUDGET)

    @model_validator(mode="after")
    def finite(self) -> Self:
        if self.episodes is None and self.steps is None:
            raise ValueError("A run needs a budget: give episodes or steps.")
        return self

    @property
    def in_words(self) -> str:
        return " or ".join(f"{total:,} {unit}" for unit, total in self if total)


ENVIRONMENT_EDITED = "environment edited"  # labels the step at which a run went on with other code


class Change(Model):
    """An edit made during a run. It applies to every seed once `step` steps have been taken."""

    step: int = Field(ge=0)
    label: str = ""
    arms: tuple[Arm, ...] | None = None
    grid: Grid | None = None
    budget: Budget | None = None
    operation: str | None = None  # one of a learner's manual operations
    move: int | None = Field(None, ge=0)  # an action that a person chose, which table learners take next


class Experiment(Model):
    env: str | Mdp | Callable[[], Any]
    grid: Grid | None = None  # set for our own grid worlds, where it decides the dynamics
    arms: tuple[Arm, ...] = Field(min_length=1, max_length=MAX_ARMS)
    seeds: Seeds
    budget: Budget
    changes: tuple[Change, ...] = ()
    baselines: tuple[str, ...] = Field((), max_length=MAX_BASELINES)  # the names of fixed policies

    @field_validator("seeds")
    @classmethod
    def distinct(cls, seeds: tuple[int, ...]) -> tuple[int, ...]:
        if len(set(seeds)) < len(seeds):
            raise ValueError("seeds has a repeated value; each seed may appear once.")
        return seeds

    def environment_changes(self, until: int) -> list[Change]:
        """Those up to this step after which returns are of another task. A change may repeat the map as it is."""
        found, grid = [], self.grid
        for change in sorted(self.changes, key=lambda change: change.step):
            if change.step <= until and (change.grid not in (None, grid) or change.label == ENVIRONMENT_EDITED):
                found.append(change)
                grid = change.grid or grid
        return found

    def settled(self) -> Self:
        """With the settings and the map as its last change leaves them, and its first budget."""
        edits = sorted(self.changes, key=lambda change: change.step)[::-1]
        arms = next((change.arms for change in edits if change.arms), self.arms)
        return self.but(arms=arms, grid=next((change.grid for change in edits if change.grid), self.grid), changes=())

    def at(self, step: int) -> Self:
        """The experiment as the changes up to this step have left it."""
        made = sorted((change for change in self.changes if change.step <= step), key=lambda change: change.step)
        edits = (change for change in made if change.arms or change.grid or change.budget)
        return reduce(type(self).after, edits, self.but(changes=()))

    def after(self, change: Change) -> Self:
        """The experiment that starts where this change leaves off."""
        if change.grid and _frame(change.grid) != (self.grid and _frame(self.grid)):
            raise ValueError("A grid's size, actions and time limit cannot change during a run: start a new one.")
        return self.but(
            arms=change.arms or self.arms,
            grid=change.grid or self.grid,
            budget=change.budget or self.budget,
            changes=(),
        )


def _frame(grid: Grid) -> tuple[object, ...]:
    return grid.shape, grid.sideways, grid.blind, grid.time_limit
