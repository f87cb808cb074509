"""How an environment is declared, for the catalogue."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Literal

from rlcore.core.grid import Grid
from rlcore.core.settings import Values
from rlcore.envs.table import Table

# The most that a learner can be given: the exact dynamics, states that can be numbered, bins that suit a table,
# a vector, or an image.
Kind = Literal["table", "numbered", "binned", "vector", "pixels"]

# Parts of many tabular presets.
DECAYING_ALPHA = {"alpha": 0.5, "alpha_end": 0.05}
DECAYING_EPSILON = {"epsilon": 1.0, "epsilon_end": 0.1}


@dataclass(frozen=True)
class Entry:
    """It is made from one of `grid`, `table`, `make` and `gym_id`."""

    title: str
    summary: str
    grid: Grid | None = None
    table: Callable[[], Table] | None = None  # makes its transition table
    make: Callable[..., Any] | None = None  # makes it as a Gymnasium environment
    gym_id: str | None = None  # for a user's environment, the built-in one whose presets it takes
    options: dict[str, Any] = field(default_factory=dict)  # for `gymnasium.make`

    kind: Kind = "table"
    continuous: bool = False  # its actions

    gamma: float = 0.99
    episodes: int = 5000  # the budget of tabular methods
    tabular: Values = field(default_factory=dict)  # the preset of tabular control methods, where it has been tuned

    reference: str = ""  # what `--env` was given, for a user's environment
    states: int = 0  # how many a user's environment has, if it is "numbered"

    @property
    def is_users(self) -> bool:
        return bool(self.reference)

    @property
    def countable(self) -> bool:
        """Whether a table can hold its states."""
        return self.kind in ("table", "numbered", "binned")
