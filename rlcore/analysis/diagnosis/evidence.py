"""What there is to know about one arm of a run, for the checks to read."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

import numpy as np

from rlcore.analysis.diagnosis.finding import Finding, Kind, Remedy
from rlcore.analysis.diagnosis.trend import FEWEST_POINTS, Trend
from rlcore.analysis.exact import Solution, exact_answers
from rlcore.analysis.returns import Figure, arrives_or_loops, training_return
from rlcore.analysis.scores import accepted_score
from rlcore.core.experiment import Arm, Budget, Change, Experiment
from rlcore.core.learner import Learner
from rlcore.core.model import TrainingError
from rlcore.core.settings import Settings
from rlcore.envs.environment import Environment
from rlcore.envs.playing import complete
from rlcore.tabular.expected_episode import MOST_WORK, expected_episode

SHORT_DISCOUNT, LONG_DISCOUNT = 0.85, 0.98
_MOST_SEEDS = 100  # that are read one by one; more would take time and change nothing
_NEAR_ENOUGH = 0.2  # of the way from its first return to the target


class Shown(NamedTuple):
    """An arm as the page shows it. A figure is None while it is being measured."""

    learner: Learner
    bands: Mapping[str, np.ndarray]  # of its `Curves`
    training: Figure | None = None
    greedy: Figure | None = None


@dataclass(frozen=True, eq=False)
class Evidence:
    index: int
    environment: Environment
    experiment: Experiment  # as it began, with every change
    clock: int
    shown: Shown

    @property
    def learner(self) -> Learner:
        return self.shown.learner

    @cached_property
    def _changes(self) -> list[Change]:
        """Those made so far. One that is being replayed has others still to come."""
        return sorted((each for each in self.experiment.changes if each.step <= self.clock), key=lambda each: each.step)

    @cached_property
    def arm(self) -> Arm:
        return [self.experiment.arms, *(change.arms for change in self._changes if change.arms)][-1][self.index]

    @property
    def settings(self) -> Any:
        return self.arm.settings

    @property
    def budget(self) -> Budget:
        return [self.experiment.budget, *(change.budget for change in self._changes if change.budget)][-1]

    @cached_property
    def map_changed(self) -> int:
        """The clock when the map or its rules last changed, or 0."""
        return max((change.step for change in self.experiment.environment_changes(self.clock)), default=0)

    @cached_property
    def settings_changed(self) -> int:
        """The clock when this arm's settings last changed, or 0."""
        edits = [change for change in self._changes if change.arms]
        arms = [self.experiment.arms, *(change.arms for change in edits if change.arms)]
        moved = zip(edits, arms, arms[1:], strict=False)
        return max((change.step for change, old, new in moved if old[self.index] != new[self.index]), default=0)

    def without_latest_settings(self) -> "Evidence":
        """As if the latest change of its settings had not been made."""
        kept = [each for each in self._changes if each.step < self.settings_changed or not each.arms]
        return replace(self, experiment=self.experiment.but(changes=kept))

    @cached_property
    def view(self) -> dict[str, Any]:
        """Of the first seed."""
        return self.learner.look()

    @cached_property
    def points(self) -> np.ndarray:
        """Each seed's own, since the map last changed."""
        points = self.learner.points()[:_MOST_SEEDS, : len(self._clocks)]
        return points[:, self._first_point(self.map_changed) :]

    @cached_property
    def _clocks(self) -> np.ndarray:
        """At each point of the curves. Seeds reach an episode at different steps, so theirs are a mean."""
        x = self._drawn("x")
        return np.cumsum(np.diff(x, prepend=0) * self._drawn("length")) if self.learner.unit == "episode" else x

    def _drawn(self, name: str) -> np.ndarray:
        bands = self.shown.bands
        if name in bands and name in self.learner.metrics:
            return bands[name][0]
        return np.full(bands["x"].shape[1] if bands else 0, np.nan)

    def _first_point(self, clock: int) -> int:
        """The first to which nothing from before this clock contributes."""
        return int(np.searchsorted(self._clocks, clock)) + 1 if clock else 0

    def curve(self, name: str) -> Trend:
        """As it is drawn, over all seeds, since the map or the settings last changed. It may have no points."""
        return self._trend(name, max(self.map_changed, self.settings_changed))

    def _trend(self, name: str, since: int, sign: int = 1) -> Trend:
        y = self._drawn(name)
        kept = np.isfinite(y) & (np.arange(len(y)) >= self._first_point(since))
        if name in ("episode_return", "length"):  # a point in which no episode ended repeats the one before
            kept &= np.diff(self._drawn("episode"), prepend=0) != 0
        return Trend(self._clocks[kept], sign * y[kept])

    @cached_property
    def returns(self) -> Trend:
        """The curve of the training return, since the map last changed."""
        return self._trend("episode_return", self.map_changed)

    @cached_property
    def pays_for_arriving(self) -> bool:
        """Whether every episode earns the same reward, however long it takes."""
        returns, lengths = self.returns.y, self._trend("length", self.map_changed)
        return (
            bool(returns.size and returns[0] > 0 and np.allclose(returns, returns[0], atol=0)) and not lengths.constant
        )

    @cached_property
    def learning_curve(self) -> Trend:
        """The curve that shows whether it learns: the return, or where that is always the same, minus the length."""
        return self._trend("length", self.map_changed, sign=-1) if self.pays_for_arriving else self.returns

    @cached_property
    def recent_gain(self) -> float:
        """In the training return, over the last three tenths of the run."""
        return self.training.value - self.training_at(self.share_of_run(0.7)).value

    def share_of_run(self, share: float) -> int:
        """The clock at this share of the run since the map last changed."""
        return int(self.map_changed + share * (self.learner.clock - self.map_changed))

    @cached_property
    def still_improving(self) -> bool:
        return self.learning_curve.rising and (self.pays_for_arriving or self.recent_gain > 0)

    @cached_property
    def fell_from(self) -> tuple[float, Figure] | None:
        """The clock and the training return at the peak of its curve, if both have clearly fallen since."""
        if (peak := self.returns.peak) is None:
            return None
        clock = self.returns.x[peak]
        best, now = self.training_at(clock), self.training
        fell = best.value - now.value > 0.25 * (best.value - self.returns.y.min()) and not best.low <= now.value
        return (clock, best) if fell else None

    @cached_property
    def episode_length(self) -> float:
        """Of its latest episodes. If none has ended, they are longer than the run so far."""
        length = self._trend("length", self.map_changed).end
        return self.learner.clock if np.isnan(length) else length

    @cached_property
    def episodes(self) -> np.ndarray:
        """The first seed's latest rows of the history."""
        rows = self.learner.history.rows[0]
        return rows[: np.count_nonzero(rows["episodes"])][-1000:]

    @cached_property
    def training(self) -> Figure:
        return self.shown.training or self.training_at(self.clock)

    def training_at(self, clock: float) -> Figure:
        return complete(training_return(self.learner.history, self.experiment, int(np.ceil(clock))))

    @cached_property
    def greedy(self) -> Figure | None:
        return self.shown.greedy if self.shown.greedy and len(self.shown.greedy.measured) else None

    @cached_property
    def acts_at_random(self) -> bool:
        """Whether it has never used what it learns, so that its training return cannot show any learning."""
        stays = getattr(self.settings, "epsilon", 0) == 1 and getattr(self.settings, "epsilon_end", None) in (None, 1)
        return stays and "epsilon" in self.learner.metrics and not self.settings_changed

    @cached_property
    def exact(self) -> dict[str, Solution]:
        try:
            return exact_answers(self.environment, self.settings) if self.environment.table else {}
        except TrainingError:
            return {}

    @cached_property
    def target_discount(self) -> float:
        """Its own γ, unless that is too short or leaves the values infinite."""
        gamma = self.settings.gamma
        return (
            gamma if gamma >= SHORT_DISCOUNT and optimal_return(self.environment, gamma) is not None else LONG_DISCOUNT
        )

    @cached_property
    def target(self) -> float | None:
        """The optimal policy's return, or without a table the accepted score, if the environment has one."""
        if self.environment.table:
            return optimal_return(self.environment, self.target_discount)
        return accepted_score(self.experiment.env) if isinstance(self.experiment.env, str) else None

    @cached_property
    def achieved(self) -> float:
        """The better of its two returns: a policy that loops without its random moves has still learned."""
        curve = self.curve("greedy_return")
        greedy = self.greedy.value if self.greedy else curve.end
        if arrives_or_loops(self.environment) and len(late := curve.part(0.9, 1)) >= FEWEST_POINTS:
            greedy = min(greedy, float(np.median(late)))  # a policy that mostly loops may arrive just now
        return float(np.nanmax([greedy, -np.inf if self.pays_for_arriving else self.training.value, -np.inf]))

    @cached_property
    def does_well(self) -> bool | None:
        """Whether it has come most of the way to the target. None where nothing tells how well it could do."""
        if self.target is None:
            return self.returns.at_its_highest or None
        # First returns can be a thousand times worse than any that matter.
        way = min(self.target - self.returns.start, 5 * abs(self.target) or np.inf) if self.returns.y.size else 0
        if self.greedy and self.greedy.loops and self.achieved <= self.greedy.value:
            return False
        return bool(self.target - self.achieved <= max(_NEAR_ENOUGH * way, 0.05 * abs(self.target)))

    def finding(self, kind: Kind, topic: str, headline: str, *evidence: str, remedy: Remedy | None = None) -> Finding:
        advice = remedy.in_words(self.settings, self.budget) if remedy else ""
        return Finding(self.index, kind, topic, headline, " ".join(filter(None, evidence)), advice, remedy)


@lru_cache(maxsize=8)
def optimal_return(environment: Environment, gamma: float) -> float | None:
    """The undiscounted return of the policy that is optimal for this γ, if it can be worked out."""
    try:
        policy = exact_answers(environment, Settings(gamma=gamma))["exact"].policy
    except TrainingError:
        return None
    one_action = np.eye(policy.shape[1])[policy.argmax(axis=1)]
    episode = expected_episode(
        environment.require_table("An exact solution"), environment.time_limit, one_action, MOST_WORK
    )
    return None if episode is None else float(episode[0])
