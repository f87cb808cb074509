"""A thread that checks on the training threads, since one that is stuck cannot report that itself."""

import ctypes
import logging
from collections.abc import Callable
from threading import Lock, Thread
from time import sleep

from rlcore.core.pausing import Cancelled, Stall
from rlcore.envs.user.stalls import StallDetector

_LOOK_SECONDS = 0.1

Check = Callable[[Stall | None], bool]  # returns whether the thread has been abandoned

_log = logging.getLogger(__name__)


def given_up(stall: Stall) -> str:
    return (
        f"The run was stopped, because {stall.call} did not return. Look there for a loop that never ends, or for "
        "something that it waits for."
    )


class Watchdog:
    """Its own thread exists only while there are others to watch."""

    def __init__(self) -> None:
        self._lock = Lock()
        self._watched: dict[Thread, tuple[StallDetector, Check]] = {}

    def watch(self, thread: Thread, check: Check) -> None:
        """Call `check` several times a second, until the thread has ended."""
        with self._lock:
            if not self._watched:
                Thread(target=self._patrol, name="rlcore-watchdog", daemon=True).start()
            self._watched[thread] = StallDetector(thread), check

    def _patrol(self) -> None:
        while self._look_at_each():
            sleep(_LOOK_SECONDS)

    def _look_at_each(self) -> bool:
        with self._lock:
            self._watched = {thread: each for thread, each in self._watched.items() if thread.is_alive()}
            watched = list(self._watched.items())
        for thread, (detector, check) in watched:
            try:
                if check(stall := detector.look()) and stall:
                    _cancel(thread)
            except Exception:  # the other threads must still be watched
                _log.exception("The watchdog's check failed")
        return bool(watched)


def _cancel(thread: Thread) -> None:
    """It ends a loop in Python at once, and a thread that waits in compiled code as soon as that returns."""
    ctypes.pythonapi.PyThreadState_SetAsyncExc(ctypes.c_ulong(thread.ident or 0), ctypes.py_object(Cancelled))


WATCHDOG = Watchdog()
