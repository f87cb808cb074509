"""A3C (Mnih et al., 2016): each worker runs A2C on a copy of the weights, and applies its gradient to the shared ones.

Nothing is locked. By the time a gradient is applied, others may have moved the weights that it was computed for.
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
from rlcore.deep.distributed.learner import ParallelLearner
from rlcore.deep.distributed.worker import Post, Report, Worker, adopt, learned_by, moments_of
from rlcore.deep.distributed.worker_pool import WorkerPool
from rlcore.deep.nn.moments import Moments
from rlcore.deep.nn.networks import Network
from rlcore.envs.environment import Environment

_ORDERS_PER_BUDGET = 100  # schedules move on with each order
_LONGEST_ORDER = 4096  # steps
_STALENESS_FADING = 0.95


class Shared:
    """Memory that all the processes see. In counts and sums each worker has its own row, so that none is lost."""

    def __init__(self, folder: Path) -> None:
        arrays = [np.asarray(open_memmap(path)) for path in sorted(folder.glob("*.npy"))]
        self.updates, actor, critic, *self.totals = arrays
        self.weights = [torch.from_numpy(actor), torch.from_numpy(critic)]

    @staticmethod
    def create(folder: Path, learned: list[Tensor], workers: int) -> None:
        actor, critic, *totals = (part.numpy(force=True) for part in learned)
        rows = [np.stack([part, *[np.zeros_like(part)] * (workers - 1)]) for part in totals]
        for number, array in enumerate([np.zeros((workers, len(actor)), np.int64), actor, critic, *rows]):
            np.save(folder / f"{number}.npy", array)

    def learned(self) -> list[Tensor]:
        return [*self.weights, *(torch.from_numpy(rows.sum(axis=0)) for rows in self.totals)]


class A3CWorker(Worker, A2CLearner):
    def __init__(self, post: Post, folder: Path) -> None:
        super().__init__(post)
        self.shared = Shared(folder)
        adopt(self.player, self.shared.learned())
        assert self.player.critic
        own = self.player.actor, self.player.critic
        self._pairs = [(each, Network(each.layers, flat)) for each, flat in zip(own, self.shared.weights, strict=True)]
        self.actor_optimiser, self.critic_optimiser = (self._optimiser(shared) for _, shared in self._pairs)
        self._copied_at = self.shared.updates.sum(axis=0)  # by seed, the updates that its copy has in it
        self.settings = self.settings.of_worker(self.rank)  # type: ignore[attr-defined]

    def apply_gradient(self, seeds: list[int]) -> None:
        """Step the shared weights along a gradient of its own copy, then take a fresh copy."""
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

    def tally(self, moments: Moments, seeds: list[int], totals: np.ndarray) -> None:
        rows = self.shared.totals[moments_of(self.player).index(moments)]
        rows[self.rank, seeds] += totals
        moments.totals[seeds] = rows[:, seeds].sum(axis=0)
        moments.refresh()

    def revise(self, environment: Environment, settings: Any, budget: Budget) -> None:
        super().revise(environment, settings.of_worker(self.rank), budget)


class A3CLearner(ParallelLearner, A2CLearner):
    settings: A3C
    measures = (*A2CLearner.measures, "staleness")

    def __init__(self, environment: Environment, arm: Arm, seeds: tuple[int, ...], budget: Budget) -> None:
        super().__init__(environment, arm, seeds, budget)
        self._staleness: dict[int, float] = {}  # by worker, a fading mean over the first seed's updates

    def _hire(self, folder: Path) -> WorkerPool:
        Shared.create(folder, learned_by(self.player), self.settings.workers)
        self.shared = Shared(folder)
        return WorkerPool(self._builders(A3CWorker, folder), {})

    def _longest_order(self, seed: int) -> int:
        share = (self._first_budget.steps or 0) // _ORDERS_PER_BUDGET
        return max(min(share, _LONGEST_ORDER), self.least_chunk)

    def _catch_up(self) -> None:
        adopt(self.player, self.shared.learned())
        self.updates = self.shared.updates.sum(axis=0).tolist()

    def _take_in(self, rank: int, report: Report) -> None:
        super()._take_in(rank, report)
        for staleness in [values["staleness"] for seed, values in report.notes if seed == 0 and "staleness" in values]:
            self._staleness[rank] = staleness + _STALENESS_FADING * (self._staleness.get(rank, staleness) - staleness)

    def _describe(self, rank: int) -> dict[str, Any]:
        bonus = self.settings.of_worker(rank).entropy_bonus
        return {"note": f"entropy bonus {bonus:.2g}", "staleness": self._staleness.get(rank)}

    @property
    def update_code(self) -> tuple[Callable[..., Any], ...]:
        return A3CWorker.apply_gradient, *super().update_code
