"""Jobs on this machine's cores: in threads where compiled code releases the GIL, else in processes."""

import os
import signal
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from functools import cache
from typing import Any

import loky  # type: ignore[import-untyped]

from rlcore.core.experiment import Experiment
from rlcore.deep.distributed.process import die_with
from rlcore.plugins.catalogue import registrations
from rlcore.sweeps.jobs import Outcome, Plan, Stopped, failure, run_job, run_job_elsewhere

_IDLE_SECONDS = 20  # after which a worker ends, should its parent have died before giving it a job
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
_DIED = "Its worker process died. It may have run out of memory, or the environment may have crashed."


def run_here(plan: Plan, numbers: Sequence[int], cores: int | None) -> Generator[tuple[int, Outcome], None, None]:
    """Each job's number and outcome, as it finishes. Closing the generator ends all work at once."""
    kind = _Thread if plan.releases_gil else _Process
    worker_pool = [kind() for _ in range(min(cores or loky.cpu_count(), len(numbers)))]
    waiting, earlier_threads = deque(numbers), set(threading.enumerate())
    running: dict[Future[Outcome], tuple[int, _Thread | _Process]] = {}

    def submit_next(worker: _Thread | _Process) -> None:
        if waiting:
            number = waiting.popleft()
            running[worker.submit(plan.experiment(plan.jobs[number]), plan.sweep.score)] = number, worker

    try:
        for worker in worker_pool * kind.queued_jobs:
            submit_next(worker)
        while running:
            for future in wait(running, timeout=0.5, return_when=FIRST_COMPLETED).done:  # lets Ctrl-C in on Windows
                number, worker = running.pop(future)
                outcome = worker.collect(future)
                submit_next(worker)
                yield number, outcome
    finally:
        for worker in worker_pool:
            worker.close()
        # loky does not wait for these. If Python exits while one frees its semaphores, it warns of a leak.
        for thread in set(threading.enumerate()) - earlier_threads:
            if thread.name == "QueueFeederThread":
                thread.join(timeout=1)


class _Thread:
    queued_jobs = 2  # they are short, so the next one should be waiting

    def __init__(self) -> None:
        self._executor, self._closed = ThreadPoolExecutor(1, "rlcore-sweep"), threading.Event()

    def submit(self, experiment: Experiment, score: str) -> Future[Outcome]:
        return self._executor.submit(run_job, experiment, score, self._turn)

    def collect(self, future: Future[Outcome]) -> Outcome:
        return future.result()

    def close(self) -> None:
        self._closed.set()
        self._executor.shutdown(cancel_futures=True)

    @contextmanager
    def _turn(self, progress: float) -> Iterator[None]:
        if self._closed.is_set():
            raise Stopped
        yield


class _Process:
    """A pool of one process, because a worker that dies fails every job in its pool.

    loky starts it from a module of its own, so the script that called us is never run again.
    """

    queued_jobs = 1

    def __init__(self) -> None:
        self._executor: Any = None

    def submit(self, experiment: Experiment, score: str) -> Future[Outcome]:
        no_sigint = {
            "initializer": signal.signal,
            "initargs": (signal.SIGINT, signal.SIG_IGN),
        }  # Ctrl-C is for the parent
        self._executor = self._executor or loky.ProcessPoolExecutor(
            1, timeout=_IDLE_SECONDS, env=_ONE_THREAD, **no_sigint
        )
        return self._executor.submit(_work, os.getpid(), registrations(), experiment, score)

    def collect(self, future: Future[Outcome]) -> Outcome:
        if (error := future.exception()) is None:
            return future.result()
        self.close()  # the next job gets a new process
        return Outcome((), _DIED) if isinstance(error, loky.process_executor.TerminatedWorkerError) else failure(error)

    def close(self) -> None:
        if self._executor:
            self._executor.shutdown(kill_workers=True)
        self._executor = None


def _work(parent: int, add_own_code: Callable[[], None], experiment: Experiment, score: str) -> Outcome:
    _end_with(parent)
    return run_job_elsewhere(add_own_code, experiment, score)


@cache
def _end_with(parent: int) -> None:
    """A parent that is killed cannot stop its workers, so each one watches for that."""
    threading.Thread(target=die_with, args=(parent,), daemon=True).start()
