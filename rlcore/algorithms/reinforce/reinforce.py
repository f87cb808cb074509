"""REINFORCE (Williams, 1992): learn from whole episodes, by the returns that really came."""

from collections.abc import Callable
from typing import Any

import numpy as np
from torch import Tensor

from rlcore.algorithms.reinforce.spec import Reinforce
from rlcore.core.experiment import Arm, Budget
from rlcore.core.update import Line, line
from rlcore.deep.buffers.returns import fading_sums
from rlcore.deep.buffers.rollout_buffer import Steps
from rlcore.deep.loop.collection import Transition
from rlcore.deep.on_policy.batch import Estimates, Lesson
from rlcore.deep.on_policy.explain import first
from rlcore.deep.on_policy.learner import OnPolicyLearner
from rlcore.deep.on_policy.losses import critic_loss, policy_gradient_loss
from rlcore.envs.environment import Environment

_RECENT_BATCHES = 20  # about how many the mean baseline remembers
_BASELINES = {"learned": "V(s)", "mean": "the mean of recent returns"}


class ReinforceLearner(OnPolicyLearner):
    steady_batches = False
    settings: Reinforce
    paced_by = "batch_episodes or max_wait"

    def __init__(self, environment: Environment, arm: Arm, seeds: tuple[int, ...], budget: Budget) -> None:
        super().__init__(environment, arm, seeds, budget)
        self.mean_returns = np.zeros((len(seeds), 1))
        self._learned_episodes = [0] * len(seeds)

    def estimate(self, seeds: list[int], steps: Steps, real: np.ndarray, inputs: Tensor, old: Tensor) -> Estimates:
        """The advantage is a return less a baseline, which adds no bias as long as the action has no say in it."""
        settings, (value, next_value) = self.settings, self._values(seeds, steps, inputs)
        goes_on = ~steps.over & (np.arange(1, real.shape[1] + 1) < real.sum(axis=1, keepdims=True))
        unseen = np.where(goes_on | steps.terminated, 0.0, next_value)  # a critic's guess, after a time limit
        credit = to_go = fading_sums(steps.reward + settings.gamma * unseen, goes_on, settings.gamma)
        baseline = value
        if settings.returns == "episode":
            at_start = np.arange(len(seeds))[:, None], np.maximum(np.arange(real.shape[1]) - steps.depth, 0)
            credit, baseline = to_go[at_start], value[at_start]
        if settings.baseline == "mean":
            baseline = self._mean_baseline(seeds, credit, real)
        advantage = credit - baseline
        if self._discounts_updates:
            advantage *= settings.gamma**steps.depth
        working = {"credit": credit, "baseline": baseline, "goes_on": goes_on}
        return Estimates(value, next_value, to_go, advantage, working)

    def _mean_baseline(self, seeds: list[int], credit: np.ndarray, real: np.ndarray) -> np.ndarray:
        """It comes from earlier batches only, since this one's mean depends on the actions that it would judge."""
        earlier = self.mean_returns[seeds]
        remembered = np.minimum([[self.updates[seed] + 1] for seed in seeds], _RECENT_BATCHES)
        self.mean_returns[seeds] += (credit.mean(axis=1, keepdims=True, where=real) - earlier) / remembered
        return earlier

    @property
    def has_critic(self) -> bool:
        return self.settings.baseline == "learned"

    @property
    def _discounts_updates(self) -> bool:
        """A whole episode's return is discounted from its start already."""
        return self.settings.discount_updates and self.settings.returns == "to-go"

    @property
    def _capacity(self) -> int:
        return self.settings.batch_episodes * self.settings.max_wait

    def _is_due(self, move: Transition) -> bool:
        waiting = self.collector.episodes[move.seed] - self._learned_episodes[move.seed]
        return waiting == self.settings.batch_episodes or self.rollout.filled[move.seed] == self.rollout.capacity

    def _take(self, seeds: list[int]) -> tuple[Steps, np.ndarray]:
        for seed in seeds:
            self._learned_episodes[seed] = self.collector.episodes[seed]
        return super()._take(seeds)

    def _weights(self, real: np.ndarray) -> np.ndarray:
        """A sum over each episode. A mean over its steps would favour short episodes, and so bias the gradient."""
        return real / self.settings.batch_episodes

    def _advantage_lines(self, lesson: Lesson) -> list[Line]:
        settings, steps, estimates = lesson.settings, lesson.steps, lesson.estimates
        reward, credit, goes_on = first(steps.reward), first(estimates.target), estimates.working["goes_on"][0, 0]
        lines = [line("Return", "G = r", credit)]
        if goes_on or (self.has_critic and not steps.terminated[0, 0]):
            symbol, later = ("G′", estimates.target[0, 1]) if goes_on else ("V(s′)", first(estimates.next_value))
            lines = [line("Return", f"G = r + γ {symbol}", credit, "{} + {} × {}", reward, settings.gamma, later)]
        symbols, template, operands = "G", "{}", [credit]
        if settings.baseline in _BASELINES:
            lines.append(line("Baseline", f"b = {_BASELINES[settings.baseline]}", first(estimates.working["baseline"])))
            symbols, template, operands = "G − b", "{} − {}", [credit, lines[-1].value]
        if self._discounts_updates and steps.depth[0, 0]:
            symbols, template = f"γᵗ ({symbols})", f"{{}} × ({template})"
            operands.insert(0, settings.gamma ** first(steps.depth))
        return [*lines, line("Advantage", f"A = {symbols}", first(estimates.advantage), template, *operands)]

    @property
    def metrics(self) -> set[str]:
        of_a_critic = {"value_loss", "explained_variance", "predicted_value", "obtained_value"}
        return super().metrics - (set() if self.has_critic else of_a_critic)

    @property
    def update_code(self) -> tuple[Callable[..., Any], ...]:
        return policy_gradient_loss, fading_sums, ReinforceLearner.estimate, *([critic_loss] if self.has_critic else [])
