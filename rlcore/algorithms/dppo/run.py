"""Distributed PPO's run and its workers. Only the run knows when all rollouts are full, so it asks for each update."""

from typing import Any

import numpy as np

from rlcore.algorithms.dppo.ranks import LocalRanks, Ranks
from rlcore.algorithms.dppo.torchrun import TorchrunWorkers
from rlcore.core.experiment import Arm, Budget
from rlcore.deep.binding import Diverged, from_python
from rlcore.deep.distributed.parameters import load_parameters, parameters_of
from rlcore.deep.distributed.run import ParallelRun
from rlcore.deep.distributed.spec import torchrun_ranks
from rlcore.deep.distributed.worker import Report, Request, Worker, WorkerConfig
from rlcore.deep.distributed.worker_pool import WorkerPool, Workers
from rlcore.envs.environment import Environment


class DPPOWorker(Worker):
    def __init__(self, config: WorkerConfig, parameters: list[Any], ranks: Ranks | None = None) -> None:
        super().__init__(config)
        self.ranks: Any = ranks or LocalRanks(config.rank, self.settings.workers)
        self.clocks["defers"] = True
        self._known: list[tuple[np.ndarray, np.ndarray]] = []  # a seed's totals, and their values before its rollout
        for loop, of_seed in zip(self.loops, parameters, strict=True):
            load_parameters(loop, of_seed)
            loop.learner.ranks, loop.buffer.may_wait_full = self.ranks, True
            loop.share_statistics = from_python(self._share_statistics)

    def listen(self) -> Any:
        return self.ranks.listen()

    def connect(self, port: int, key: bytes) -> None:
        self.ranks.connect(port, key)

    def update(self, request: Request) -> Report:
        """One seed after the other, on this thread: every worker must make the same exchanges in the same order."""
        self._begin(request)
        for seed in request.seeds:
            statistics = self.loops[seed].statistics
            self._known = [(each, each.copy()) for each in (statistics.observations, statistics.returns) if each.size]
            try:
                self.loops[seed].learn()
            except Diverged:  # so has every worker, since they have the same gradient
                self._stop_diverged([seed])
        self._report.parameters = [parameters_of(self.loops[seed]) for seed in request.seeds if self.is_main]
        return self._finish()

    def _share_statistics(self, _: int) -> None:
        for totals, known in self._known:
            totals -= known
            self.ranks.add_up(totals)
            totals += known

    def _run_in_python(self, seeds: np.ndarray) -> None:
        self._run_each(seeds)

    def close(self) -> None:
        if isinstance(self.ranks, LocalRanks):
            self.ranks.close()
        super().close()

    def _matches_run(self, seeds: np.ndarray, steps: np.ndarray) -> bool:
        filled = [self.loops[seed].buffer.counts["filled"] for seed in seeds]
        in_rollout = self._share_of(steps % (self.loops[0].data.steps * self.settings.workers))
        return super()._matches_run(seeds, steps) and filled == in_rollout.tolist()


class DPPORun(ParallelRun):
    def __init__(self, environment: Environment, arm: Arm, seeds: tuple[int, ...], budget: Budget) -> None:
        super().__init__(environment, arm, seeds, budget)
        if (ranks := torchrun_ranks()) not in (None, self.settings.workers):
            raise ValueError(f"workers = {self.settings.workers}, but torchrun started {ranks} ranks: leave it out.")
        self._joined_size = self.settings.n_envs * self.settings.rollout_steps * self.settings.workers

    @property
    def steps_to_updates(self) -> float:
        return self._longest_request(self.running)

    def _start_workers(self) -> Workers:
        parameters = list(map(parameters_of, self.loops))
        if torchrun_ranks():
            return TorchrunWorkers(lambda ranks: DPPOWorker(self._config(ranks.rank, is_main=True), parameters, ranks))
        pool = WorkerPool(self._builders(DPPOWorker, parameters))
        pool.ask("connect", *pool.ask("listen", ranks={0})[0])
        return pool

    def _longest_request(self, seeds: np.ndarray) -> int:
        return int(self._joined_size - (self.clocks["steps"][seeds] % self._joined_size).max(initial=0))

    def _sync_networks(self, seeds: np.ndarray, reports: dict[int, Report]) -> None:
        steps = self.clocks["steps"]
        if len(due := seeds[(steps[seeds] % self._joined_size == 0) & ~self._is_stopped[seeds]]):
            reports = self._gather_reports("update", due, steps[due])
            self._stop_as_reported(reports)
            main = next(iter(reports.values()))
            self.clocks["updates"] += main.updates
            for seed, parameters in zip(due, main.parameters, strict=True):
                load_parameters(self.loops[seed], parameters)
