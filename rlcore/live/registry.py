"""Finds a tab's runner again after a rerun or a reload, and closes those that nobody has viewed for a while."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from threading import RLock
from time import monotonic

from rlcore.live import recent
from rlcore.live.commands import Close, Keep
from rlcore.live.resources import freed_memory
from rlcore.live.resources.quotas import QUOTAS, Allocation, Quotas
from rlcore.live.runner import Runner

IDLE_SECONDS = 600.0
_AWAY_SECONDS = 30.0  # after which a run that nobody watches may be released for another visitor's


class Registry:
    def __init__(self, idle_seconds: float = IDLE_SECONDS, quotas: Quotas = QUOTAS) -> None:
        self._idle_seconds, self._quotas = idle_seconds, quotas
        self._runners: dict[str, Runner] = {}
        self._expires: dict[Runner, float] = {}
        self._lock = RLock()

    def find(self, token: str) -> Runner | None:
        return self._runners.get(token)

    def runner_for(self, token: str, visitor: str = "", is_work: bool = True) -> Runner:
        """The runner under this secret token, new if there is none. Its runs go to Recent only if it `is_work`."""
        with self._lock:
            if token not in self._runners:
                self._runners[token] = Runner(
                    self.allocation(visitor, token), recent.RecentWriter(visitor, lists=is_work)
                )
            self._renew(token)
            return self._runners[token]

    def allocation(self, visitor: str, token: str = "") -> Allocation:
        return Allocation(visitor, self._quotas, partial(self._release_oldest, visitor, token))

    @contextmanager
    def viewing(self, token: str, listener: Callable[[], object]) -> Iterator[Runner | None]:
        """Hear of each snapshot, if there is such a run. When the last viewer leaves, it pauses and is kept."""
        with self._lock:
            if runner := self.find(token):
                runner.welcome(listener)
        try:
            yield runner
        finally:
            if runner:
                self._renew(token)
                runner.listeners.discard(listener)
                if not runner.listeners:
                    runner.send(Keep())

    def release(self, token: str) -> None:
        """Close and forget a run, if there is one. Its work goes to Recent."""
        with self._lock:
            if runner := self._runners.pop(token, None):
                del self._expires[runner]
                runner.allocation.bytes = 0  # at once, for the run that replaces it
                runner.send(Close())

    def reclaim(self) -> None:
        """Release the runs that nobody has viewed for too long."""
        with self._lock:
            for token, runner in self._unwatched():
                if self._expires[runner] <= monotonic():
                    self.release(token)
        freed_memory.trim()  # the memory that closed runs, sweeps and exports have freed

    def close(self, seconds: float) -> None:
        """Release every run as the server stops, and wait this long for them to be saved."""
        with self._lock:
            runners = list(self._runners.values())
            for token in list(self._runners):
                self.release(token)
        wait_until_kept(runners, seconds)

    def _release_oldest(self, visitor: str, spared: str, of_anyone: bool) -> bool:
        """Free memory by closing a run that nobody views. It goes to Recent, and is reopened when its page is."""
        with self._lock:
            for token, runner in self._unwatched():
                is_away = monotonic() >= self._expires[runner] - self._idle_seconds + _AWAY_SECONDS
                may_go = runner.allocation.visitor == visitor or (of_anyone and is_away)
                if may_go and runner.allocation.bytes and token != spared:
                    self.release(token)
                    return True
        return False

    def _unwatched(self) -> list[tuple[str, Runner]]:
        unwatched = [(token, runner) for token, runner in self._runners.items() if not runner.listeners]
        return sorted(unwatched, key=lambda pair: self._expires[pair[1]])

    def _renew(self, token: str) -> None:
        with self._lock:
            if runner := self.find(token):
                self._expires[runner] = monotonic() + self._idle_seconds


def wait_until_kept(runners: Iterable[Runner], seconds: float) -> None:
    """Wait for runners that were told to save their runs, but no longer than this: one may be stuck in a step."""
    deadline = monotonic() + seconds
    for runner in runners:
        runner.join(max(deadline - monotonic(), 0))
    recent.finish_writing(max(deadline - monotonic(), 0))


REGISTRY = Registry()
