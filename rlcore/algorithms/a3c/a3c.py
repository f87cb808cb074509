"""A3C (Mnih et al., 2016): each worker runs A2C on a copy of the weights, and applies its gradient to the shared ones.

Nothing is locked. By the time a gradient is applied, other workers may have changed the weights that it was computed
for. Its staleness is the number of those updates.
"""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.lib.format import open_memmap
from torch import Tensor

from rlcore.algorithms.a2c.a2c import A2CLearner
from rlcore.algorithms.a3c.spec import A3C
from rlcore.core.experiment import Arm, Budget
from rlcore.core.state_io import Arrays
from rlcore.deep.distributed.learner import ParallelLearner, SavedWorkers
from rlcore.deep.distributed.worker import Report, Worker, WorkerConfig, load_parameters, moments_of, parameters_of
from rlcore.deep.distributed.worker_pool import WorkerPool
from rlcore.deep.nn.moments import Moments
from rlcore.deep.nn.networks import Network
from rlcore.envs.environment import Environment

_REQUESTS_PER_BUDGET = 100  # schedules advance with each request
_LONGEST_REQUEST = 4096  # steps
_STALENESS_DECAY = 0.95


class Shared:
    """Shared memory. Each worker has its own row of the counts and sums, so that no concurrent addition is lost."""

    def __init__(self, folder: Path) -> None:
        arrays = [np.asarray(open_memmap(path)) for path in sorted(folder.glob("*.npy"))]
        self.updates, actor, critic, *self.totals = arrays
        self.weights = [torch.from_numpy(actor), torch.from_numpy(critic)]

    @staticmethod
    def create(folder: Path, parameters: list[Tensor], workers: int) -> None:
        actor, critic, *totals = (part.numpy(force=True) for part in parameters)
        rows = [np.stack([part, *[np.zeros_like(part)] * (workers - 1)]) for part in totals]
        for number, array in enumerate([np.zeros((workers, len(actor)), np.int64), actor, critic, *rows]):
            np.save(folder / f"{number}.npy", array)

    def parameters(self) -> list[Tensor]:
        return [*self.weights, *(torch.from_numpy(rows.sum(axis=0)) for rows in self.totals)]


class A3CWorker(Worker, A2CLearner):
    def __init__(self, config: WorkerConfig, folder: Path) -> None:
        super().__init__(config)
        self.shared = Shared(folder)
        load_parameters(self.policy, self.shared.parameters())
        assert self.policy.critic
        own = self.policy.actor, self.policy.critic
        self._pairs = [(each, Network(each.layers, flat)) for each, flat in zip(own, self.shared.weights, strict=True)]
        self.actor_optimiser, self.critic_optimiser = (self._optimiser(shared) for _, shared in self._pairs)
        self._copied_at = self.shared.updates.sum(axis=0)  # by seed, the shared updates at its last copy
        self.settings = self.settings.of_worker(self.rank)  # type: ignore[attr-defined]

    def apply_gradient(self, seeds: list[int]) -> None:
        """Apply the gradient of its own copy to the shared weights, then copy those again."""
        staleness = self.shared.updates.sum(axis=0) - self._copied_at
        for own, shared in self._pairs:
            shared.gradient.copy_(own.gradient)
        super().apply_gradient(seeds)
        for seed in [seed for seed in seeds if seed in self.running]:
            self.shared.updates[self.rank, seed] += 1
            self._copied_at[seed] = self.shared.updates[:, seed].sum()
            for own, shared in self._pairs:
                own.flat[seed] = shared.flat[seed]
            self._report.notes.append((seed, {"staleness": staleness.item(seed)}))

    def update_moments(self, moments: Moments, seeds: list[int], totals: np.ndarray) -> None:
        rows = self.shared.totals[moments_of(self.policy).index(moments)]
        rows[self.rank, seeds] += totals
        moments.totals[seeds] = rows[:, seeds].sum(axis=0)
        moments.refresh()

    def revise(self, environment: Environment, settings: Any, budget: Budget) -> None:
        super().revise(environment, settings.of_worker(self.rank), budget)

    def unsaved_state(self) -> dict[str, Any]:
        return super().unsaved_state() | {"_copied_at": self._copied_at}

    def restore(self, arrays: Arrays, steps_of_the_run: list[int], unsaved: dict[str, Any]) -> int:
        self._copied_at = self.shared.updates.sum(axis=0)
        return super().restore(arrays, steps_of_the_run, unsaved)


class A3CLearner(ParallelLearner, A2CLearner):
    settings: A3C
    measures = (*A2CLearner.measures, "staleness")

    def __init__(self, environment: Environment, arm: Arm, seeds: tuple[int, ...], budget: Budget) -> None:
        super().__init__(environment, arm, seeds, budget)
        self._staleness: dict[int, float] = {}  # by worker, a moving average over the first seed's updates

    def _start_workers(self, folder: Path) -> WorkerPool:
        Shared.create(folder, parameters_of(self.policy), self.settings.workers)
        self.shared = Shared(folder)
        return WorkerPool(self._builders(A3CWorker, folder), {})

    def _restore_workers(self, saved: SavedWorkers) -> None:
        self.shared.updates[0] = self.updates
        super()._restore_workers(saved)

    def _longest_request(self, seed: int) -> int:
        share = (self._first_budget.steps or 0) // _REQUESTS_PER_BUDGET
        return max(min(share, _LONGEST_REQUEST), self.least_chunk)

    def _sync_networks(self) -> None:
        load_parameters(self.policy, self.shared.parameters())
        self.updates = self.shared.updates.sum(axis=0).tolist()

    def _merge_report(self, rank: int, report: Report) -> None:
        super()._merge_report(rank, report)
        for staleness in [values["staleness"] for seed, values in report.notes if seed == 0 and "staleness" in values]:
            self._staleness[rank] = staleness + _STALENESS_DECAY * (self._staleness.get(rank, staleness) - staleness)

    def _describe(self, rank: int) -> dict[str, Any]:
        bonus = self.settings.of_worker(rank).entropy_bonus
        return {"note": f"entropy bonus {bonus:.2g}", "staleness": self._staleness.get(rank)}

    @property
    def update_code(self) -> tuple[Callable[..., Any], ...]:
        return A3CWorker.apply_gradient, *super().update_code
