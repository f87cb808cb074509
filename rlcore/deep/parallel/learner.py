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

from rlcore.deep.parallel.crew import Crew
from rlcore.deep.parallel.ranks import Ranks
from rlcore.deep.parallel.track import Track
from rlcore.deep.parallel.working import Order, Post, Report
from rlcore.deep.policies.rollout_learner import RolloutLearner
from rlcore.envs.world import World
from rlcore.spec.base import TrainingError
from rlcore.spec.experiment import MAX_BUDGET, Arm, Budget
from rlcore.spec.pausing import Cancelled


class ParallelLearner(RolloutLearner):
    """Its own networks only mirror the workers', and its own environments are never stepped."""

    paced_by = "rollout_steps, n_envs or workers"

    def __init__(self, world: World, arm: Arm, seeds: tuple[int, ...], budget: Budget) -> None:
        super().__init__(world, arm, seeds, budget)
        self.crew: Crew | Ranks | None = None
        self.on_hire: Callable[[], None] | None = None  # called once the workers have started
        self.least_chunk = 128 * self.settings.workers  # steps that outlast a round trip to the workers
        self._algorithm, self._ended = arm.algorithm, ""
        self._tracks = [Track() for _ in range(self.settings.workers)]
        self._footprints: dict[int, dict[str, Any]] = {}  # by worker
        self._new_point = False
        self._goal = (0, MAX_BUDGET)  # of this call of `advance`: the clock, and the first seed's episode
        # What the workers have played, and the clock has yet to count. Between calls of `advance` there is none.
        self._ahead = 0
        self._endings: dict[tuple[int, int], tuple[int, float]] = {}  # by seed and step
        self._stops: dict[tuple[int, int], str] = {}

    @abstractmethod
    def _hire(self, folder: Path) -> Crew | Ranks:
        """Start the workers. They may meet in this private folder, which is gone once they have."""

    @abstractmethod
    def _longest_order(self, seed: int) -> int:
        """The most steps that the workers may play of a seed before they report."""

    @abstractmethod
    def _catch_up(self) -> None:
        """The clock has reached the workers: bring the networks up to date."""

    @property
    def is_warm(self) -> bool:
        return self.crew is not None or self.finished

    def warm_up(self) -> None:
        if self._ended:
            raise TrainingError(self._ended)
        if self.is_warm:
            return
        with TemporaryDirectory(prefix="rlcore-", ignore_cleanup_errors=True) as folder:
            self.crew = self._hire(Path(folder))
        try:
            if self.on_hire:
                self.on_hire()
        except Cancelled:  # they have gone again, and the next ones get the same state
            self.crew, self._ended = None, ""
            raise

    def dismiss(self) -> None:
        """Let the workers go. `on_hire` must give their state to the next ones."""
        if self.crew:
            self.crew.close()
        self.crew = None

    def revise(self, world: World, settings: Any, budget: Budget) -> None:
        super().revise(world, settings, budget)
        if self.crew and not self._ended:
            self._ask("revise", world, settings, budget)

    def look(self) -> dict[str, Any]:
        view = super().look()
        if 0 in self._footprints:  # the first worker's walk, over everyone's visits
            view |= self._footprints[0] | {"visits": sum(each["visits"] for each in self._footprints.values())}
        return view | {"workers": [track.look() | self._describe(rank) for rank, track in enumerate(self._tracks)]}

    def close(self) -> None:
        self._ended = self._ended or "This run is closed, and its workers are gone. Start a new one."
        if self.crew:
            self.crew.close()
        super().close()

    def _describe(self, rank: int) -> dict[str, Any]:
        return {"note": "", "staleness": None}

    def _post(self, rank: int, leads: bool) -> Post:
        arm = Arm(algorithm=self._algorithm, settings=self.settings)
        return Post(self.interface.world, arm, self.seeds, self.budget, rank, leads)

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
        assert self.crew
        steps, workers = self.collector.steps, self.settings.workers
        count = self.crew.agree(min(self._goal[0] - self.clock, *map(self._safe_steps, self.running)))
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
        assert self.crew
        try:
            return self.crew.ask(method, *arguments, ranks=ranks)
        except BaseException as error:
            self._ended = str(error) or "This run was interrupted, and its workers are gone. Start a new one."
            raise

    def _take_in(self, rank: int, report: Report) -> None:
        self._latest = report.lesson or self._latest
        if report.footprints:
            self._footprints[rank] = report.footprints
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
