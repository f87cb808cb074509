"""What is kept of the workers of A3C and distributed PPO. It waits in the run until they are hired again."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from rlcore.algorithms.a3c.a3c import A3CLearner, A3CWorker
from rlcore.core.model import TrainingError
from rlcore.core.pausing import at_pause_points
from rlcore.core.state_io import Arrays, StateIO
from rlcore.deep.distributed.learner import ParallelLearner
from rlcore.deep.distributed.worker import Worker
from rlcore.deep.distributed.worker_pool import WorkerPool
from rlcore.storage.learners.deep import keep_deep
from rlcore.storage.learners.deep_episodes import rejoin_deep
from rlcore.storage.learners.episodes import say_so


@dataclass
class Luggage:
    """The state of a run's workers while there are none."""

    learner: ParallelLearner
    arrays: Arrays  # under each worker's rank
    measurements: dict[int, Any] = field(default_factory=dict)  # by rank, what its curves need and no file keeps

    def __call__(self) -> None:
        learner = self.learner
        if not self.arrays or not isinstance(learner.worker_pool, WorkerPool):
            learner._ended = "Its workers were not saved, as under torchrun or after one died: it cannot continue."
            raise TrainingError(learner._ended)
        if isinstance(learner, A3CLearner):
            learner.shared.updates[0] = learner.updates
        given_up = 0
        for rank in range(learner.settings.workers):
            own = {name: array for name, array in self.arrays.items() if name.startswith(f"{rank}/")}
            given = own, learner.collector.steps, self.measurements.get(rank, {})
            given_up += learner._ask("visit", _unpack, *given, ranks={rank})[rank]
        say_so(learner, given_up)
        learner.on_hire = None


def pack(learner: ParallelLearner) -> Arrays:
    """Fetch the workers' state, if they are there to ask."""
    if isinstance(learner.worker_pool, WorkerPool) and not learner._ended:
        return {name: array for own in _fetch(learner, _pack).values() for name, array in own.items()}
    return learner.on_hire.arrays if isinstance(learner.on_hire, Luggage) else {}


def dismiss(learner: ParallelLearner) -> None:
    """End its workers. Those that it starts at its next step go on exactly where these were."""
    if isinstance(learner.worker_pool, WorkerPool) and not learner._ended:
        learner.on_hire = Luggage(learner, pack(learner), _fetch(learner, _measurements))
        learner.dismiss()


def keep_workers(io: StateIO, learner: ParallelLearner) -> None:
    for rank, track in enumerate(learner._tracks):
        io.keep(f"tracks/{rank}/sums", track._sums)
        track._per_point = io.number(f"tracks/{rank}/episodes_per_point", track._per_point, least=1)
        room = len(track._sums) * track._per_point
        track._episodes = io.number(f"tracks/{rank}/episodes", track._episodes, below=room + 1)
    arrays = (io / "workers").everything({} if io.restoring else pack(learner))
    if io.restoring and learner.clock:
        learner.on_hire = Luggage(learner, arrays)


def _fetch(learner: ParallelLearner, part: Callable[[Worker], Any]) -> dict[int, Any]:
    with at_pause_points(lambda _: None):  # cancelling it would end the workers, with their state
        return learner._ask("visit", part)


def _pack(worker: Worker) -> Arrays:
    io = StateIO()
    keep_deep(io / worker.rank, worker)
    return io.arrays


def _measurements(worker: Worker) -> dict[str, Any]:
    gauges = {"_measured": worker._gauges._measured, "_gradients": worker._gauges._gradients}
    return {"gauges": gauges, "copied_at": getattr(worker, "_copied_at", None)}


def _unpack(worker: Any, arrays: Arrays, steps_of_the_run: list[int], measurements: dict[str, Any]) -> int:
    io = StateIO(arrays) / worker.rank
    keep_deep(io, worker)
    in_turn = -((worker.rank - np.array(steps_of_the_run)) // worker.settings.workers) <= worker.collector.steps
    io.require(in_turn.all(), "steps lag behind those of the run")
    vars(worker._gauges).update(measurements.get("gauges", {}))
    if isinstance(worker, A3CWorker):
        worker._copied_at = measurements.get("copied_at", worker.shared.updates.sum(axis=0))
    return rejoin_deep(worker)
