"""A runner's thread: how it takes messages, and how it still responds while its work is long or stuck.

Work that outlasts its turn calls back here at its pause points (see `rlcore.core.pausing`). The thread then handles
messages as it does between steps, and Pause leaves it waiting there. Where there is no pause point, the watchdog
updates the page.
"""

import logging
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import partial
from threading import Condition, Thread, current_thread
from time import perf_counter

from rlcore.core.model import TrainingError, explain
from rlcore.core.pausing import Cancelled, Stall, at_pause_points
from rlcore.live.inbox import GRACE_SECONDS, Inbox, Message
from rlcore.live.resources.compiling import COMPILER
from rlcore.live.resources.quotas import UNASKED_SECONDS, Allocation
from rlcore.live.resources.scheduler import Ticket
from rlcore.live.resources.watchdog import WATCHDOG, given_up
from rlcore.live.session import Session
from rlcore.training.lockstep import LONG_STEP_SECONDS
from rlcore.training.scene import Part

FAULTS = (Exception, SystemExit)  # a user's environment may call exit(), which would end this thread with no message
_STALL_NEWS_SECONDS = 0.5  # for which a worker's report of a stall is shown
_ABANDONED_STEP = "The run was stopped in the middle of a step, and cannot go on. Reset it."

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Snapshot:
    """A part that has not changed is the same object as before, so a viewer need not fetch it again."""

    status: Part = field(default_factory=lambda: {"state": "preparing"})
    scene: Part | None = None
    views: Part | None = None
    curves: list[Part] | None = None
    previous_curves: list[Part] | None = None
    baselines: list[Part] | None = None
    clips: list[Part | None] | None = None
    map: Part | None = None
    parts: Part | None = None
    updates: list[Part | None] | None = None
    cell: Part | None = None
    findings: list[Part] | None = None
    game: Part | None = None
    address: Part | None = None


