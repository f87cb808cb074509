"""A run whose steps are played by workers. It deals the steps out, and keeps the clock, the history and the curves.

Workers do only what they are ordered to. So they rest while the run is paused, a budget is never overspent, and a
change reaches them at its very step.
"""

from abc import abstractmethod
from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from rlcore.algorithms.dppo.ranks import Ranks
from rlcore.core.experiment import MAX_BUDGET, Arm, Budget
from rlcore.core.model import TrainingError
from rlcore.core.pausing import Cancelled
from rlcore.core.state_io import StateIO
from rlcore.deep.distributed.track import Track
from rlcore.deep.distributed.worker import Order, Post, Report
from rlcore.deep.distributed.worker_pool import WorkerPool
from rlcore.deep.on_policy.rollout_learner import RolloutLearner
from rlcore.envs.environment import Environment


class ParallelLearner(RolloutLearner):
    """Its own networks only mirror the workers', and its own environments are never stepped."""

    paced_by = "rollout_steps, n_envs or workers"

    def __init__(self, environment: Environment, arm: Arm, seeds: tuple[int, ...], budget: Budget) -> None:
        super().__init__(environment, arm, seeds, budget)
        self.worker_pool: WorkerPool | Ranks | None = None
        self.on_hire: Callable[[], None] | None = None  # called once the workers have started
        self.least_chunk = 128 * self.settings.workers  # steps that outlast a round trip to the workers
        self._algorithm, self._ended = arm.algorithm, ""
        self._tracks = [Track() for _ in range(self.settings.workers)]
        self._visit_counts: dict[int, dict[str, Any]] = {}  # by worker
        self._new_point = False
        self._goal = (0, MAX_BUDGET)  # of this call of `advance`: the clock, and the first seed's episode
        # What the workers have played, and the clock has yet to count. Between calls of `advance` there is none.
        self._ahead = 0
        self._endings: dict[tuple[int, int], tuple[int, float]] = {}  # by seed and step
        self._stops: dict[tuple[int, int], str] = {}

    @abstractmethod
    def _hire(self, folder: Path) -> WorkerPool | Ranks:
        """Start the workers. They may meet in this private folder, which is gone once they have."""

    @abstractmethod
    def _longest_order(self, seed: int) -> int:
        """The most steps that the workers may play of a seed before they report."""

    @abstractmethod
    def _catch_up(self) -> None:
        """The clock has reached the workers: bring the networks up to date."""

    @property
    def is_warm(self) -> bool:
        return self.worker_pool is not None or self.finished

    def warm_up(self) -> None:
        if self._ended:
            raise TrainingError(self._ended)
        if self.is_warm:
            return
        with TemporaryDirectory(prefix="rlcore-", ignore_cleanup_errors=True) as folder:
            self.worker_pool = self._hire(Path(folder))
        try:
            if self.on_hire:
                self.on_hire()
        except Cancelled:  # they have gone again, and the next ones get the same state
            self.worker_pool, self._ended = None, ""
            raise

    def declare_state(self, io: StateIO) -> None:
        from rlcore.storage.learners.workers import keep_workers

        super().declare_state(io)
        keep_workers(io, self)

    def resume_episodes(self) -> None:
        """Its workers do, once they have started."""

    def dismiss_workers(self, keep_state: bool) -> None:
        from rlcore.storage.learners.workers import dismiss

        dismiss(self) if keep_state else self.dismiss()

    def dismiss(self) -> None:
        """Let the workers go. `on_hire` must give their state to the next ones."""
        if self.worker_pool:
            self.worker_pool.close()
        self.worker_pool = None

    def revise(self, environment: Environment, settings: Any, budget: Budget) -> None:
        super().revise(environment, settings, budget)
        if self.worker_pool and not self._ended:
            self._ask("revise", environment, settings, budget)

    def look(self) -> dict[str, Any]:
        view = super().look()
        if 0 in self._visit_counts:  # the first worker's walk, over everyone's visits
            view |= self._visit_counts[0] | {"visits": sum(each["visits"] for each in self._visit_counts.values())}
        return view | {"workers": [track.look() | self._describe(rank) for rank, track in enumerate(self._tracks)]}

    def close(self) -> None:
        self._ended = self._ended or "This run is closed, and its workers are gone. Start a new one."
        if self.worker_pool:
            self.worker_pool.close()
        super().close()

    def _describe(self, rank: int) -> dict[str, Any]:
        return {"note": "", "staleness": None}

    def _post(self, rank: int, leads: bool) -> Post:
        arm = Arm(algorithm=self._algorithm, settings=self.settings)
        return Post(self.interface.environment, arm, self.seeds, self.budget, rank, leads)

    def _builders(self, worker: Callable[..., Any], *arguments: Any) -> list[Callable[[], Any]]:
        return [partial(worker, self._post(rank, rank == 0), *arguments) for rank in range(self.settings.workers)]

    def _advance(self, steps: int, until_episode: int) -> None:
        self._goal = self.clock + steps, until_episode
        super()._advance(steps, until_episode)

    def _step(self) -> None:
        """Count one step of every running seed."""
        if not self._ahead:
            self._order_steps()
        steps = self.collector.steps
        for seed in self.running:
            at = seed, steps[seed]
            if at in self._stops:
                self._stop(seed, self._stops[at])
                continue
            steps[seed] += 1
            if at in self._endings:
                self._record(seed, *self._endings[at])
        self._ahead = self._ahead - 1 if self.running else 0
        if not self._ahead:
            self._catch_up()

    def _order_steps(self) -> None:
        self.warm_up()
        assert self.worker_pool
        steps, workers = self.collector.steps, self.settings.workers
        count = self.worker_pool.agree(min(self._goal[0] - self.clock, *map(self._safe_steps, self.running)))
        busy = {(steps[seed] + step) % workers for seed in self.running for step in range(min(count, workers))}
        reports = self._ask("play", self._order({seed: steps[seed] + count for seed in self.running}), ranks=busy)
        self._ahead, self._endings, self._stops = count, {}, {}
        for rank, report in reports.items():
            self._endings |= {(seed, step): (length, total) for seed, step, length, total in report.endings}
            self._stops |= {(seed, step): reason for seed, step, reason in report.stops}
            self._take_in(rank, report)
        self.collector.depths[0] = max(report.depth for report in reports.values())

    def _safe_steps(self, seed: int) -> int:
        """Those that cannot pass a limit. A step ends one episode at most, so n steps cannot end more than n."""
        episodes = min(self.budget.episodes or MAX_BUDGET, self._goal[1] if seed == 0 else MAX_BUDGET)
        steps_left = (self.budget.steps or MAX_BUDGET) - self.collector.steps[seed]
        return min(steps_left, episodes - self.collector.episodes[seed], self._longest_order(seed))

    def _order(self, until: dict[int, int]) -> Order:
        new_point, self._new_point = self._new_point, False
        return Order(until, list(map(self.schedule, range(len(self.seeds)))), self._curves is not None, new_point)

    def _ask(self, method: str, *arguments: Any, ranks: set[int] | None = None) -> dict[int, Any]:
        assert self.worker_pool
        try:
            return self.worker_pool.ask(method, *arguments, ranks=ranks)
        except BaseException as error:
            self._ended = str(error) or "This run was interrupted, and its workers are gone. Start a new one."
            raise

    def _take_in(self, rank: int, report: Report) -> None:
        self._latest = report.lesson or self._latest
        if report.visit_counts:
            self._visit_counts[rank] = report.visit_counts
        if self._curves:
            for seed, values in report.notes:
                self._curves.note(seed, **values)

    def _record(self, seed: int, length: int, total: float) -> None:
        episodes, steps = self.collector.episodes, self.collector.steps[seed]
        self.history.add(seed, episodes[seed], length, total, steps)
        episodes[seed] += 1
        if seed == 0:
            self._tracks[(steps - 1) % len(self._tracks)].add(steps, total)
        if self._curves:
            self._curves.note(seed, episode_return=total, length=length)

    def _readings(self) -> dict[str, Any]:
        self._new_point = True
        return super()._readings()
