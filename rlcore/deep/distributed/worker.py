"""The learner inside a worker process: an ordinary one that takes its share of the run's steps, and reports them.

Steps are assigned round-robin: with W workers, step t of a seed belongs to worker t mod W.
"""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from rlcore.core.experiment import Arm, Budget
from rlcore.core.state_io import Arrays, StateIO
from rlcore.deep.loop.collection import Transition
from rlcore.deep.loop.curves import Curves
from rlcore.deep.nn.hardware import torch_threads
from rlcore.deep.nn.moments import Moments
from rlcore.deep.on_policy.actor import StochasticPolicy
from rlcore.deep.on_policy.batch import UpdateRecord
from rlcore.deep.on_policy.rollout_learner import RolloutLearner
from rlcore.envs.environment import Environment
from rlcore.envs.playing import episode_seed


class WorkerConfig(NamedTuple):
    environment: Environment
    arm: Arm
    seeds: tuple[int, ...]
    budget: Budget
    rank: int
    is_main: bool  # it measures the updates, and reports what the run shows


class Request(NamedTuple):
    until: dict[int, int]  # by seed, the step of the run to stop before
    schedules: list[float]  # how far each seed is through its schedules
    watched: bool
    new_point: bool  # whether the curves have got a point since the last request


@dataclass
class Report:
    endings: list[tuple[int, int, int, float]] = field(default_factory=list)  # seed, step, length and return
    stops: list[tuple[int, int, str]] = field(default_factory=list)  # seed, step and reason
    episode_step: int = 0  # of its longest unfinished episode
    # The rest is for the worker's own parent, and never goes to another machine.
    notes: list[tuple[int, dict[str, float]]] = field(default_factory=list)
    visit_counts: dict[str, Any] | None = None
    record: UpdateRecord | None = None
    parameters: list[Tensor] | None = None


def moments_of(policy: StochasticPolicy) -> list[Moments]:
    return [policy.returns, *([policy.observations] if policy.observations else [])]


def parameters_of(policy: StochasticPolicy) -> list[Tensor]:
    """All that a policy has learned, without copying: the actor, the critic, then the running statistics."""
    assert policy.critic
    return [policy.actor.flat, policy.critic.flat, *(torch.from_numpy(each.totals) for each in moments_of(policy))]


def load_parameters(policy: StochasticPolicy, parameters: list[Tensor]) -> None:
    for own, other in zip(parameters_of(policy), parameters, strict=True):
        own.copy_(other)
    for moments in moments_of(policy):
        moments.refresh()


class _Notes(Curves):
    """Stands in for the curves, and passes what is noted to the report."""

    report: Report

    def note(self, seed: int, **values: float) -> None:
        self.report.notes.append((seed, values))


class Worker(RolloutLearner):
    _saves_clock = False  # the run keeps the clock

    def __init__(self, config: WorkerConfig) -> None:
        own_seeds = tuple(episode_seed(seed, config.rank, "worker") for seed in config.seeds)
        with torch_threads(config.arm.settings.threads):  # type: ignore[attr-defined]
            super().__init__(config.environment, config.arm, own_seeds, config.budget)
        self.rank, self.is_main = config.rank, config.is_main
        self._notes = _Notes(own_seeds, config.budget, 0, self.measures)
        self._report, self._schedules = Report(), [0.0] * len(own_seeds)
        self._turns = [0] * len(own_seeds)  # for each seed, the step of the run that it is taking

    def play(self, request: Request) -> Report:
        self._begin(request)
        with torch_threads(self.settings.threads), torch.enable_grad():
            while True:
                self._turns = [self.rank + self.settings.workers * steps for steps in self.collector.steps]
                due = [seed for seed, until in request.until.items() if self._turns[seed] < until]
                self.running = [seed for seed in due if seed not in self._stopped]
                if not self.running:
                    return self._finish()
                self._step()

    def save(self) -> Arrays:
        """Its state, under its rank."""
        self.declare_state((io := StateIO()) / self.rank)
        return dict(io.arrays)

    def unsaved_state(self) -> dict[str, Any]:
        """The attributes that no file holds, but that its successor needs to continue the same curves."""
        return {"_update_metrics": self._update_metrics}

    def restore(self, arrays: Arrays, steps_of_the_run: list[int], unsaved: dict[str, Any]) -> int:
        """Continue from an earlier worker of this rank. Returns the number of episodes that had to be restarted."""
        self.declare_state(io := StateIO(arrays) / self.rank)
        own_share = -((self.rank - np.array(steps_of_the_run)) // self.settings.workers)
        io.require((own_share <= self.collector.steps).all(), "steps lag behind those of the run")
        vars(self).update(unsaved)
        return self._resume_or_restart_episodes()

    def schedule(self, seed: int) -> float:
        return self._schedules[seed]

    def _begin(self, request: Request) -> None:
        self._notes.report = self._report = Report()
        self._schedules, self.record = request.schedules, None
        self._curves = self._notes if request.watched and self.is_main else None
        if request.new_point:
            self._update_metrics.start_point()

    def _finish(self) -> Report:
        report, visit_counts = self._report, self.collector.visit_counts
        report.episode_step, report.record = max(self.collector.episode_steps), self.record
        report.visit_counts = visit_counts.look() if visit_counts else None
        return report

    def _collect(self, actions: Any) -> list[Transition]:
        curves, self._curves = self._curves, None  # the run notes the episodes itself, in order
        transitions, self._curves = super()._collect(actions), curves
        for each in transitions:
            if each.done:
                ending = each.seed, self._turns[each.seed], each.episode_step + 1, each.episode_return
                self._report.endings.append(ending)
        return transitions

    def _stop(self, seed: int, reason: str) -> None:
        super()._stop(seed, reason)
        self._report.stops.append((seed, self._turns[seed], reason))
