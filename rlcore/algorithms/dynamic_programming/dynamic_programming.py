"""Policy evaluation, value iteration and policy iteration (Sutton & Barto, chapter 4)."""

from collections.abc import Callable
from typing import Any

import numpy as np

from rlcore.core.experiment import Arm, Budget
from rlcore.core.state_io import StateIO
from rlcore.envs.environment import Environment
from rlcore.tabular import bellman
from rlcore.tabular.loop.planner import Planner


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

    def sweep(self, q: np.ndarray) -> np.ndarray:
        """V(s) ← Σ π(a | s) Q(s, a) (§4.1)."""
        return bellman.expectation(self.policy, q)

    def current_policy(self) -> np.ndarray:
        return self.policy


class ValueIteration(Planner):
    def sweep(self, q: np.ndarray) -> np.ndarray:
        """V(s) ← max Q(s, a) (§4.4)."""
        return bellman.best_values(q)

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

    def sweep(self, q: np.ndarray) -> np.ndarray:
        if super().settled or self.sweeps - self.improved_at >= self.settings.evaluation_sweeps:
            self.improve()
        return self.evaluate(q)

    def evaluate(self, q: np.ndarray) -> np.ndarray:
        return bellman.expectation(self.policy, q)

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
            self.apply(self.evaluate)

    def current_policy(self) -> np.ndarray:
        return self.policy

    def look(self) -> dict[str, Any]:
        view = super().look()
        view["counters"]["improvements"] = self.improvements
        return view

    def declare_state(self, io: StateIO) -> None:
        super().declare_state(io)
        self.policy = io.value("policy", self.policy, below=2)
        self.improvements = io.number("improvements", self.improvements)
        self.improved_at = io.number("improved_at", self.improved_at)
