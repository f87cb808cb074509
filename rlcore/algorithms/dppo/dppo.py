"""Distributed PPO (Heess et al., 2017): workers play their own rollouts, and all step along their mean gradient."""

from collections.abc import Callable
from datetime import timedelta
from pathlib import Path
from typing import Any

import numpy as np
import torch
import torch.distributed as dist
from torch import Tensor

from rlcore.algorithms.dppo.ranks import Ranks, average, gather, on_loopback
from rlcore.algorithms.dppo.spec import DPPO
from rlcore.algorithms.ppo.ppo import PPOLearner
from rlcore.core.experiment import Arm, Budget
from rlcore.deep.distributed.learner import ParallelLearner
from rlcore.deep.distributed.spec import torchrun_ranks
from rlcore.deep.distributed.worker import Order, Post, Report, Worker, adopt, learned_by
from rlcore.deep.distributed.worker_pool import WorkerPool
from rlcore.deep.loop.collection import Transition
from rlcore.deep.nn.hardware import torch_threads
from rlcore.deep.nn.moments import Moments
from rlcore.deep.on_policy.batch import Batch
from rlcore.envs.environment import Environment

_LONGEST_PAUSE = timedelta(days=20)  # for which one worker waits for another in the middle of an update


class DPPOWorker(Worker, PPOLearner):
    """All workers start with the same weights and take the same steps, so the weights never have to be sent."""

    def __init__(self, post: Post, learned: list[Tensor], meeting_file: Path | None = None) -> None:
        super().__init__(post)
        adopt(self.player, learned)
        if meeting_file:
            workers = self.settings.workers  # type: ignore[attr-defined]
            store = dist.FileStore(str(meeting_file), workers)
            dist.init_process_group("gloo", store=store, rank=post.rank, world_size=workers, timeout=_LONGEST_PAUSE)

    def compute_gradient(self, batch: Batch) -> None:
        """The mean of the workers' gradients is the gradient of their joined batch."""
        super().compute_gradient(batch)
        assert self.player.critic
        actor, critic = self.player.actor.gradient, self.player.critic.gradient
        mean = average(torch.cat([actor, critic], dim=1))
        actor.copy_(mean[:, : actor.shape[1]])
        critic.copy_(mean[:, actor.shape[1] :])

    def tally(self, moments: Moments, seeds: list[int], totals: np.ndarray) -> None:
        super().tally(moments, seeds, gather(torch.from_numpy(totals)).numpy().sum(axis=0))

    def _advantage_scale(
        self, advantage: np.ndarray, real: np.ndarray, unit: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        joined = np.hstack(list(gather(torch.from_numpy(advantage)).numpy()))
        return super()._advantage_scale(joined, np.ones(joined.shape, bool), unit)

    def _is_due(self, move: Transition) -> bool:
        """Only the run knows when everyone's rollout is full."""
        return False

    def update(self, order: Order) -> Report:
        self._begin(order)
        self.running = list(order.until)
        with torch_threads(self.settings.threads), torch.enable_grad(), np.errstate(over="ignore", invalid="ignore"):
            self._update(list(order.until))
        self._report.learned = learned_by(self.player) if self.leads else None
        return self._finish()


class DPPOLearner(ParallelLearner, PPOLearner):
    settings: DPPO

    def __init__(self, environment: Environment, arm: Arm, seeds: tuple[int, ...], budget: Budget) -> None:
        super().__init__(environment, arm, seeds, budget)
        if (ranks := torchrun_ranks()) not in (None, self.settings.workers):
            raise ValueError(f"workers = {self.settings.workers}, but torchrun started {ranks} ranks: leave it out.")
        self._joined_size = self._rollout_size * self.settings.workers

    @property
    def steps_to_updates(self) -> float:
        return self._steps_to_multiple(self._joined_size)

    def _hire(self, folder: Path) -> WorkerPool | Ranks:
        learned = learned_by(self.player)
        if torchrun_ranks():
            return Ranks(lambda rank: DPPOWorker(self._post(rank, leads=True), learned))
        return WorkerPool(self._builders(DPPOWorker, learned, folder / "meeting"), on_loopback())

    def _longest_order(self, seed: int) -> int:
        return self._joined_size - self.collector.steps[seed] % self._joined_size

    def _catch_up(self) -> None:
        steps = self.collector.steps
        if not (due := {seed: steps[seed] for seed in self.running if steps[seed] % self._joined_size == 0}):
            return
        rank, report = next(iter(self._ask("update", self._order(due)).items()))
        adopt(self.player, report.learned)
        for _, values in report.notes:
            if "gradient_variance" in values:  # it was measured on one of the batches that are averaged
                values["gradient_variance"] /= self.settings.workers
        self._take_in(rank, report)
        for seed, _, reason in report.stops:
            self._stop(seed, reason)
        for seed in due:
            self.updates[seed] += seed in self.running

    @property
    def update_code(self) -> tuple[Callable[..., Any], ...]:
        return DPPOWorker.compute_gradient, *super().update_code
