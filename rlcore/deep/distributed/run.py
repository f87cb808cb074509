"""A run whose steps are taken by workers. It assigns the steps, and keeps the clock, the history and the curves.

Workers act only on request. So they are idle while the run is paused, a budget is never overspent, and a change of
settings reaches them at exactly its step.
"""

from abc import abstractmethod
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from rlcore.core.experiment import MAX_BUDGET, Arm, Budget
from rlcore.core.model import TrainingError
from rlcore.core.pausing import Cancelled, at_pause_points, pause_point
from rlcore.core.state_io import Arrays, StateIO
from rlcore.deep.distributed.worker import EPISODE, Report, Request, WorkerConfig
from rlcore.deep.distributed.worker_pool import WorkerPool, Workers
from rlcore.deep.distributed.worker_returns import WorkerReturns
from rlcore.deep.explainer import Record
from rlcore.deep.loop.seed_set import SeedSet
from rlcore.envs.environment import Environment


class SavedWorkers(NamedTuple):
    """The workers' state, which a run holds while it has no worker processes."""

    arrays: Arrays  # under each worker's rank
    unsaved: dict[int, Any]  # by rank, its `unsaved_state`


class ParallelRun(SeedSet):
    """Its own networks only mirror the workers', and its own environments are never stepped."""

    def __init__(self, environment: Environment, arm: Arm, seeds: tuple[int, ...], budget: Budget) -> None:
        if environment.copier and environment.copier.learns:
            raise ValueError(
                f"{environment.name} keeps state from one episode to the next, such as running statistics. Each worker "
                "would learn its own, and the agent could be scored in none of them. Use a2c or ppo."
            )
        super().__init__(environment, arm, seeds, budget)
        self.worker_pool: Workers | None = None
        self._saved_workers: SavedWorkers | None = None
        self._ended = ""  # why it cannot continue
        self.least_chunk = 128 * self.settings.workers  # enough steps to be worth a round trip to the workers
        self._returns = [WorkerReturns() for _ in range(self.settings.workers)]
        self._visit_counts: dict[int, dict[str, Any]] = {}  # by worker

    @abstractmethod
    def _start_workers(self) -> Workers: ...

    @abstractmethod
    def _longest_request(self, seeds: np.ndarray) -> int:
        """The most steps of these seeds that the workers may take before they report."""

    @abstractmethod
    def _sync_networks(self, seeds: np.ndarray, reports: dict[int, Report]) -> None:
        """The workers have taken steps of these seeds: bring its networks and its counts of updates up to date."""

    def _settings_of(self, rank: int) -> Any:
        return self.settings

    def _describe(self, rank: int) -> dict[str, Any]:
        return {"note": "", "staleness": None}

    def _config(self, rank: int, is_main: bool) -> WorkerConfig:
        arm = self.arm.but(settings=self._settings_of(rank))
        interface = self.interface
        return WorkerConfig(interface.environment, arm, self.seeds, self.budget, rank, is_main, interface.origin)

    def _builders(self, worker: Callable[..., Any], *arguments: Any) -> list[Callable[[], Any]]:
        return [partial(worker, self._config(rank, rank == 0), *arguments) for rank in range(self.settings.workers)]

    @property
    def is_warm(self) -> bool:
        return self.worker_pool is not None or self.finished

    def warm_up(self) -> None:
        if self._ended:
            raise TrainingError(self._ended)
        if self.is_warm:
            return
        self.worker_pool = self._start_workers()
        try:
            restarted = self._restore_workers(self._saved_workers) if self._saved_workers else 0
            self._ask("prepare", self._is_watched, ranks={0})  # alone, so that the others find its compiled code cached
            self._ask("prepare", self._is_watched)
        except Cancelled:  # they have been stopped, and the next ones will get the same state
            self.worker_pool, self._ended = None, ""
            raise
        self.report_restarted_episodes(restarted)
        self._saved_workers = None

    def _take_steps(self, seeds: np.ndarray, count: int | np.ndarray, until_episode: int = MAX_BUDGET) -> int:
        steps, episodes, budget = self.clocks["steps"], self.clocks["episodes"], self.budget
        before, last_episode = steps[seeds], min(budget.episodes or MAX_BUDGET, until_episode)
        ends = np.minimum(before + count, budget.steps or MAX_BUDGET)
        while True:
            # A step ends one episode at most, so n steps end at most n.
            allowed = np.minimum(ends - steps[seeds], last_episode - episodes[seeds]) * ~self._is_stopped[seeds]
            if not len(waiting := seeds[allowed > 0]):
                return int((steps[seeds] - before).max(initial=0))
            pause_point()
            self._play(waiting, min(int(allowed[allowed > 0].min()), self._longest_request(waiting)))

    def _play(self, seeds: np.ndarray, count: int) -> None:
        self.warm_up()
        assert self.worker_pool
        steps, workers, count = self.clocks["steps"], self.settings.workers, self.worker_pool.agree(count)
        busy = set(((steps[seeds, None] + np.arange(min(count, workers))) % workers).ravel().tolist())
        reports = self._gather_reports("play", seeds, steps[seeds] + count, busy)
        steps[seeds] += count
        self._stop_as_reported(reports)
        ended = np.concatenate([np.empty(0, EPISODE), *(report.episodes for report in reports.values())])
        if len(ended := ended[ended["step"] <= steps[ended["seed"]]]):
            self._count_episodes(ended[np.lexsort((ended["step"], ended["seed"]))])
        self._sync_networks(seeds, reports)

    def _gather_reports(
        self, method: str, seeds: np.ndarray, until: np.ndarray, ranks: set[int] | None = None
    ) -> dict[int, Report]:
        """Make a request, and take what is shown from the reports."""
        request = Request(seeds, until, self._spent(self._first_budget), self._is_watched, self._to_measure)
        reports: dict[int, Report] = self._ask(method, request, ranks=ranks)
        for rank, report in reports.items():
            self._totals += report.totals
            if report.to_measure is not None:
                self._to_measure[:] = report.to_measure
            if report.terms:
                self._record = Record(report.terms, self._settings_of(rank), self.interface, self.updates[0] + 1)
            if report.visit_counts:
                self._visit_counts[rank] = report.visit_counts
        return reports

    def _stop_as_reported(self, reports: dict[int, Report]) -> None:
        """At the earliest step that a worker names. Other workers' later steps do not count."""
        for step, seed, reason in sorted(stop for report in reports.values() for stop in report.stops):
            if not self._is_stopped[seed]:
                self.clocks["steps"][seed] = min(step, self.clocks["steps"][seed])
                self._stop(seed, reason)

    def _count_episodes(self, ended: np.ndarray) -> None:
        """They are in the order of their seeds, and within each seed in the order of their steps."""
        clocks, seeds = self.clocks, ended["seed"]
        places = np.arange(len(seeds)) - np.searchsorted(seeds, seeds)
        self._add_episodes(seeds, clocks["episodes"][seeds] + places, ended)
        np.add.at(clocks["episodes"], seeds, 1)
        np.add.at(clocks["noted_episodes"], seeds, 1.0)
        np.add.at(clocks["noted_return"], seeds, ended["total"])
        np.add.at(clocks["noted_length"], seeds, ended["length"])
        first = ended[seeds == 0]
        ranks = (first["step"] - 1) % len(self._returns)
        for rank in set(ranks.tolist()):
            self._returns[rank].add(first["step"][ranks == rank], first["total"][ranks == rank])

    def _ask(self, method: str, *arguments: Any, ranks: set[int] | None = None) -> dict[int, Any]:
        assert self.worker_pool
        try:
            return self.worker_pool.ask(method, *arguments, ranks=ranks)
        except BaseException as error:
            self._ended = str(error) or "This run was interrupted, and its workers are gone. Start a new one."
            raise

    def revise(self, environment: Environment, settings: Any, budget: Budget) -> None:
        super().revise(environment, settings, budget)
        for rank in range(settings.workers if self.worker_pool and not self._ended else 0):
            self._ask("revise", environment, self._settings_of(rank), budget, ranks={rank})

    def look(self) -> dict[str, Any]:
        view = super().look()
        if 0 in self._visit_counts:  # the first worker's trail, over the visit counts of all
            view |= self._visit_counts[0] | {"visits": sum(each["visits"] for each in self._visit_counts.values())}
        return view | {"workers": [each.look() | self._describe(rank) for rank, each in enumerate(self._returns)]}

    def close(self) -> None:
        self._ended = self._ended or "This run is closed, and its workers are gone. Start a new one."
        if self.worker_pool:
            self.worker_pool.close()
        super().close()

    # What is saved.

    def declare_state(self, io: StateIO) -> None:
        super().declare_state(io)
        for rank, each in enumerate(self._returns):
            each.declare_state(io / "tracks" / rank)
        arrays = (io / "workers").everything({} if io.restoring else self._worker_arrays())
        if io.restoring and self.clock:
            self._saved_workers = SavedWorkers(arrays, {})

    def resume_episodes(self) -> None:
        """Its workers do that, once they have started."""

    def stop_workers(self, keep_state: bool) -> None:
        if keep_state:
            if not self._can_save_workers:
                return
            self._saved_workers = SavedWorkers(self._worker_arrays(), self._fetch("unsaved_state"))
        if self.worker_pool:
            self.worker_pool.close()
        self.worker_pool = None

    @property
    def _can_save_workers(self) -> bool:
        return isinstance(self.worker_pool, WorkerPool) and not self._ended

    def _worker_arrays(self) -> Arrays:
        if self._can_save_workers:
            return {name: array for arrays in self._fetch("save").values() for name, array in arrays.items()}
        return self._saved_workers.arrays if self._saved_workers else {}

    def _fetch(self, method: str) -> dict[int, Any]:
        with at_pause_points(lambda _: None):  # cancelling would end the workers, and lose their state
            return self._ask(method)

    def _restore_workers(self, saved: SavedWorkers) -> int:
        """Returns the number of episodes that had to be restarted."""
        if not saved.arrays or not isinstance(self.worker_pool, WorkerPool):
            self._ended = "Its workers were not saved, as under torchrun or after one died: it cannot continue."
            raise TrainingError(self._ended)
        restarted, seeds = 0, np.flatnonzero(~self._is_stopped)
        for rank in range(self.settings.workers):
            own = {name: array for name, array in saved.arrays.items() if name.startswith(f"{rank}/")}
            state = own, saved.unsaved.get(rank, []), seeds, self.clocks["steps"][seeds]
            restarted += self._ask("restore", *state, ranks={rank})[rank]
        return restarted
