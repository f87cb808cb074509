"""A worker's end of its pipes. A thread reads them, so the worker hears from its run in the middle of an order too."""

from contextlib import suppress
from queue import SimpleQueue
from threading import Condition, Lock, Thread, current_thread
from time import monotonic
from typing import IO

from rlcore.core.pausing import Cancelled
from rlcore.deep.distributed.messages import STILL_WAITING, pack, receive, send
from rlcore.envs.user.stalls import StallDetector

_SILENCE_SECONDS = 0.4  # from the run, after which it counts as paused


class Link:
    def __init__(self, orders: IO[bytes], answers: IO[bytes]) -> None:
        self._answers, self._sending = answers, Lock()
        self._orders: SimpleQueue[bytes | None] = SimpleQueue()
        self._news = Condition()
        self._heard_at, self._is_closed = monotonic(), False
        Thread(target=self._listen, args=(orders, StallDetector(current_thread())), daemon=True).start()

    def next_order(self) -> bytes | None:
        """None once the run has closed its pipe."""
        return self._orders.get()

    def answer(self, packed: bytes) -> None:
        with self._sending:
            send(self._answers, packed)

    def wait_while_paused(self, _: object) -> None:
        if not self._is_awaited():
            with self._news:
                self._news.wait_for(lambda: self._is_awaited() or self._is_closed)
        if self._is_closed:
            raise Cancelled

    def _is_awaited(self) -> bool:
        return monotonic() - self._heard_at < _SILENCE_SECONDS

    def _listen(self, orders: IO[bytes], detector: StallDetector) -> None:
        while not self._is_closed:
            packed = receive(orders)
            with self._news:
                self._heard_at, self._is_closed = monotonic(), packed is None
                self._news.notify()
            if packed != STILL_WAITING:
                self._orders.put(packed)
            elif stall := detector.look():
                with suppress(BrokenPipeError):
                    self.answer(pack(stall))
