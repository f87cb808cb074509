"""What a deep learner's seeds show: curves, agents, views and the latest update."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from rlcore.core.experiment import Budget
from rlcore.core.update import Update
from rlcore.deep.agent import Agent, PolicyAgent, ValueAgent
from rlcore.deep.envs.table import TableEnvs
from rlcore.deep.explainer import Record
from rlcore.deep.loop.clock import linear_schedule
from rlcore.deep.loop.curves import Curves, point_type
from rlcore.deep.loop.stepped_seeds import SteppedSeeds
from rlcore.deep.loop.value_error import ErrorOfValues
from rlcore.deep.policy import ActionValues
from rlcore.envs.environment import Environment


class WatchedSeeds(SteppedSeeds):
    """Nothing here changes the training."""

    _curves: Curves | None = None
    _record: Record | None = None
    _exact: np.ndarray | None = None
    _error_of_values: ErrorOfValues | None = None

    @property
    def _has_values(self) -> bool:
        return isinstance(self.loops[0].learner.policy, ActionValues)

    @property
    def measures(self) -> tuple[str, ...]:
        return (*self._explainer.measures, *("epsilon", "error") * self._has_values)

    @property
    def metrics(self) -> set[str]:
        metrics = super().metrics - self._explainer.unused_curves()
        return metrics - {"epsilon"} if self._has_values and not self.settings.matters("epsilon") else metrics

    @property
    def update_code(self) -> tuple[Callable[..., Any], ...]:
        return type(self.loops[0].learner).update, *self._explainer.equations()

    def watch(self, exact: Mapping[str, np.ndarray]) -> None:
        if not self._curves:
            self._unbind()
            self._curves = Curves(self.clocks, self._totals, self.measures, self._first_budget, self.clock)
        self._exact, self._error_of_values = exact.get("exact"), None

    def points(self) -> np.ndarray:
        return self._curves.points if self._curves else np.zeros((len(self.seeds), 0), point_type(self.measures))

    def epsilons(self) -> np.ndarray:
        """Of each seed. Actions are random until learning starts."""
        settings = self.settings
        end = settings.epsilon if settings.epsilon_end is None else settings.epsilon_end
        scheduled = linear_schedule(settings.epsilon, end, self._spent(self._first_budget) / settings.decay_share)
        is_random = self.clocks["steps"] < getattr(settings, "learning_starts", 0)
        return np.where(is_random, 1.0, scheduled * settings.matters("epsilon"))

    def agent(self, position: int) -> Agent:
        policy: Any = self.loops[position].learner.policy.frozen()
        seed, environment = self.seeds[position], self.loops[position].envs.as_learned()
        if self._has_values:
            return ValueAgent(policy, seed, self.epsilons().item(position)).scored_in(environment)
        return PolicyAgent(policy, seed).scored_in(environment)

    def look(self) -> dict[str, Any]:
        loop, (steps, episodes, updates) = self.loops[0], self.clocks[0].item()[:3]
        counters = {"episode": episodes, "step": steps, "updates": self._explainer.count_updates(updates)}
        view: dict[str, Any] = {"counters": counters}
        if isinstance(loop.envs, TableEnvs):
            agent: Any = self.agent(0)
            view |= loop.envs.look() | {"v": agent.v, "policy": agent.policy}
            view |= {"q": agent.q} if self._has_values else {"actor": True}
        return view | loop.look() | self._explainer.view(self.record())

    def record(self) -> Record | None:
        """Of the first seed's latest update, while it is watched."""
        self._keep_record()
        return None if self._is_stopped[0] else self._record

    def _keep_record(self, is_whole: bool = False) -> None:
        """In the middle of training an update may be under way, so the one that was kept before stays."""
        number = self.clocks["updates"].item(0)
        is_new = not self._record or self._record.number != number
        if is_new and (is_whole or not self._is_training) and (terms := self.loops[0].results()):
            self._record = Record(terms, self.settings, self.interface, number)

    def last_update(self) -> Update | None:
        record = self.record()
        return record and self._explainer.explain(record)

    def _next_stop(self, end: int) -> int:
        return min(end, max(self._curves.next_x, self.clock + 1)) if self._curves else end

    def _after_steps(self, count: int) -> None:
        if self._curves:
            self._measure(self._curves, count)

    def _measure(self, curves: Curves, steps: int) -> None:
        finished, programs = self.finished, self._programs
        curves.continue_evaluation(steps, programs, to_the_end=finished)
        if self.clock < curves.next_x and not finished:
            return
        self._explainer.at_curve_point(self.record)
        curves.add(self.clock, **self._readings())
        self._to_measure[:] = self._explainer.measured_updates
        if finished or curves.can_afford_evaluation(self.clock, self.loops[0]):
            environment = self.interface.environment
            is_unlimited = not (environment.time_limit or environment.table)
            curves.start_evaluation(
                self.loops, programs, max(map(self.history.longest, range(len(self.seeds)))) if is_unlimited else 0
            )
            curves.continue_evaluation(1, programs, to_the_end=finished)

    def _readings(self) -> dict[str, Any]:
        if not self._has_values:
            return {}
        if self._exact is None or not self.interface.environment.table:
            return {"epsilon": self.epsilons()}
        self._error_of_values = self._error_of_values or ErrorOfValues(self.loops, self._exact, self._programs)
        return {"epsilon": self.epsilons(), "error": self._error_of_values()}

    def revise(self, environment: Environment, settings: Any, budget: Budget) -> None:
        super().revise(environment, settings, budget)
        self._error_of_values = None

    def _make_room(self, seed: int) -> None:
        self._keep_record(is_whole=True)
        super()._make_room(seed)

    def _unbind(self) -> None:
        self._keep_record()
        super()._unbind()

    def close(self) -> None:
        super().close()
        self._error_of_values = None
        if self._curves:
            self._curves.close()
