"""Distributed PPO (Heess et al., 2017): each worker collects its own rollout, and all apply their mean gradient."""

from datetime import timedelta
from pathlib import Path
from typing import Any

import numpy as np
import torch
import torch.distributed as dist
from torch import Tensor

from rlcore.algorithms.dppo.ranks import TorchrunWorkers, average, gather, on_loopback
from rlcore.algorithms.dppo.spec import DPPO
from rlcore.algorithms.ppo.ppo import PPOLearner
from rlcore.core.experiment import Arm, Budget
from rlcore.deep.distributed.learner import ParallelLearner
from rlcore.deep.distributed.spec import torchrun_ranks
from rlcore.deep.distributed.worker import Report, Request, Worker, WorkerConfig, load_parameters, parameters_of
from rlcore.deep.distributed.worker_pool import WorkerPool, Workers
from rlcore.deep.loop.collection import Transition
from rlcore.deep.nn.hardware import torch_threads
from rlcore.deep.nn.moments import Moments
from rlcore.deep.on_policy.batch import Batch
from rlcore.envs.environment import Environment

_LONGEST_PAUSE = timedelta(days=20)  # how long a worker waits for the others in the middle of an update


class DPPOWorker(Worker, PPOLearner):
    """All workers start with the same weights and take the same steps, so the weights never have to be sent."""

    def __init__(self, config: WorkerConfig, parameters: list[Tensor], rendezvous_file: Path | None = None) -> None:
        super().__init__(config)
        load_parameters(self.policy, parameters)
        if rendezvous_file:
            workers = self.settings.workers  # type: ignore[attr-defined]
            store = dist.FileStore(str(rendezvous_file), workers)
            dist.init_process_group("gloo", store=store, rank=config.rank, world_size=workers, timeout=_LONGEST_PAUSE)

    def compute_gradient(self, batch: Batch) -> None:
        """The mean of the workers' gradients is the gradient of their joined batch."""
        super().compute_gradient(batch)
        assert self.policy.critic
        actor, critic = self.policy.actor.gradient, self.policy.critic.gradient
        mean = average(torch.cat([actor, critic], dim=1))
        actor.copy_(mean[:, : actor.shape[1]])
        critic.copy_(mean[:, actor.shape[1] :])

    def update_moments(self, moments: Moments, seeds: list[int], totals: np.ndarray) -> None:
        super().update_moments(moments, seeds, gather(torch.from_numpy(totals)).numpy().sum(axis=0))

    def _advantage_scale(self, advantage: np.ndarray, valid: np.ndarray, scale: np.ndarray) -> tuple[Any, Any]:
        joined = np.hstack(list(gather(torch.from_numpy(advantage)).numpy()))
        return super()._advantage_scale(joined, np.ones(joined.shape, bool), scale)

    def _is_due(self, transition: Transition) -> bool:
        """Only the run knows when everyone's rollout is full."""
        return False

    def update(self, request: Request) -> Report:
        self._begin(request)
        self.running = list(request.until)
        with torch_threads(self.settings.threads), torch.enable_grad(), np.errstate(over="ignore", invalid="ignore"):
            self._update(list(request.until))
        self._report.parameters = parameters_of(self.policy) if self.is_main else None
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

    def _start_workers(self, folder: Path) -> Workers:
        parameters = parameters_of(self.policy)
        if torchrun_ranks():
            return TorchrunWorkers(lambda rank: DPPOWorker(self._config(rank, is_main=True), parameters))
        return WorkerPool(self._builders(DPPOWorker, parameters, folder / "rendezvous"), on_loopback())

    def _longest_request(self, seed: int) -> int:
        return self._joined_size - self.collector.steps[seed] % self._joined_size

    def _sync_networks(self) -> None:
        steps = self.collector.steps
        if not (due := {seed: steps[seed] for seed in self.running if steps[seed] % self._joined_size == 0}):
            return
        rank, report = next(iter(self._ask("update", self._request(due)).items()))
        load_parameters(self.policy, report.parameters)
        for _, values in report.notes:
            if "gradient_variance" in values:  # it was measured on one of the batches that are averaged
                values["gradient_variance"] /= self.settings.workers
        self._merge_report(rank, report)
        for seed, _, reason in report.stops:
            self._stop(seed, reason)
        for seed in due:
            self.updates[seed] += seed in self.running

    update_code = DPPOWorker.compute_gradient, *PPOLearner.update_code
