"""Runs take turns at computing, so that many of them leave the server time to answer."""

from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from threading import Condition


class Scheduler:
    """First come, first served. A plain lock would let a busy thread take it again at once."""

    def __init__(self) -> None:
        self._queue: deque[object] = deque()
        self._moved = Condition()

    @contextmanager
    def turn(self) -> Iterator[None]:
        ticket = object()
        with self._moved:
            self._queue.append(ticket)
            self._moved.wait_for(lambda: self._queue[0] is ticket)
        try:
            yield
        finally:
            with self._moved:
                self._queue.popleft()
                self._moved.notify_all()


SCHEDULER = Scheduler()
