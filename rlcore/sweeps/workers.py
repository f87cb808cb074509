"""Jobs on this machine's cores: in threads where compiled code releases the GIL, else in processes."""

import os
import signal
import threading
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from functools import cache
from typing import Any

import loky  # type: ignore[import-untyped]

from rlcore.deep.distributed.process import die_with
from rlcore.plugins.catalogue import registrations
from rlcore.sweeps.jobs import Host, Outcome, Stopped, Task, failure, run_job_elsewhere
from rlcore.sweeps.pool import WAIT_SECONDS, Pool

_IDLE_SECONDS = 20  # after which a worker ends, should its parent have died before giving it a job
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
_DIED = "Its worker process died. It may have run out of memory, or the environment may have crashed."


class LocalPool(Pool):
    def __init__(self, cores: int, releases_gil: bool) -> None:
        kind = _Thread if releases_gil else _Process
        self._workers = [kind() for _ in range(cores)]
        self._free = deque(self._workers * kind.queued_jobs)
        self.cores, self.capacity = cores, len(self._free)
        self._running: dict[Future[Outcome], tuple[Any, _Thread | _Process]] = {}
        self._earlier_threads = set(threading.enumerate())

    def submit(self, key: Any, task: Task) -> None:
        worker = self._free.popleft()
        self._running[worker.submit(task)] = key, worker

    def finished(self) -> list[tuple[Any, Outcome]]:
        outcomes = []
        for future in wait(self._running, WAIT_SECONDS, FIRST_COMPLETED).done:
            key, worker = self._running.pop(future)
            outcomes.append((key, worker.collect(future)))
            self._free.append(worker)
        return outcomes

    def close(self) -> None:
        for worker in self._workers:
            worker.close()
        # loky does not wait for these. If Python exits while one frees its semaphores, it warns of a leak.
        for thread in set(threading.enumerate()) - self._earlier_threads:
            if thread.name == "QueueFeederThread":
                thread.join(timeout=1)


class _Thread:
    queued_jobs = 2  # they are short, so the next one should be waiting

    def __init__(self) -> None:
        self._executor, self._closed = ThreadPoolExecutor(1, "rlcore-sweep"), threading.Event()

    def submit(self, task: Task) -> Future[Outcome]:
        return self._executor.submit(task, Host(self._turn))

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

    def submit(self, task: Task) -> Future[Outcome]:
        no_sigint = {
            "initializer": signal.signal,
            "initargs": (signal.SIGINT, signal.SIG_IGN),
        }  # Ctrl-C is for the parent
        self._executor = self._executor or loky.ProcessPoolExecutor(
            1, timeout=_IDLE_SECONDS, env=_ONE_THREAD, **no_sigint
        )
        # On another thread, since Ctrl-C in the middle of it would leave an executor that cannot be shut down.
        with ThreadPoolExecutor(1) as starter:
            return starter.submit(self._executor.submit, _work, os.getpid(), registrations(), task).result()

    def collect(self, future: Future[Outcome]) -> Outcome:
        if (error := future.exception()) is None:
            return future.result()
        self.close()  # the next job gets a new process
        return Outcome((), _DIED) if isinstance(error, loky.process_executor.TerminatedWorkerError) else failure(error)

    def close(self) -> None:
        if self._executor:
            self._executor.shutdown(kill_workers=True)
        self._executor = None


def _work(parent: int, add_own_code: Callable[[], None], task: Task) -> Outcome:
    _end_with(parent)
    return run_job_elsewhere(add_own_code, task)


@cache
def _end_with(parent: int) -> None:
    """A parent that is killed cannot stop its workers, so each one watches for that."""
    threading.Thread(target=die_with, args=(parent,), daemon=True).start()
