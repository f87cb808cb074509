"""Dynamic programming, one sweep at a time (Sutton & Barto, chapter 4). Planners use no chance, so seeds agree."""

from abc import abstractmethod
from collections.abc import Callable, Mapping
from copy import copy
from typing import Any, Self

import numpy as np

from rlcore.algorithms.dynamic_programming.explain import Sweep
from rlcore.core.experiment import Arm, Budget
from rlcore.core.history import History
from rlcore.core.learner import Learner
from rlcore.core.update import Update
from rlcore.envs.environment import Environment
from rlcore.tabular import bellman
from rlcore.tabular.agent import TableAgent
from rlcore.tabular.expected_episode import MOST_WORK, expected_episode

MAX_SWEEPS = 1_000_000  # unless the budget gives steps
_WORK_PER_POINT = 1_000_000  # a greedy return that takes more to work out is left out of the curve
_POINT = np.dtype([(name, "f8") for name in ("x", "change", "error", "greedy_return", "arrived")])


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
    def sweep(self) -> np.ndarray:
        """The next values of all states, each computed from the current ones."""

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
            if settings.gamma == 1:  # a loop that costs nothing would keep its old value for ever
                self.values = np.zeros(len(self.values))

    def advance(self, steps: int) -> None:
        for _ in range(steps):
            if self.finished:
                return
            self.adopt(self.sweep())
            self.clock += 1

    def adopt(self, values: np.ndarray) -> None:
        # A walled-off cell would count its costs for ever without a discount.
        values = np.where(self.table.reachable | (self.settings.gamma < 1), values, 0)
        self._latest = Sweep(self.table, self.settings.gamma, self.values, values, self.policy)
        self.change, self.values = np.abs(values - self.values).max(), values
        self.sweeps += 1
        if self._exact is not None and (self.finished or self.sweeps % (1 + self.sweeps // 100) == 0):
            self._measure(self._exact.get("exact"))

    def twin(self) -> Self:
        twin = copy(self)  # its arrays are replaced, never edited
        twin._exact, twin._points = None, []
        return twin

    def last_update(self) -> Update | None:
        return self._latest.work_through() if self._latest else None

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


class PolicyEvaluation(Planner):
    improves = False

    @property
    def metrics(self) -> set[str]:
        return super().metrics - {"greedy_return", "arrived"}

    def revise(self, environment: Environment, settings: Any, budget: Budget) -> None:
        self.policy = bellman.fixed_policy(settings, environment, environment.require_table("Planning").legal)
        super().revise(environment, settings, budget)

    def require_finite_values(self) -> None:
        bellman.policy_values(self.table, self.policy, self.settings.gamma)

    def sweep(self) -> np.ndarray:
        """V(s) ← Σ π(a | s) Q(s, a) (§4.1)."""
        return bellman.expectation(self.policy, self.q)

    def current_policy(self) -> np.ndarray:
        return self.policy


class ValueIteration(Planner):
    def sweep(self) -> np.ndarray:
        """V(s) ← max Q(s, a) (§4.4)."""
        return bellman.best_values(self.q)

    def current_policy(self) -> np.ndarray:
        return bellman.planned_policy(self.table, self.q, self.settings.gamma)


class PolicyIteration(Planner):
    """Starts from the uniform policy, and alternates evaluating it and making it greedy (§4.3)."""

    operations = ("evaluate", "improve")

    def __init__(self, environment: Environment, arm: Arm, seeds: tuple[int, ...], budget: Budget) -> None:
        super().__init__(environment, arm, seeds, budget)
        self.policy = bellman.shared_equally(self.table.legal)
        self.improvements, self.improved_at = 0, 0

    @property
    def settled(self) -> bool:
        """The values fit the policy, and no other action would do better."""
        if not super().settled:
            return False
        q = self.q
        gain = bellman.best_values(q) - bellman.expectation(self.policy, q)
        return bool(gain[self.table.reachable].max() < self.settings.tolerance)

    def sweep(self) -> np.ndarray:
        if super().settled or self.sweeps - self.improved_at >= self.settings.evaluation_sweeps:
            self.improve()
        return self.evaluate()

    def evaluate(self) -> np.ndarray:
        return bellman.expectation(self.policy, self.q)

    def improve(self) -> None:
        self.policy = bellman.planned_policy(self.table, self.q, self.settings.gamma)
        self.improvements, self.improved_at, self.change = self.improvements + 1, self.sweeps, np.inf

    @property
    def update_code(self) -> tuple[Callable[..., Any], ...]:
        return PolicyIteration.sweep, PolicyIteration.evaluate, PolicyIteration.improve, *super().update_code[1:]

    def operate(self, operation: str) -> None:
        if operation == "improve":
            self.improve()
        else:
            self.adopt(self.evaluate())

    def current_policy(self) -> np.ndarray:
        return self.policy

    def look(self) -> dict[str, Any]:
        view = super().look()
        view["counters"]["improvements"] = self.improvements
        return view
