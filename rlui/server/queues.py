"""Work that copies whole runs, such as an export, is done for one visitor at a time, so that its memory is bounded."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from threading import Condition
from time import monotonic

from rlcore.analysis.numbers import counted


@dataclass(eq=False)
class _Job:
    visitor: str
    began: float | None = None


class Queue:
    """First come, first served. A job that lasts over `longest` seconds holds up only its own visitor."""

    def __init__(self, work: str, longest: float = 30, timeout: float = 150) -> None:
        """A browser gives up on a download after 180 s, so `timeout` is less."""
        self._work, self._longest, self._timeout = work, longest, timeout
        self._jobs: list[_Job] = []
        self._changed = Condition()

    @contextmanager
    def turn(self, visitor: str, tell: Callable[[str], object] = str) -> Iterator[None]:
        """`tell` is called with a message whenever the place in the queue changes, and with "" when the job starts."""
        job, deadline, told = _Job(visitor), monotonic() + self._timeout, 0
        with self._changed:
            self._jobs.append(job)
        try:
            while ahead := self._wait(job, told):
                if monotonic() > deadline:
                    raise ValueError(f"The server is still busy with another {self._work}. Try again in a minute.")
                if ahead != told:
                    tell(f"Waiting for a turn, behind {counted(told := ahead, self._work)}.")
            tell("")
            yield
        finally:
            with self._changed:
                self._jobs.remove(job)
                self._changed.notify_all()

    def _wait(self, job: _Job, known: int) -> int:
        """How many jobs are ahead of this one. If none is, it begins."""
        with self._changed:
            if known and self._ahead(job) == known:
                self._changed.wait(min(self._longest, self._timeout, 1))
            if not (ahead := self._ahead(job)):
                job.began = monotonic()
            return ahead

    def _ahead(self, job: _Job) -> int:
        now, place = monotonic(), self._jobs.index(job)
        overdue = {each.visitor for each in self._jobs if each.began and now - each.began > self._longest}
        earlier = [each for at, each in enumerate(self._jobs) if at < place or each.began]
        return sum(each.visitor == job.visitor or each.visitor not in overdue for each in earlier)


EXPORTS, COMPARISONS, PREVIEWS = Queue("export"), Queue("comparison"), Queue("preview")
