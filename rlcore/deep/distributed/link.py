"""A worker's end of its pipes. A thread reads them, so that the worker can pause in the middle of a request."""

from contextlib import suppress
from queue import SimpleQueue
from threading import Condition, Lock, Thread, current_thread
from time import monotonic
from typing import IO

from rlcore.core.pausing import Cancelled
from rlcore.deep.distributed.messages import STILL_WAITING, pack, receive, send
from rlcore.envs.user.stalls import StallDetector

_SILENCE_SECONDS = 0.4  # without a message from the run, after which it counts as paused


class Link:
    def __init__(self, requests: IO[bytes], answers: IO[bytes]) -> None:
        self._answers, self._sending = answers, Lock()
        self._requests: SimpleQueue[bytes | None] = SimpleQueue()
        self._condition = Condition()
        self._last_message, self._is_closed = monotonic(), False
        Thread(target=self._listen, args=(requests, StallDetector(current_thread())), daemon=True).start()

    def next_request(self) -> bytes | None:
        """None once the run has closed its pipe."""
        return self._requests.get()

    def answer(self, packed: bytes) -> None:
        with self._sending:
            send(self._answers, packed)

    def wait_while_paused(self, _: object) -> None:
        if not self._is_awaited():
            with self._condition:
                self._condition.wait_for(lambda: self._is_awaited() or self._is_closed)
        if self._is_closed:
            raise Cancelled

    def _is_awaited(self) -> bool:
        return monotonic() - self._last_message < _SILENCE_SECONDS

    def _listen(self, requests: IO[bytes], detector: StallDetector) -> None:
        while not self._is_closed:
            packed = receive(requests)
            with self._condition:
                self._last_message, self._is_closed = monotonic(), packed is None
                self._condition.notify()
            if packed != STILL_WAITING:
                self._requests.put(packed)
            elif stall := detector.look():
                with suppress(BrokenPipeError):
                    self.answer(pack(stall))