class RunThread(ABC):
    """The thread exists only while there is something to do, or a step to finish."""

    def __init__(self, allocation: Allocation) -> None:
        self.allocation, self._ticket = allocation, Ticket()
        self.snapshot = self._published = Snapshot()
        self.listeners: set[Callable[[], object]] = set()  # called, on any thread, after each snapshot
        self._interim: Part = {}  # the watchdog's corrections to the published status
        self._inbox = Inbox()
        self._wake = Condition()
        self._thread: Thread | None = None
        self._parked = False  # the thread waits at a pause point
        self._awaits_compiler = False  # or did so since its latest snapshot
        self._work_began = 0.0
        self._worker_stall: tuple[float, Stall | None] = (0.0, None)  # with the time of the report
        self._failure: str | None = None  # why training stopped

    @property
    @abstractmethod
    def session(self) -> Session | None: ...

    @property
    @abstractmethod
    def _playing(self) -> bool: ...

    @property
    @abstractmethod
    def _measuring(self) -> bool:
        """Whether a paused run is still measuring its figures."""

    @abstractmethod
    def _handle(self, message: Message) -> None: ...

    @abstractmethod
    def _has_a_place(self) -> bool: ...

    @abstractmethod
    def _train(self) -> None: ...

    @abstractmethod
    def _measure(self) -> None: ...

    @abstractmethod
    def _publish(self) -> None: ...

    @abstractmethod
    def _rest(self) -> None:
        """Release what only a playing run needs."""

    @abstractmethod
    def _show_step(self) -> None:
        """Go on with the step under way until it ends, and let the page see it meanwhile."""

    @abstractmethod
    def _fail(self, reason: str) -> None: ...

    @abstractmethod
    def _recover(self, reason: str) -> None:
        """Go on in a new thread, after the one before was abandoned because it was stuck."""

    @abstractmethod
    def _ends_the_run(self, message: Message) -> bool:
        """Whether it replaces or closes the run, or the one that is being built."""

    @property
    def _mid_step(self) -> bool:
        return bool((session := self.session) and session.run.mid_step)

    def send(self, message: Message) -> None:
        with self._wake:
            self._inbox.put(message)
            self._parked = False
            self._wake.notify_all()
            self._ticket.called.set()
            if self._thread is None:
                self._start_thread()

    def welcome(self, listener: Callable[[], object]) -> None:
        """Add a viewer. Work that stopped when the last one left goes on, but training stays paused."""
        with self._wake:
            self.listeners.add(listener)
            if self._inbox.left:
                self._inbox.left = False
                self.send(self._publish)

    def join(self, timeout: float | None = None) -> bool:
        """Wait until it has nothing to do. Returns whether that happened in time."""
        with self._wake:
            return self._wake.wait_for(lambda: self._thread is None or self._parked, timeout)

    def _start_thread(self) -> None:
        self._thread = thread = Thread(target=self._work, name="rlcore-runner", daemon=True)
        thread.start()
        WATCHDOG.watch(thread, partial(self._check, thread))

    def _work(self) -> None:
        while self._thread is current_thread():
            with suppress(Cancelled), self._reporting_faults(), at_pause_points(self._at_pause_point):
                if self._mid_step and not self._failure and not self._inbox:
                    raise TrainingError(_ABANDONED_STEP)
                self._work_began = perf_counter()
                if self._attend(self._end_thread) and self._has_a_place():
                    self._train()

    def _attend(self, when_idle: Callable[[], None]) -> bool:
        """Do the next thing, unless that is training. Gives whether it is."""
        self._ticket.end_turn()
        self._ticket.renew()
        if not self._playing:
            self._rest()
        busy = self._playing or self._measuring
        with self._wake:
            if (message := self._inbox.take(self._mid_step and not self._failure)) is None and not busy:
                when_idle()
                return False
        if message is not None:
            self._handle(message)
        elif not self._playing:
            self._measure()
        return message is None and self._playing

    def _end_thread(self) -> None:
        self._thread = None
        self._wake.notify_all()

    def _park(self) -> None:
        """Until the next message."""
        self._parked = True
        self._wake.notify_all()
        self._wake.wait_for(lambda: not self._parked)
        self._ticket.renew()

    def _idle(self, seconds: float) -> None:
        with self._wake:
            self._wake.wait_for(lambda: self._inbox, seconds)

    @contextmanager
    def _reporting_faults(self) -> Iterator[None]:
        """Whatever went wrong, the page must say so."""
        try:
            yield
        except FAULTS as error:
            if not isinstance(error, ValueError):
                _log.exception("Training failed")
            self._fail(explain(error))
            status = {"state": "error", "error": self._failure, "can_reset": True, "waiting": None, "busy": False}
            self._announce(replace(self._published, status=self._published.status | status), answers=True)

    def _at_pause_point(self, stall: Stall | None) -> None:
        if not self._ticket.overdue:
            return
        is_long = perf_counter() - self._work_began >= LONG_STEP_SECONDS
        if self._mid_step and is_long and (self._inbox.overdue or not self._inbox):
            self._require_progress(stall)
            with at_pause_points(self._give_way):
                self._attend_within_step()
        self._give_way(stall, hurry=lambda: self._mid_step and self._inbox)

    def _attend_within_step(self) -> None:
        """Until the step may go on."""
        assert self.session
        run = self.session.run
        with suppress(Cancelled), self._reporting_faults():
            self._show_step()
        while self.session and self.session.run is run:
            self._require_own_thread()
            with suppress(Cancelled), self._reporting_faults():
                is_young = perf_counter() - self._work_began < UNASKED_SECONDS
                if self._attend(self._park) and (is_young or self._has_a_place()):
                    return
        self._inbox.refuse_questions("The run has been replaced meanwhile.", deferred_only=True)
        raise Cancelled

    def _give_way(self, stall: Stall | None, hurry: Callable[[], object] = bool) -> None:
        """Work that has outlasted its turn queues for another, unless `hurry` says that a message waits for its end."""
        if self._ticket.overdue:
            self._require_progress(stall)
            self._ticket.next_turn(give_up=hurry)

    def _require_own_thread(self) -> None:
        if self._thread is not current_thread():
            raise Cancelled

    def _require_progress(self, stall: Stall | None) -> None:
        self._require_own_thread()
        if stall:
            self._worker_stall = perf_counter(), stall
            if stall.seconds >= self.allocation.quotas.limits.stall:
                raise TrainingError(given_up(stall))

    @contextmanager
    def _cancelled_by(
        self, cancels: Callable[[Message], object], meanwhile: Callable[[], object] = bool
    ) -> Iterator[None]:
        """Cancel the work inside when such a message arrives. That work must leave the run as it was."""

        def at_pause_point(stall: Stall | None) -> None:
            if self._ticket.overdue:
                meanwhile()
                if self._inbox.overdue and self._inbox.holds(cancels):
                    raise Cancelled
                self._give_way(stall, hurry=lambda: self._inbox.holds(cancels))

        with at_pause_points(at_pause_point):
            yield

    def _check(self, thread: Thread, stall: Stall | None) -> bool:
        """Called on the watchdog's thread.

        A thread that is stuck in a user's code is abandoned, and a new one started.
        """
        with self._wake:
            if self._thread is not thread:
                return True
            if stall:
                self._inbox.refuse_questions(f"The run is waiting for {stall.call}. Try again once that has returned.")
            if stall and (
                stall.seconds >= self.allocation.quotas.limits.stall or self._inbox.holds(self._ends_the_run)
            ):
                self._ticket.end_turn()
                self._ticket = Ticket()
                self._inbox.put_first(partial(self._recover, given_up(stall)))
                self._start_thread()
                return True
            if COMPILER.is_busy and not stall and not self._parked and self._ticket.overrun >= GRACE_SECONDS:
                self._ticket.end_turn()  # or a few runs that wait for the compiler would hold up all the others
                self._awaits_compiler = True
            stall = stall or self._stall_in_worker
            interim = self._inbox.interim_status(self._published.status, stall, self._awaits_compiler)
            if interim != self._interim:
                self._interim = interim
                self._announce(self._published)
            return False

    @property
    def _stall_in_worker(self) -> Stall | None:
        heard_at, stall = self._worker_stall
        return stall if self._playing and perf_counter() - heard_at < _STALL_NEWS_SECONDS else None

    def _announce(self, snapshot: Snapshot, answers: bool = False) -> None:
        """Send a snapshot to the viewers. It `answers` if it shows the effect of every command so far."""
        with self._wake:
            if answers and not self._inbox:
                self._inbox.answered()
                self._awaits_compiler = False
                self._interim = self._inbox.interim_status(snapshot.status, self._stall_in_worker)
            self._published = snapshot
            self.snapshot = replace(snapshot, status=snapshot.status | self._interim) if self._interim else snapshot
        for listener in list(self.listeners):
            listener()
