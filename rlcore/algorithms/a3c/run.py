"""A3C's run and its workers, and the memory that they share."""

from math import inf
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.lib.format import open_memmap

from rlcore.core.experiment import Arm, Budget
from rlcore.core.jit import compiled
from rlcore.deep.binding import DONE, bind
from rlcore.deep.distributed.parameters import NAMES, load_parameters, parameters_of
from rlcore.deep.distributed.run import ParallelRun
from rlcore.deep.distributed.worker import Report, Worker, WorkerConfig
from rlcore.deep.distributed.worker_pool import WorkerPool
from rlcore.envs.environment import Environment

_REQUESTS_PER_BUDGET = 100  # schedules advance with each request
_LONGEST_REQUEST = 4096  # steps
_STALENESS_DECAY = 0.95


def create_shared(path: Path, parameters: list[list[np.ndarray]], workers: int) -> np.ndarray:
    """A record for each seed. Each worker has its own row of the statistics, so that no addition is lost."""
    rows = (), (), (workers,), (workers,)
    fields = [(name, each.dtype, row + each.shape) for name, each, row in zip(NAMES, parameters[0], rows, strict=True)]
    kind = np.dtype([*fields, ("missed", np.float32, (workers,))], align=True)
    shared = np.asarray(open_memmap(path, "w+", kind, (len(parameters),)))
    for each, of_seed in zip(shared, parameters, strict=True):
        each["actor"], each["critic"], each["observations"][0], each["returns"][0] = of_seed
    return shared


def load_shared(loop: Any, shared: Any) -> None:
    totals = [shared[name].sum(axis=0) for name in ("observations", "returns")]
    load_parameters(loop, [shared["actor"], shared["critic"], *totals])


class _Totals(NamedTuple):
    own: np.ndarray
    known: np.ndarray  # `own`, before the latest rollout was added
    rows: np.ndarray  # in shared memory


@compiled
def _share_statistics(_: int, observations: _Totals, returns: _Totals, rank: int) -> int:
    """Add what is new to this worker's row, and take the sum of all the rows."""
    for own, known, rows in (observations, returns):
        for at in range(len(own)):
            rows[rank, at] += own[at] - known[at]
            own[at] = 0
            for worker in range(len(rows)):
                own[at] += rows[worker, at]
            known[at] = own[at]
    return DONE


class A3CWorker(Worker):
    def __init__(self, config: WorkerConfig, path: Path) -> None:
        super().__init__(config)
        self._shared = np.asarray(open_memmap(path))
        for loop, shared in zip(self.loops, self._shared, strict=True):
            load_shared(loop, shared)
            loop.learner.share(torch.from_numpy(shared["actor"]), torch.from_numpy(shared["critic"]))
            loop.explainer.share(torch.from_numpy(shared["missed"]), self.rank)

    def warm_up(self) -> None:
        for loop, shared in zip(self.loops, self._shared, strict=True) if not self._is_bound else ():
            pairs = [(getattr(loop.statistics, name).ravel(), shared[name]) for name in ("observations", "returns")]
            totals = [_Totals(own, own.copy(), rows.reshape(len(rows), len(own))) for own, rows in pairs]
            loop.share_statistics = bind(_share_statistics, *totals, self.rank)
        super().warm_up()


class A3CRun(ParallelRun):
    steps_to_updates = inf  # each is a single gradient step

    def __init__(self, environment: Environment, arm: Arm, seeds: tuple[int, ...], budget: Budget) -> None:
        super().__init__(environment, arm, seeds, budget)
        self._staleness: dict[int, float] = {}  # by worker, a moving average over the first seed's updates

    def _start_workers(self) -> WorkerPool:
        """The file is deleted once they have all mapped it into their memory."""
        with TemporaryDirectory(prefix="rlcore-", ignore_cleanup_errors=True) as folder:
            path = Path(folder, "shared.npy")
            self.shared = create_shared(path, list(map(parameters_of, self.loops)), self.settings.workers)
            return WorkerPool(self._builders(A3CWorker, path))

    def _settings_of(self, rank: int) -> Any:
        return self.settings.of_worker(rank)

    def _longest_request(self, seeds: np.ndarray) -> int:
        share = (self._first_budget.steps or 0) // _REQUESTS_PER_BUDGET
        return max(min(share, _LONGEST_REQUEST), self.least_chunk)

    def _sync_networks(self, seeds: np.ndarray, reports: dict[int, Report]) -> None:
        updates = np.sum([report.updates for report in reports.values()], axis=0)
        self.clocks["updates"] += updates
        for seed in np.flatnonzero(updates):
            load_shared(self.loops[seed], self.shared[seed])
        for rank, report in reports.items():
            total, count = report.totals[0, self.measures.index("staleness")].tolist()
            if count:
                mean = total / count
                self._staleness[rank] = mean + _STALENESS_DECAY**count * (self._staleness.get(rank, mean) - mean)

    def _describe(self, rank: int) -> dict[str, Any]:
        bonus = self._settings_of(rank).entropy_bonus
        return {"note": f"entropy bonus {bonus:.2g}", "staleness": self._staleness.get(rank)}
