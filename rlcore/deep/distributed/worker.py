"""The learner inside a worker: an ordinary one that plays its share of the run's steps, and reports on them.

A seed's steps are dealt out in turn: with W workers, step t of the run belongs to worker t mod W.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import torch
from torch import Tensor

from rlcore.core.experiment import Arm, Budget
from rlcore.deep.loop.collection import Transition
from rlcore.deep.loop.curves import Curves
from rlcore.deep.nn.hardware import torch_threads
from rlcore.deep.nn.moments import Moments
from rlcore.deep.on_policy.actor import StochasticPolicy
from rlcore.deep.on_policy.batch import Lesson
from rlcore.deep.on_policy.rollout_learner import RolloutLearner
from rlcore.envs.environment import Environment
from rlcore.envs.playing import episode_seed


class Post(NamedTuple):
    """What a worker is built from."""

    environment: Environment
    arm: Arm
    seeds: tuple[int, ...]
    budget: Budget
    rank: int
    leads: bool  # it measures the updates, and hands back what the run shows


class Order(NamedTuple):
    until: dict[int, int]  # by seed, the step of the run to stop before
    schedules: list[float]  # how far each seed is through its schedules
    watched: bool
    new_point: bool  # the curves have got a point since the last order


@dataclass
class Report:
    endings: list[tuple[int, int, int, float]] = field(default_factory=list)  # seed, step, length and return
    stops: list[tuple[int, int, str]] = field(default_factory=list)  # seed, step and reason
    depth: int = 0  # of its longest episode under way
    # The rest is for the worker's own parent, and never goes to another machine.
    notes: list[tuple[int, dict[str, float]]] = field(default_factory=list)
    visit_counts: dict[str, Any] | None = None
    lesson: Lesson | None = None
    learned: list[Tensor] | None = None


def moments_of(player: StochasticPolicy) -> list[Moments]:
    return [player.returns, *([player.observations] if player.observations else [])]


def learned_by(player: StochasticPolicy) -> list[Tensor]:
    """All that a player has learned, in its own memory: the actor, the critic, then its statistics."""
    assert player.critic
    return [player.actor.flat, player.critic.flat, *(torch.from_numpy(each.totals) for each in moments_of(player))]


def adopt(player: StochasticPolicy, learned: list[Tensor]) -> None:
    for own, other in zip(learned_by(player), learned, strict=True):
        own.copy_(other)
    for moments in moments_of(player):
        moments.refresh()


class _Notes(Curves):
    """Curves whose notes go into the report."""

    report: Report

    def note(self, seed: int, **values: float) -> None:
        self.report.notes.append((seed, values))


class Worker(RolloutLearner):
    def __init__(self, post: Post) -> None:
        own_seeds = tuple(episode_seed(seed, post.rank, "worker") for seed in post.seeds)
        with torch_threads(post.arm.settings.threads):  # type: ignore[attr-defined]
            super().__init__(post.environment, post.arm, own_seeds, post.budget)
        self.rank, self.leads = post.rank, post.leads
        self._notes = _Notes(own_seeds, post.budget, 0, self.measures)
        self._report, self._schedules = Report(), [0.0] * len(own_seeds)
        self._turns = [0] * len(own_seeds)  # the step of the run that each seed is taking

    def play(self, order: Order) -> Report:
        self._begin(order)
        with torch_threads(self.settings.threads), torch.enable_grad():
            while True:
                self._turns = [self.rank + self.settings.workers * steps for steps in self.collector.steps]
                due = [seed for seed, until in order.until.items() if self._turns[seed] < until]
                self.running = [seed for seed in due if seed not in self._stopped]
                if not self.running:
                    return self._finish()
                self._step()

    def visit(self, function: Callable[..., Any], *arguments: Any) -> Any:
        """Call a function with this worker, in its own process."""
        return function(self, *arguments)

    def schedule(self, seed: int) -> float:
        return self._schedules[seed]

    def _begin(self, order: Order) -> None:
        self._notes.report = self._report = Report()
        self._schedules, self._latest = order.schedules, None
        self._curves = self._notes if order.watched and self.leads else None
        if order.new_point:
            self._gauges.start_point()

    def _finish(self) -> Report:
        report, visit_counts = self._report, self.collector.visit_counts
        report.depth, report.lesson = max(self.collector.depths), self._latest
        report.visit_counts = visit_counts.look() if visit_counts else None
        return report

    def _collect(self, actions: Any) -> list[Transition]:
        curves, self._curves = self._curves, None  # the run notes the episodes itself, in order
        moves, self._curves = super()._collect(actions), curves
        self._report.endings += [(m.seed, self._turns[m.seed], m.depth + 1, m.total) for m in moves if m.over]
        return moves

    def _stop(self, seed: int, reason: str) -> None:
        super()._stop(seed, reason)
        self._report.stops.append((seed, self._turns[seed], reason))
