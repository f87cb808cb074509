"""A run whose steps are taken by workers. It assigns the steps, and keeps the clock, the history and the curves.

Workers act only on request. So they are idle while the run is paused, a budget is never overspent, and a change of
settings reaches them at exactly its step.
"""

from abc import abstractmethod
from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from rlcore.core.experiment import MAX_BUDGET, Arm, Budget
from rlcore.core.model import TrainingError
from rlcore.core.pausing import Cancelled, at_pause_points
from rlcore.core.state_io import Arrays, StateIO
from rlcore.deep.distributed.worker import Report, Request, WorkerConfig
from rlcore.deep.distributed.worker_pool import WorkerPool, Workers
from rlcore.deep.distributed.worker_returns import WorkerReturns
from rlcore.deep.on_policy.rollout_learner import RolloutLearner
from rlcore.envs.environment import Environment


class SavedWorkers(NamedTuple):
    """The workers' state, which a run holds while it has no worker processes."""

    arrays: Arrays  # under each worker's rank
    unsaved: dict[int, dict[str, Any]]  # by rank, its `unsaved_state`


class ParallelLearner(RolloutLearner):
    """Its own networks only mirror the workers', and its own environments are never stepped."""

    paced_by = ("rollout_steps", "n_envs", "workers")

    def __init__(self, environment: Environment, arm: Arm, seeds: tuple[int, ...], budget: Budget) -> None:
        super().__init__(environment, arm, seeds, budget)
        self.worker_pool: Workers | None = None
        self._saved_workers: SavedWorkers | None = None
        self.least_chunk = 128 * self.settings.workers  # enough steps to be worth a round trip to the workers
        self._algorithm, self._ended = arm.algorithm, ""
        self._returns = [WorkerReturns() for _ in range(self.settings.workers)]
        self._visit_counts: dict[int, dict[str, Any]] = {}  # by worker
        self._new_point = False
        self._goal = (0, MAX_BUDGET)  # of this call of `advance`: the clock, and the first seed's episode
        # Steps that the workers have taken and the clock has yet to count: none between calls of `advance`.
        self._ahead = 0
        self._endings: dict[tuple[int, int], tuple[int, float]] = {}  # by seed and step
        self._stops: dict[tuple[int, int], str] = {}

    @abstractmethod
    def _start_workers(self, folder: Path) -> Workers:
        """They may share files in this private folder, which is deleted once they have started."""

    @abstractmethod
    def _longest_request(self, seed: int) -> int:
        """The most steps of a seed that the workers may take before they report."""

    @abstractmethod
    def _sync_networks(self) -> None:
        """The clock has caught up with the workers: bring this learner's networks up to date."""

    @property
    def is_warm(self) -> bool:
        return self.worker_pool is not None or self.finished

    def warm_up(self) -> None:
        if self._ended:
            raise TrainingError(self._ended)
        if self.is_warm:
            return
        with TemporaryDirectory(prefix="rlcore-", ignore_cleanup_errors=True) as folder:
            self.worker_pool = self._start_workers(Path(folder))
        try:
            if self._saved_workers:
                self._restore_workers(self._saved_workers)
        except Cancelled:  # they have been stopped, and the next ones will get the same state
            self.worker_pool, self._ended = None, ""
            raise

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

    def _restore_workers(self, saved: SavedWorkers) -> None:
        if not saved.arrays or not isinstance(self.worker_pool, WorkerPool):
            self._ended = "Its workers were not saved, as under torchrun or after one died: it cannot continue."
            raise TrainingError(self._ended)
        restarted = 0
        for rank in range(self.settings.workers):
            own = {name: array for name, array in saved.arrays.items() if name.startswith(f"{rank}/")}
            unsaved = saved.unsaved.get(rank, {})
            restarted += self._ask("restore", own, self.collector.steps, unsaved, ranks={rank})[rank]
        self.report_restarted_episodes(restarted)
        self._saved_workers = None

    def revise(self, environment: Environment, settings: Any, budget: Budget) -> None:
        super().revise(environment, settings, budget)
        if self.worker_pool and not self._ended:
            self._ask("revise", environment, settings, budget)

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

    def _describe(self, rank: int) -> dict[str, Any]:
        return {"note": "", "staleness": None}

    def _config(self, rank: int, is_main: bool) -> WorkerConfig:
        arm = Arm(algorithm=self._algorithm, settings=self.settings)
        return WorkerConfig(self.interface.environment, arm, self.seeds, self.budget, rank, is_main)

    def _builders(self, worker: Callable[..., Any], *arguments: Any) -> list[Callable[[], Any]]:
        return [partial(worker, self._config(rank, rank == 0), *arguments) for rank in range(self.settings.workers)]

    def _advance(self, steps: int, until_episode: int) -> None:
        self._goal = self.clock + steps, until_episode
        super()._advance(steps, until_episode)

    def _step(self) -> None:
        """Count one step of every running seed."""
        if not self._ahead:
            self._request_steps()
        steps = self.collector.steps
        for seed in self.running:
            at = seed, steps[seed]
            if at in self._stops:
                self._stop(seed, self._stops[at])
                continue
            steps[seed] += 1
            if at in self._endings:
                self._add_episode(seed, *self._endings[at])
        self._ahead = self._ahead - 1 if self.running else 0
        if not self._ahead:
            self._sync_networks()

    def _request_steps(self) -> None:
        self.warm_up()
        assert self.worker_pool
        steps, workers = self.collector.steps, self.settings.workers
        count = self.worker_pool.agree(min(self._goal[0] - self.clock, *map(self._safe_steps, self.running)))
        busy = {(steps[seed] + step) % workers for seed in self.running for step in range(min(count, workers))}
        reports = self._ask("play", self._request({seed: steps[seed] + count for seed in self.running}), ranks=busy)
        self._ahead, self._endings, self._stops = count, {}, {}
        for rank, report in reports.items():
            self._endings |= {(seed, step): (length, total) for seed, step, length, total in report.endings}
            self._stops |= {(seed, step): reason for seed, step, reason in report.stops}
            self._merge_report(rank, report)
        self.collector.episode_steps[0] = max(report.episode_step for report in reports.values())

    def _safe_steps(self, seed: int) -> int:
        """The most steps that cannot exceed a limit. A step ends one episode at most, so n steps end at most n."""
        episodes = min(self.budget.episodes or MAX_BUDGET, self._goal[1] if seed == 0 else MAX_BUDGET)
        steps_left = (self.budget.steps or MAX_BUDGET) - self.collector.steps[seed]
        return min(steps_left, episodes - self.collector.episodes[seed], self._longest_request(seed))

    def _request(self, until: dict[int, int]) -> Request:
        new_point, self._new_point = self._new_point, False
        return Request(until, list(map(self.schedule, range(len(self.seeds)))), self._curves is not None, new_point)

    def _ask(self, method: str, *arguments: Any, ranks: set[int] | None = None) -> dict[int, Any]:
        assert self.worker_pool
        try:
            return self.worker_pool.ask(method, *arguments, ranks=ranks)
        except BaseException as error:
            self._ended = str(error) or "This run was interrupted, and its workers are gone. Start a new one."
            raise

    def _merge_report(self, rank: int, report: Report) -> None:
        self.record = report.record or self.record
        if report.visit_counts:
            self._visit_counts[rank] = report.visit_counts
        if self._curves:
            for seed, values in report.notes:
                self._curves.note(seed, **values)

    def _add_episode(self, seed: int, length: int, total: float) -> None:
        episodes, steps = self.collector.episodes, self.collector.steps[seed]
        self.history.add(seed, episodes[seed], length, total, steps)
        episodes[seed] += 1
        if seed == 0:
            self._returns[(steps - 1) % len(self._returns)].add(steps, total)
        if self._curves:
            self._curves.note(seed, episode_return=total, length=length)

    def _readings(self) -> dict[str, Any]:
        self._new_point = True
        return super()._readings()
