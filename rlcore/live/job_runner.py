"""Jobs behind a page, those of a sweep or of a tuning: on one thread, taking turns with everyone else's runs."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from threading import Event, Lock, Thread, Timer, current_thread
from time import monotonic, perf_counter

from rlcore.core.experiment import Experiment
from rlcore.core.pausing import Cancelled, Stall, at_pause_points
from rlcore.envs.user.mistakes import Mistake
from rlcore.envs.user.scripts import Script
from rlcore.live.resources.quotas import UNASKED_SECONDS, Allocation, Crowded
from rlcore.live.resources.scheduler import CHUNK_SECONDS, SCHEDULER, Ticket
from rlcore.live.resources.watchdog import WATCHDOG, given_up
from rlcore.plugins.reloading import training_scripts
from rlcore.storage.run_state import stop_workers
from rlcore.sweeps.jobs import Host, Outcome, Stopped
from rlcore.training.lockstep import Lockstep

REMEMBERED = 6  # sweeps or tunings, so that a mistaken edit in the form loses nothing
UNVIEWED_SECONDS = 15.0  # for which it goes on once its page has closed, which is enough for a reload
_LINE_SECONDS, _MEMORY_SECONDS = 0.1, 1.0  # how often a waiting runner asks for a slot, and for memory


class JobRunner(ABC):
    def __init__(self, take_allocation: Callable[[], Allocation]) -> None:
        self._take_allocation = take_allocation
        self.lock = Lock()  # hold it to read the results
        self.viewers = 0
        self.left_at = float("-inf")  # when a viewer last left, on the monotonic clock
        self._turns: Turns | None = None
        self._last_wait: Timer | None = None

    @property
    def running(self) -> bool:
        return bool(self._turns and not self._turns.stopped.is_set())

    @property
    def waiting(self) -> str | None:
        """Why it runs but does not train."""
        return self._turns.waiting if self._turns and self.running else None

    @property
    def was_just_left(self) -> bool:
        """As it is while its page reloads."""
        return not self.viewers and monotonic() - self.left_at < UNVIEWED_SECONDS

    @property
    @abstractmethod
    def scripts(self) -> list[Script]:
        """The user's files, as they were loaded when its present results were begun."""

    def start(self) -> None:
        """Carry on from the jobs that are done."""
        with self.lock:
            if not self.running:
                self._turns = Turns(self._take_allocation(), self.scripts)
                Thread(target=self._work(self._turns), name="rlcore-sweep", daemon=True).start()

    def stop(self) -> None:
        if self._turns:
            self._turns.stopped.set()

    @contextmanager
    def viewed(self) -> Iterator[None]:
        """It stops `UNVIEWED_SECONDS` after its last viewer has left."""
        self.viewers += 1
        if self._last_wait:
            self._last_wait.cancel()
        try:
            yield
        finally:
            self.viewers, self.left_at = self.viewers - 1, monotonic()
            if self.running and not self.viewers:
                self._last_wait = Timer(UNVIEWED_SECONDS, self.stop)
                self._last_wait.daemon = True
                self._last_wait.start()

    @abstractmethod
    def _work(self, turns: "Turns") -> Callable[[], None]:
        """What its thread is to do with the results as they are now."""


class Turns:
    """The training slot, the memory and the turns of a runner's thread, from one start until it stops."""

    def __init__(self, allocation: Allocation, scripts: list[Script]) -> None:
        self._allocation, self._scripts, self._ticket = allocation, scripts, Ticket()
        self.visitor, self.stopped = allocation.visitor, Event()
        self.waiting: str | None = None
        self.share_of_job = 0.0
        self._run: Lockstep | None = None
        self._turn_began = self._waited = 0.0

    @property
    def host(self) -> Host:
        """Its clock stands still while it waits for a slot or for memory."""
        return Host(self.turn, CHUNK_SECONDS, self.build, lambda: perf_counter() - self._waited)

    @contextmanager
    def taken(self, on_stall: Callable[[Outcome], None]) -> Iterator[None]:
        """A job that is stuck in a user's code fails, and stops the runner."""
        WATCHDOG.watch(current_thread(), partial(self._check, on_stall))
        try:
            with suppress(Stopped, Cancelled), at_pause_points(self._at_pause_point):
                yield
        finally:
            self._ticket.end_turn()
            self._leave()

    def build(self, experiment: Experiment) -> Lockstep:
        """It stops once a file has been reloaded, or scores of the old code and the new would be mixed."""
        self._run = None
        while not self.stopped.is_set() and set(training_scripts(experiment)) <= set(self._scripts):
            try:
                self._run = self._allocation.build(experiment, partial(Lockstep, experiment), watched=False)
                return self._run
            except Crowded:
                self._allocation.rest()  # or it would hold its last job's slot while it waits
                self._allocation.bytes = 0
                self.waiting = "Waiting for memory, which other runs hold."
                self._wait(_MEMORY_SECONDS)
        raise Stopped

    @contextmanager
    def turn(self, share: float) -> Iterator[None]:
        self._wait_for_a_place()
        self.share_of_job = share
        with SCHEDULER.turn(self._ticket):
            self._turn_began = perf_counter()
            yield

    def _wait_for_a_place(self) -> None:
        while not self.stopped.is_set() and (waiting := self._allocation.waiting()):
            self.waiting = waiting
            if self._run and not self._run.mid_step:
                stop_workers(self._run)
                self._allocation.has_workers = False
            self._wait(_LINE_SECONDS)
        self.waiting = None
        if self.stopped.is_set():
            raise Stopped

    def _wait(self, seconds: float) -> None:
        began = perf_counter()
        self.stopped.wait(seconds)
        self._waited += perf_counter() - began

    def _at_pause_point(self, stall: Stall | None) -> None:
        if not self._ticket.overdue:
            return
        if self.stopped.is_set():
            raise Stopped
        if stall and stall.seconds >= self._allocation.quotas.limits.stall:
            raise Mistake(given_up(stall))
        if self._run and self._run.mid_step and perf_counter() - self._turn_began >= UNASKED_SECONDS:
            self._wait_for_a_place()
        self._ticket.next_turn()

    def _check(self, on_stall: Callable[[Outcome], None], stall: Stall | None) -> bool:
        if stall and not self.stopped.is_set():
            self.waiting = f"Waiting for {stall.call}…"
            if stall.seconds >= self._allocation.quotas.limits.stall:
                on_stall(Outcome((), given_up(stall)))
                self.stopped.set()
        if stall and self.stopped.is_set():
            self._leave()
        return self.stopped.is_set()

    def _leave(self) -> None:
        self._allocation.rest()
        self._allocation.bytes, self.waiting = 0, None
        self.stopped.set()
