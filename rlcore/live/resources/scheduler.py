"""Round-robin scheduling of runs. If all their threads computed at once, the server could not respond.

Work in Python gets one turn at a time, since it holds the GIL. Compiled work has a queue of its own, for every core.
"""

from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from threading import Event, Lock
from time import perf_counter, thread_time

from rlcore.core.cores import core_count

CHUNK_SECONDS = 0.004
_COMPILED_CHUNK_SECONDS = 0.04  # longer, since each also costs some work in Python for every seed
_CHUNKS_IN_A_ROUND = 10  # their time is shared among all who are queueing, so that a long queue still moves
_LONGEST_TURN = 0.03  # after this the next begins anyway: a large update or a stuck environment cannot be interrupted
_MOST_AT_ONCE = 8  # turns that have overrun, or the server would have no time to answer
_FORFEIT_SECONDS = 1.0  # after which such a turn no longer counts among them, since it may never end
_FAR_LONGER = 3  # times
_MOST_DEBT = 0.1  # seconds, or one very long update would keep a run out for minutes


class Ticket:
    """One run's turn, and its balance of processor time."""

    def __init__(self) -> None:
        self.called = Event()  # wakes a queued run, so that it checks `give_up`
        self.chunk = CHUNK_SECONDS
        self.credit = 0.0  # processor time
        self.ends = 0.0  # when the next in the queue stops waiting for its turn
        self.scheduler = SCHEDULER  # of the turn under way
        self.is_queueing = False
        self._paid_until: float | None = None  # set while its time is being counted

    @property
    def overdue(self) -> bool:
        return perf_counter() >= self.ends

    @property
    def overrun(self) -> float:
        """The seconds for which it has gone on working since its turn should have ended."""
        return 0.0 if self.is_queueing else perf_counter() - self.ends

    def end_turn(self) -> None:
        self.scheduler.end_turn(self)

    def next_turn(self, give_up: Callable[[], object] = bool) -> None:
        """In the middle of long work: let the others have their turns, and skip those that it has overspent."""
        spending = self.pay()
        self.end_turn()
        while self.scheduler.queue_up(self, give_up) and spending and not self.earn():
            self.end_turn()

    def renew(self) -> None:
        """Work that did not queue, such as answering a control, may go on for as long as a turn."""
        self.ends = perf_counter() + _LONGEST_TURN + 2 * (self.scheduler.chunk - CHUNK_SECONDS)

    def expire(self) -> None:
        """Work that did not queue does so at its next pause point."""
        self.ends = perf_counter()

    def spend(self, work: Callable[[float], object]) -> None:
        """Each turn earns a chunk of processor time. A run that uses more skips later turns."""
        if self.earn():
            self._paid_until = thread_time()
            try:
                work(max(self.credit, self.chunk))
            finally:
                self.pay()
                self._paid_until = None

    def earn(self) -> bool:
        """Add one turn's credit. Returns whether the balance is then positive."""
        self.credit = min(self.credit + self.chunk, 2 * self.scheduler.chunk)
        return self.credit > 0

    def pay(self) -> bool:
        """Subtract the time used so far. Returns whether its time is being counted."""
        if self._paid_until is None:
            return False
        since, self._paid_until = self._paid_until, thread_time()
        self.credit = max(self.credit - (self._paid_until - since), -_MOST_DEBT)
        return True

    @property
    def sitting_out(self) -> bool:
        """Whether it will skip enough turns for a person to notice."""
        return self.credit < -_MOST_DEBT / 2


class Scheduler:
    """First come, first served. A plain lock would let a busy thread take it again at once."""

    def __init__(self, chunk: float = CHUNK_SECONDS, at_once: int = 1, beside: "Scheduler | None" = None) -> None:
        """While the queue of the scheduler `beside` it is far longer than its own, it leaves that one a core."""
        self.chunk, self._at_once, self._beside = chunk, at_once, beside
        self._lock = Lock()
        self._queue: deque[Ticket] = deque()
        self._turns: set[Ticket] = set()  # that are under way

    @property
    def queueing(self) -> int:
        return len(self._queue)

    @contextmanager
    def turn(self, ticket: Ticket, give_up: Callable[[], object] = bool) -> Iterator[bool]:
        """Yields whether the turn came before `give_up` said to stop waiting."""
        ticket.end_turn()
        before, ticket.scheduler = ticket.scheduler, self
        try:
            yield self.queue_up(ticket, give_up)
        finally:
            self.end_turn(ticket)
            ticket.scheduler = before

    def end_turn(self, ticket: Ticket) -> None:
        with self._lock:
            if ticket in self._turns:
                self._turns.remove(ticket)
                self._call_next()

    def queue_up(self, ticket: Ticket, give_up: Callable[[], object]) -> bool:
        """Wait for a turn. Returns whether it came."""
        with self._lock:
            self._queue.append(ticket)
            ticket.is_queueing = True
        while True:
            ticket.called.clear()
            with self._lock:
                is_next, wait = self._queue[0] is ticket, self._next_start() - perf_counter()
                if is_next and wait <= 0:
                    self._begin(ticket)
                    return True
                if give_up():
                    self._leave_queue(ticket)
                    return False
            ticket.called.wait(wait if is_next else None)

    def _next_start(self) -> float:
        ends = sorted((ticket.ends for ticket in self._turns), reverse=True)
        crowding = ends[_MOST_AT_ONCE - 1] + _FORFEIT_SECONDS if len(ends) >= _MOST_AT_ONCE else 0
        gives_way = self._beside is not None and self._beside.queueing > _FAR_LONGER * (self.queueing + len(ends))
        at_once = max(self._at_once - gives_way, 1)
        return max([crowding, *ends[at_once - 1 : at_once]])

    def _begin(self, ticket: Ticket) -> None:
        ticket.chunk = self.chunk * min(_CHUNKS_IN_A_ROUND * self._at_once / len(self._queue), 1)
        self._leave_queue(ticket)
        self._turns.add(ticket)
        if not self._queue and len(self._turns) <= self._at_once:
            ticket.credit = 0.0  # with nobody waiting, it need not skip turns

    def _leave_queue(self, ticket: Ticket) -> None:
        self._queue.remove(ticket)
        ticket.renew()
        ticket.is_queueing = False
        self._call_next()

    def _call_next(self) -> None:
        if self._queue:
            self._queue[0].called.set()


SCHEDULER = Scheduler()
# Compiled work needs the GIL now and then, so even with many cores only a few runs do it at once.
COMPILED_SCHEDULER = Scheduler(_COMPILED_CHUNK_SECONDS, min(core_count(), _MOST_AT_ONCE), beside=SCHEDULER)
