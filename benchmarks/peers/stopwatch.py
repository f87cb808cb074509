"""Wall-clock time that can be paused, and how much of it went to compiling."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from time import perf_counter


class Stopwatch:
    """It starts when it is created."""

    def __init__(self, clock: Callable[[], float] = perf_counter) -> None:
        self._clock, self._zero = clock, clock()
        self._running = True
        self._compilations: list[tuple[float, float]] = []  # start and end

    @property
    def seconds(self) -> float:
        return self._clock() - self._zero

    @property
    def compiling(self) -> float:
        """The seconds during which anything was compiling. One compilation may contain others."""
        total = reached = 0.0
        for start, end in sorted(self._compilations):
            total += max(end - max(start, reached), 0)
            reached = max(reached, end)
        return total

    def note_compilation(self, duration: float) -> None:
        """Record a compilation that has just ended."""
        if self._running:
            self._compilations.append((self.seconds - duration, self.seconds))

    @contextmanager
    def paused(self) -> Iterator[float]:
        """Gives the seconds at which it stands."""
        began, self._running = self._clock(), False
        yield began - self._zero
        self._zero += self._clock() - began
        self._running = True
