"""What value-based learners share: an action-value function, and ε-greedy exploration on a schedule."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from rlcore.core.experiment import Arm, Budget
from rlcore.core.state_io import StateIO
from rlcore.deep.agent import ValueAgent
from rlcore.deep.loop.exploration import EpsilonGreedy
from rlcore.deep.loop.learner import SteppingLearner, linear_schedule
from rlcore.deep.policy import ActionValues
from rlcore.envs.environment import Environment
from rlcore.envs.spaces.encoding import number_actions


class ValueLearner(SteppingLearner):
    policy: ActionValues
    measures: tuple[str, ...] = ("epsilon", "error", "loss", "td_error")

    def __init__(self, environment: Environment, arm: Arm, seeds: tuple[int, ...], budget: Budget) -> None:
        settings: Any = arm.settings
        super().__init__(environment, arm, seeds, budget, number_actions(environment, settings.action_bins))
        self._exploration = [EpsilonGreedy(seed, getattr(settings, "random_hold", 1)) for seed in seeds]
        self._exact: np.ndarray | None = None

    def epsilon(self, seed: int) -> float:
        settings = self.settings
        return linear_schedule(settings.epsilon, settings.epsilon_end, self.schedule(seed) / settings.decay_share)

    def watch(self, exact: Mapping[str, np.ndarray]) -> None:
        super().watch(exact)
        self._exact = exact.get("exact")

    def agent(self, position: int) -> ValueAgent:
        return ValueAgent(self.policy.frozen([position]), self.seeds[position], self.epsilon(position))

    def _tables(self, agent: ValueAgent) -> dict[str, Any]:
        return {"q": agent.q, "v": agent.v, "policy": agent.policy}

    def declare_state(self, io: StateIO) -> None:
        super().declare_state(io)
        EpsilonGreedy.declare_states(io / "exploration", self._exploration, self.interface.actions.size)

    def _choose(self, seed: int, q: list[float]) -> int:
        return self._exploration[seed].choose(q, self.epsilon(seed))

    def _readings(self) -> dict[str, Any]:
        readings: dict[str, Any] = {"epsilon": [self.epsilon(seed) for seed in range(len(self.seeds))]}
        if self._exact is not None and self.collector.visit_counts:
            readings["error"] = self.collector.visit_counts.value_error(self.policy.table(), self._exact)
        return readings
