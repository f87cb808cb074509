"""The seeds inside a worker process: ordinary ones that take their share of the run's steps, and report them.

Steps are assigned round-robin: with W workers, step t of a seed belongs to worker t mod W.
"""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from torch import Tensor

from rlcore.core.experiment import Arm, Budget
from rlcore.core.state_io import Arrays, StateIO
from rlcore.deep.envs.table import TableEnvs
from rlcore.deep.loop.clock import ENDING
from rlcore.deep.loop.seed_set import SeedSet
from rlcore.envs.environment import Environment
from rlcore.envs.playing import episode_seed

EPISODE = np.dtype([("seed", "i8"), *ENDING.descr])  # one that has ended, at a step of the run


class WorkerConfig(NamedTuple):
    environment: Environment
    arm: Arm
    seeds: tuple[int, ...]
    budget: Budget
    rank: int
    is_main: bool  # it measures updates closely, and reports the latest
    origin: np.ndarray | None = None  # of observations, if they are shifted


class Request(NamedTuple):
    seeds: np.ndarray
    until: np.ndarray  # for each of those, the step of the run to stop before
    progress: np.ndarray  # of every seed, through its schedules
    is_watched: bool
    to_measure: np.ndarray  # of every seed, the updates that may still be measured closely


@dataclass
class Report:
    episodes: np.ndarray = field(default_factory=lambda: np.empty(0, EPISODE))
    stops: list[tuple[int, int, str]] = field(default_factory=list)  # the run's step, the seed and the reason
    # The rest is for the worker's own parent, and never goes to another machine.
    updates: Any = 0  # that each seed has made since the request
    totals: Any = 0  # of what those measured
    to_measure: np.ndarray | None = None
    terms: dict[str, np.ndarray] | None = None  # of the first seed's latest
    visit_counts: dict[str, Any] | None = None
    parameters: list[Any] = field(default_factory=list)


class Worker(SeedSet):
    loops: list[Any]
    _is_watched = False

    def __init__(self, config: WorkerConfig) -> None:
        own_seeds = tuple(episode_seed(seed, config.rank, "worker") for seed in config.seeds)
        self._given_origin = config.origin
        super().__init__(config.environment, config.arm, own_seeds, config.budget)
        self.rank, self.is_main, self._report = config.rank, config.is_main, Report()

    def prepare(self, is_watched: bool) -> None:
        if is_watched != self._is_watched:
            self._unbind()
            self._is_watched = is_watched
        self.warm_up()

    def play(self, request: Request) -> Report:
        self._begin(request)
        self._take_steps(request.seeds, self._share_of(request.until) - self.clocks["steps"][request.seeds])
        return self._finish()

    def _share_of(self, steps: Any) -> Any:
        """Its own steps among the first `steps` of the run."""
        return -((self.rank - steps) // self.settings.workers)

    def _turn(self, steps: Any) -> Any:
        """The steps that the run has taken when this worker, having taken `steps`, is next."""
        return self.rank + self.settings.workers * steps

    def _begin(self, request: Request) -> None:
        self.prepare(request.is_watched)
        self._report = Report(updates=self.clocks["updates"].copy())
        self.clocks["given_progress"], self._totals[:] = request.progress, 0
        self._to_measure[:] = request.to_measure * self.is_main

    def _finish(self) -> Report:
        report, envs = self._report, self.loops[0].envs
        report.updates, report.totals = self.clocks["updates"] - report.updates, self._totals
        if self.is_main and self._is_watched:
            record = self.record() if report.updates[0] else None
            report.to_measure, report.terms = self._to_measure, record.terms if record else None
        report.visit_counts = envs.look() if isinstance(envs, TableEnvs) else None
        return report

    def _add_episodes(self, seeds: np.ndarray, episodes: np.ndarray, endings: np.ndarray) -> None:
        super()._add_episodes(seeds, episodes, endings)
        ended = np.empty(len(seeds), EPISODE)
        ended["seed"], ended["step"] = seeds, self._turn(endings["step"] - 1) + 1
        ended["length"], ended["total"] = endings["length"], endings["total"]
        self._report.episodes = np.concatenate([self._report.episodes, ended])

    def _stop(self, seed: int, reason: str) -> None:
        super()._stop(seed, reason)
        self._report.stops.append((self._turn(self.clocks["steps"].item(seed)), int(seed), reason))

    def save(self) -> Arrays:
        """Its state, under its rank."""
        self.declare_seeds((io := StateIO()) / self.rank)
        return dict(io.arrays)

    def unsaved_state(self) -> list[Tensor]:
        """What no file holds, but its successor needs to continue the same curves."""
        return [each for loop in self.loops for each in vars(loop.explainer).values() if isinstance(each, Tensor)]

    def restore(self, arrays: Arrays, unsaved: list[Tensor], seeds: np.ndarray, steps: np.ndarray) -> int:
        """Continue from an earlier worker of this rank, in a run where the seeds that go on have taken these steps.

        Returns the number of episodes that had to be restarted.
        """
        self.declare_seeds(io := StateIO(arrays) / self.rank)
        io.require(self._matches_run(seeds, steps), "steps do not match those of the run")
        for own, earlier in zip(self.unsaved_state(), unsaved, strict=False):
            own.copy_(earlier)
        return self.resume_or_restart_episodes()

    def _matches_run(self, seeds: np.ndarray, steps: np.ndarray) -> bool:
        return bool((self.clocks["steps"][seeds] == self._share_of(steps)).all()) and not self._is_stopped[seeds].any()
