"""Spreading work over the processor's cores, in threads. That helps only work that releases the GIL."""

import os
from collections import deque
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor, wait
from threading import Lock, local

import psutil

from rlcore.core.pausing import Cancelled, Stall, at_pause_points, pause_handler, pause_point

WORTH_A_THREAD = 0.0003  # seconds of work; less is over before another thread has woken up
_POLL_SECONDS = 0.01

Task = Callable[[], object]


def core_count() -> int:
    """The cores that this process may use. `RLCORE_CORES` lowers it."""
    available = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else psutil.cpu_count() or 1
    return max(min(int(os.environ.get("RLCORE_CORES") or available), available), 1)


class _Threads:
    """The helper threads, and a count of all the threads that are running tasks."""

    def __init__(self) -> None:
        self.pool = ThreadPoolExecutor(psutil.cpu_count(), thread_name_prefix="rlcore-core")
        self.lock, self.busy, self.own = Lock(), 0, local()

    def reserve(self, wanted: int) -> int:
        """Count up to this many more as busy, as far as cores are idle. Returns how many."""
        with self.lock:
            granted = max(min(wanted, core_count() - self.busy), 0)
            self.busy += granted
        return granted

    def mark(self, is_busy: bool, reserved: bool = False) -> bool:
        """Count this thread as busy or not. Returns whether it was."""
        was_busy, self.own.is_busy = getattr(self.own, "is_busy", False), is_busy
        with self.lock:
            self.busy += is_busy - was_busy - reserved
        return was_busy


_threads = _Threads()
if hasattr(os, "register_at_fork"):  # a forked process has none of its parent's threads
    os.register_at_fork(after_in_child=_threads.__init__)  # type: ignore[misc]


def in_parallel(tasks: Iterable[Task], here: Iterable[Task] = ()) -> None:
    """Run the tasks on this thread and on any idle cores. Those in `here` run on this thread, first.

    The other threads pause at their pause points while this one is paused. All stop there if any task fails.
    """
    own, waiting = deque(here), deque(tasks)
    if len(waiting) <= (not own):  # nothing could be shared
        for task in own + waiting:
            task()
        return
    handler, pausing, errors = pause_handler(), Lock(), list[BaseException]()

    def pause_all(stall: Stall | None) -> None:
        if handler:
            with pausing:
                handler(stall)
        if errors:
            raise Cancelled

    def follow(_: object) -> None:
        with pausing:
            if errors:
                raise Cancelled

    def work(queue: deque[Task]) -> None:
        while not errors:
            try:
                task = queue.popleft()
            except IndexError:
                return
            task()

    def help_out() -> None:
        _threads.mark(True, reserved=True)
        try:
            with at_pause_points(follow):
                work(waiting)
        except BaseException as error:
            errors.append(error)
        finally:
            _threads.mark(False)

    was_busy = _threads.mark(True)
    helpers = [_threads.pool.submit(help_out) for _ in range(_threads.reserve(len(waiting) - (not own)))]
    try:
        with at_pause_points(pause_all):
            work(own)
            work(waiting)
            _threads.mark(False)
            while helpers and wait(helpers, _POLL_SECONDS).not_done:
                pause_point()
    except BaseException as error:
        errors.append(error)
        wait(helpers)
    finally:
        _threads.mark(was_busy)
    if errors:
        raise errors.pop(0)
