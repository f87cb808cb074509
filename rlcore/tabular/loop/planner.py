"""The loop that planners share: one sweep over all states at a time. It is deterministic, so all seeds agree."""

from abc import abstractmethod
from collections.abc import Callable, Mapping
from copy import copy
from typing import Any, NamedTuple, Self

import numpy as np

from rlcore.core.experiment import Arm, Budget
from rlcore.core.history import History
from rlcore.core.learner import Learner, Retrain
from rlcore.core.state_io import StateIO
from rlcore.core.update import Update
from rlcore.envs.environment import Environment
from rlcore.envs.table import Table
from rlcore.tabular import bellman
from rlcore.tabular.agent import TableAgent
from rlcore.tabular.expected_episode import MOST_WORK, expected_episode
from rlcore.tabular.explain import explain_module

MAX_SWEEPS = 1_000_000  # unless the budget gives steps
_MAX_SWEEPS_RETRAINED = 5000  # to give a saved run its curves
_WORK_PER_POINT = 1_000_000  # a greedy return that takes more to work out is left out of the curve
_POINT = np.dtype([(name, "f8") for name in ("x", "change", "error", "greedy_return", "arrived")])


class Sweep(NamedTuple):
    """The terms of one sweep, which `explain.py` in the planner's folder formats."""

    table: Table
    gamma: float
    old: np.ndarray
    q: np.ndarray  # backed up from the old values
    new: np.ndarray
    policy: np.ndarray | None  # that it averaged over; None if it took the best action


class Planner(Learner):
    unit = "sweep"
    clock = 0
    policy: Any = None  # the one that a sweep averages over, if it does
    improves = True  # whether it looks for a better policy
    _latest: Sweep | None = None

    def __init__(self, environment: Environment, arm: Arm, seeds: tuple[int, ...], budget: Budget) -> None:
        self.seeds, self.history = seeds, History(len(seeds), 1)
        self.sweeps, self.change = 0, np.inf
        self._exact: Mapping[str, np.ndarray] | None = None
        self._problem: object = None
        self._points: list[tuple[float, ...]] = []
        self.values = np.zeros(len(environment.require_table("Planning").start))
        self.revise(environment, arm.settings, budget)

    @abstractmethod
    def sweep(self, q: np.ndarray) -> np.ndarray:
        """The next values of all states, given the action values backed up from the current ones."""

    @abstractmethod
    def current_policy(self) -> np.ndarray: ...

    def require_finite_values(self) -> None:
        bellman.optimal_q(self.table, self.settings.gamma)

    @property
    def q(self) -> np.ndarray:
        return bellman.backup(self.table, self.values, self.settings.gamma)

    @property
    def settled(self) -> bool:
        return bool(self.change < self.settings.tolerance)

    @property
    def finished(self) -> bool:
        return self.settled or self.sweeps >= self.max_sweeps

    @property
    def progress(self) -> float:
        """The change per sweep shrinks geometrically, so its logarithm shows how near the tolerance it is."""
        nearness = np.log(max(self.change, 1e-300)) / np.log(self.settings.tolerance / 2)
        return 1.0 if self.finished else float(np.clip(nearness, self.sweeps / self.max_sweeps, 1))

    def revise(self, environment: Environment, settings: Any, budget: Budget) -> None:
        self.table = environment.require_table("Planning")
        if not self.table.fully_observed:
            raise ValueError(
                f"Planning needs states that can be told apart, and in {environment.name} some look alike. "
                "Use a method that learns from experience, such as monte-carlo."
            )
        self.environment, self.settings, self.max_sweeps = environment, settings, budget.steps or MAX_SWEEPS
        if settings.gamma == 1:
            self.require_finite_values()
        if (problem := (self.table, settings.gamma)) != self._problem:
            self._problem, self.change = problem, np.inf
            # Without a discount, the value of a walled-off cell would fall for ever.
            self._valued = self.table.reachable | (settings.gamma < 1)
            if environment.table is None:  # a user's P lists states for their own sake, wherever episodes start
                self._valued |= self.table.can_end(self.table.legal)
            if settings.gamma == 1:  # a loop that costs nothing would keep its old value for ever
                self.values = np.zeros(len(self.values))

    def advance(self, steps: int) -> None:
        for _ in range(steps):
            if self.finished:
                return
            self.apply(self.sweep)
            self.clock += 1

    def apply(self, sweep: Callable[[np.ndarray], np.ndarray]) -> None:
        q = self.q
        values = np.where(self._valued, sweep(q), 0)
        self._latest = Sweep(self.table, self.settings.gamma, self.values, q, values, self.policy)
        self.change, self.values = np.abs(values - self.values).max(), values
        self.sweeps += 1
        if self._exact is not None and (self.finished or self.sweeps % (1 + self.sweeps // 100) == 0):
            self._measure(self._exact.get("exact"))

    def first_seed_copy(self) -> Self:
        twin = copy(self)  # its arrays are replaced, never edited
        twin._exact, twin._points = None, []
        return twin

    def last_update(self) -> Update | None:
        return explain_module(type(self).__module__).explain(self._latest) if self._latest else None

    @property
    def update_code(self) -> tuple[Callable[..., Any], ...]:
        return type(self).sweep, bellman.backup, *(() if self.policy is None else (bellman.expectation,))

    def watch(self, exact: Mapping[str, np.ndarray]) -> None:
        self._exact = exact

    def _measure(self, exact: np.ndarray | None) -> None:
        error = np.nan
        if exact is not None:
            error = np.sqrt(np.mean((self.values - bellman.best_values(exact))[self.table.reachable] ** 2))
        found, work = None, MOST_WORK if self.finished else _WORK_PER_POINT
        if self.improves:
            found = expected_episode(self.table, self.environment.time_limit, self.agent(0).greedy_policy, work)
        greedy_return, _, arrived = np.full(3, np.nan) if found is None else found
        self._points.append((self.sweeps, self.change, error, greedy_return, arrived))

    def points(self) -> np.ndarray:
        return np.array([self._points], _POINT)

    def look(self) -> dict[str, Any]:
        counters = {"sweep": self.sweeps, "change": self.change}
        return {"q": self.q, "v": self.values, "policy": self.current_policy(), "counters": counters}

    def agent(self, position: int) -> TableAgent:
        q, policy, seed = self.q, self.current_policy().copy(), self.seeds[position]
        choices = bellman.best_choices(self.table, q, self.settings.gamma) if self.improves else None
        return TableAgent(self.environment, seed, self.values.copy(), q, policy, True, choices)

    def declare_state(self, io: StateIO) -> None:
        super().declare_state(io)
        self.values = io.value("values", self.values)
        self.sweeps = io.number("sweeps", self.sweeps)
        self.change = io.number("change", self.change)

    def declare_curves(self, io: StateIO) -> None:
        self._points = io.points("by_sweep", self.points())[0].tolist()

    def rebuild_curves(self, retrain: Retrain) -> None:
        self._points = retrain(max_steps=_MAX_SWEEPS_RETRAINED).points()[0].tolist()
