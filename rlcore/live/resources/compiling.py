"""Whether Numba is compiling, on any thread. Loading from its cache does not count."""

from math import inf
from time import perf_counter

from numba.core import event

_GAP_SECONDS = 1.0  # between two functions that are compiled for the same purpose


class Compiler(event.Listener):
    """Numba compiles on one thread at a time, and one function may need others."""

    def __init__(self) -> None:
        self._depth, self._ended = 0, -inf

    @property
    def is_busy(self) -> bool:
        return self._depth > 0 or perf_counter() - self._ended < _GAP_SECONDS

    def on_start(self, _: object) -> None:
        self._depth += 1

    def on_end(self, _: object) -> None:
        self._depth, self._ended = self._depth - 1, perf_counter()


COMPILER = Compiler()
event.register("numba:run_pass", COMPILER)
