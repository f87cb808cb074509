"""The interface of every learner: what the rest of the engine may call."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from math import inf
from typing import Any, Protocol, Self

import numpy as np

from rlcore.core.curve_points import CurvePoints
from rlcore.core.experiment import Budget
from rlcore.core.history import History
from rlcore.core.settings import Settings
from rlcore.core.state_io import StateIO
from rlcore.core.update import Update


class Retrain(Protocol):
    """Trains a restored learner's algorithm again, from step 0 to where the run is, and returns the new learner.

    It stops early after `max_steps`, or once `keep_going` is false. With `as_saved`, it is watched only if the saved
    run was.
    """

    def __call__(
        self, *, max_steps: int = ..., keep_going: Callable[[Any], bool] = ..., as_saved: bool = ...
    ) -> Any: ...


class Learner(ABC):
    """One algorithm of an experiment, on all its seeds. Results never depend on how the steps are split among calls."""

    history: History
    clock: int  # the steps that `advance` has really taken: it stops once every seed has finished
    interruptions: tuple[str, ...] = ()  # messages about what a saved run could not resume exactly
    least_chunk = 1  # fewer steps than this are not worth a call
    steerable = False  # whether it has `steer`
    has_alternatives = False  # whether its updates show the targets that other rules would take
    operations: tuple[str, ...] = ()  # what `operate` accepts; each gets a button
    unit = "episode"  # the x axis of its curves
    _curves: CurvePoints | None = None

    @property
    @abstractmethod
    def finished(self) -> bool:
        """Whether every seed has spent its budget."""

    @property
    @abstractmethod
    def progress(self) -> float:
        """The fraction of the budget that is spent, from 0 to 1."""

    @property
    def notices(self) -> list[str]:
        """Plain explanations of what went wrong without ending the run, such as a seed that diverged."""
        return []

    @property
    def is_warm(self) -> bool:
        return True

    def warm_up(self) -> None:  # noqa: B027
        """Do any slow preparation now, such as starting processes. Once it `is_warm`, this returns at once."""

    @property
    def steps_to_updates(self) -> float:
        """The steps until the next that may make many updates in a row, counting that one."""
        return inf

    def seconds_without_gil(self, steps: int) -> float:
        """About how long these steps would take, if any thread may take them and they release the GIL. Otherwise 0."""
        return 0.0

    @abstractmethod
    def advance(self, steps: int) -> None:
        """Take this many more steps on every unfinished seed."""

    def advance_episode(self, steps: int) -> tuple[int, bool]:
        """As `advance`, but stop when the first seed's episode ends. Returns the steps taken and whether it did."""
        self.advance(1)
        return 1, True

    @abstractmethod
    def revise(self, environment: Any, settings: Settings, budget: Budget) -> None:
        """Continue in an edited environment, with other live settings or a larger budget."""

    def operate(self, operation: str) -> None:
        raise ValueError(f"This algorithm has no {operation!r} operation.")

    def steer(self, action: int) -> None:
        """Make this the next action of every seed that may take it."""
        raise ValueError("Only tabular methods can learn from a person's moves.")

    def first_seed_copy(self) -> Self | None:
        """A copy of the first seed alone, which continues exactly as that seed would. None if that costs too much."""
        return None

    @abstractmethod
    def watch(self, exact: Mapping[str, np.ndarray]) -> None:
        """Record curves from now on, with errors against these exact values. It never changes the training."""

    @abstractmethod
    def look(self) -> dict[str, Any]:
        """Copies of what the first seed has to show. Views follow the keys that are present."""

    @abstractmethod
    def points(self) -> np.ndarray:
        """The curve points that every seed has reached: records shaped (seeds, points), with a field `x`."""

    @property
    def metrics(self) -> set[str]:
        """The fields of `points` that this learner fills in."""
        return set(self.points().dtype.names or ())

    @abstractmethod
    def agent(self, position: int) -> Any:
        """The agent of one seed, as it is now."""

    def last_update(self) -> Update | None:
        """The first seed's latest update, while it is watched. None before the first."""
        return None

    @property
    def update_code(self) -> tuple[Callable[..., Any], ...]:
        """The functions that make its updates with its present settings, in the order that they are best read."""
        return ()

    def declare_state(self, io: StateIO) -> None:
        """Name all that it needs to continue, which `io` then saves or restores. The names are the file format."""
        self.clock = io.number("clock", self.clock)
        self.interruptions = tuple(io.text("interruptions", "\n".join(self.interruptions)).splitlines())

    def after_restore(self, retrain: Retrain) -> "Learner":
        """The learner to use once its state is restored: itself, or one from `retrain` if the file was not enough."""
        return self

    def resume_episodes(self) -> None:  # noqa: B027
        """Once restored, bring its environments back to where its unfinished episodes were."""

    def report_restarted_episodes(self, count: int) -> None:
        """Tell the user that `resume_episodes` had to start this many episodes again."""
        if count:
            self.interruptions += (
                f"At step {self.clock:,} the run went on with {count:,} new episode{'s' * (count != 1)}, since its "
                "environment did not play the saved actions the same way again. To continue exactly, an environment "
                "must take all its randomness from the seed of reset(), and a deep learner's episode must be at most "
                "100,000 steps long.",
            )

    def declare_curves(self, io: StateIO) -> None:
        """As `declare_state`, for the curves of a watched run."""
        if self._curves:
            self._curves.declare_state(io)

    def rebuild_curves(self, retrain: Retrain) -> None:
        """Fill in the curves of a run that was saved without them, as far as its history allows."""
        if self._curves:
            self._curves.fill_from(self.history, self.clock)

    def stop_workers(self, keep_state: bool) -> None:  # noqa: B027
        """End its worker processes, if it has any. With `keep_state`, new ones continue where these stopped."""

    def close(self) -> None:  # noqa: B027
        """Release its environments. Its agents keep working."""
