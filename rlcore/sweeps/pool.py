"""The job system of sweeps and of tuning: tasks go to a pool of workers, and their outcomes come back."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from typing import Any, TypeVar

from rlcore.sweeps.jobs import Host, Outcome, Task

Key = TypeVar("Key")
WAIT_SECONDS = 0.1  # for outcomes, before a time limit is checked and, on Windows, Ctrl-C is noticed


class Pool(ABC):
    cores = 1  # tasks that run at once
    capacity = 1  # tasks that it takes at once

    @abstractmethod
    def submit(self, key: Any, task: Task) -> None: ...

    @abstractmethod
    def finished(self) -> list[tuple[Any, Outcome]]:
        """Wait a moment for tasks to finish."""

    def close(self) -> None:  # noqa: B027
        """End all work at once."""


class CallingThread(Pool):
    """One task at a time, on the thread that waits for it."""

    def __init__(self, host: Host) -> None:
        self._host = host

    def submit(self, key: Any, task: Task) -> None:
        self._key, self._task = key, task

    def finished(self) -> list[tuple[Any, Outcome]]:
        return [(self._key, self._task(self._host))]


def run_tasks(
    pool: Pool, next_task: Callable[[], tuple[Key, Task] | None], give_up: Callable[[], bool] = bool
) -> Iterator[tuple[Key, Outcome]]:
    """Each task's key and outcome. `next_task` may depend on the outcomes so far, and gives None if it has none now."""
    running = 0
    while True:
        while running < pool.capacity and (task := next_task()):
            pool.submit(*task)
            running += 1
        if not running or give_up():
            return
        for result in pool.finished():
            running -= 1
            yield result
