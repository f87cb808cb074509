"""What the runs on one server share: training slots and memory. Only a classroom limits them."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from math import inf
from threading import RLock
from time import monotonic, sleep
from typing import Literal, TypeVar
from weakref import WeakSet

import psutil

from rlcore.core.experiment import Experiment
from rlcore.core.pausing import pause_point
from rlcore.deep.spec import Networked
from rlcore.training.lockstep import Lockstep
from rlcore.training.memory import Estimate, estimate, require_free

Run = TypeVar("Run", bound=Lockstep)
Kind = Literal["tables", "networks", "workers"]

_WORKERS_TIME_SLICES = 6  # time slices that a run with workers gets, since they are slow to start
UNASKED_SECONDS = 2.0  # that one step may last before its run must renew its slot
_OVERDUE_SECONDS = 3.0  # past its time slice, after which a run that has not renewed its slot loses it
_MEMORY_SECONDS = 0.1  # how often a run that finds no memory asks again
_SERVER_IS_FULL = "The server has too little memory left for this run. Make it smaller, or try again later."


@dataclass(frozen=True)
class Limits:
    tables: float = inf  # runs that train at once
    networks: float = inf
    workers: float = inf  # runs with worker processes
    runs_per_visitor: float = inf
    time_slice: float = inf  # seconds, after which a run gives its slot to one that is waiting
    stall: float = inf  # seconds that one call of a user's environment or algorithm may take
    memory: float = inf  # bytes
    memory_wait: float = 0  # seconds. A page's last run is still watched while its next one is built
    memory_per_visitor: float = inf


CLASSROOM = Limits(
    tables=40,
    networks=40,
    workers=2,
    runs_per_visitor=2,
    time_slice=5,
    stall=10,
    memory=psutil.virtual_memory().total / 2,
    memory_wait=5,
    memory_per_visitor=2e9,
)


class Crowded(ValueError):
    """There is too little memory now, but there may be enough later."""


class Quotas:
    def __init__(self, limits: Limits | None = None) -> None:
        self.limits = limits or Limits()
        self.training = 0  # runs that have a slot
        self._lock = RLock()
        self._queue: dict[Allocation, int] = {}  # all who want to train, in order, each with its `number`
        self._allocations: WeakSet[Allocation] = WeakSet()

    def number(self, allocation: "Allocation") -> int:
        """Join the queue, or stay in it. 0 may train, 1 is the next to get a slot, and so on."""
        with self._lock:
            if allocation not in self._queue or self._slice_is_over(allocation):
                self._queue.pop(allocation, None)
                self._queue[allocation] = 1
            if self._queue[allocation] or (allocation.worker_bytes and not allocation.has_workers):
                self._give_slots()
            return self._queue[allocation]

    def slots_of(self, visitor: str) -> int:
        with self._lock:
            return sum(allocation.visitor == visitor and not number for allocation, number in self._queue.items())

    def leave_queue(self, allocation: "Allocation") -> None:
        with self._lock:
            if self._queue.pop(allocation, None) is not None:
                self._give_slots()

    def reserve(self, allocation: "Allocation", size: int, worker_bytes: int = 0) -> None:
        """Reserve this much memory for an allocation, closing runs that nobody views if that is needed."""
        deadline = monotonic() + self.limits.memory_wait
        while problem := self._try_to_reserve(allocation, size, worker_bytes):
            if allocation.free_memory(problem == _SERVER_IS_FULL):
                continue
            if monotonic() >= deadline:
                raise Crowded(problem)
            sleep(_MEMORY_SECONDS)
            pause_point()

    def _try_to_reserve(self, allocation: "Allocation", size: int, worker_bytes: int) -> str | None:
        """Workers count only while they exist. But any one run must always be able to start its own."""
        with self._lock:
            others = [other for other in self._allocations if other is not allocation and other.bytes]
            own = sum(other.bytes for other in others if other.visitor == allocation.visitor)
            if own + size + worker_bytes > self.limits.memory_per_visitor:
                return "Your runs in other tabs leave too little memory for this one. Close one, and try again."
            started = sum(other.worker_bytes for other in others if other.has_workers)
            for_workers = max(started, worker_bytes, *(other.worker_bytes for other in others))
            if sum(other.bytes for other in others) + size + for_workers > self.limits.memory:
                return _SERVER_IS_FULL
            allocation.bytes, allocation.worker_bytes = size, worker_bytes
            self._allocations.add(allocation)
            return None

    def _slice_is_over(self, allocation: "Allocation", longer: float = 0) -> bool:
        time_slice = self.limits.time_slice * (_WORKERS_TIME_SLICES if allocation.kind == "workers" else 1)
        return not self._queue[allocation] and monotonic() - allocation.since >= time_slice + longer

    def _may_start_workers(self, allocation: "Allocation") -> bool:
        if allocation.worker_bytes and not allocation.has_workers:
            used = sum(each.bytes + each.has_workers * each.worker_bytes for each in self._allocations if each.bytes)
            allocation.has_workers = used + allocation.worker_bytes <= self.limits.memory
        return allocation.has_workers or not allocation.worker_bytes

    def _give_slots(self) -> None:
        """In the order of the queue, to each run whose kind and whose visitor still have a slot free."""
        limits, by_kind, by_visitor, waiting = self.limits, Counter[Kind](), Counter[str](), Counter[Kind]()
        for allocation, number in list(self._queue.items()):
            has_slot = by_kind[allocation.kind] < getattr(limits, allocation.kind)
            if self._slice_is_over(allocation, _OVERDUE_SECONDS):
                del self._queue[allocation]
            elif (
                has_slot
                and by_visitor[allocation.visitor] < limits.runs_per_visitor
                and self._may_start_workers(allocation)
            ):
                by_kind[allocation.kind] += 1
                by_visitor[allocation.visitor] += 1
                self._queue[allocation], allocation.since = 0, monotonic() if number else allocation.since
            else:
                waiting[allocation.kind] += 1
                self._queue[allocation] = waiting[allocation.kind]
        self.training = by_kind.total()


QUOTAS = Quotas()


class Allocation:
    """The training slot and the memory of one page's runs, one after another."""

    def __init__(
        self, visitor: str = "", quotas: Quotas = QUOTAS, free_memory: Callable[[bool], bool] = lambda _: False
    ) -> None:
        self.visitor, self.quotas = visitor, quotas
        # It closes another run (this visitor's, or with True anyone's), and returns whether there was one.
        self.free_memory = free_memory
        self.kind: Kind = "tables"
        self.bytes = self.worker_bytes = 0
        self.has_workers = False  # from when it gets a slot, until its workers have ended
        self.since = 0.0  # when it got its slot

    def waiting(self) -> str | None:
        """Ask for a slot. Returns a message for the page until there is one."""
        if not (number := self.quotas.number(self)):
            return None
        if (own := self.quotas.slots_of(self.visitor)) >= self.quotas.limits.runs_per_visitor:
            return f"Waiting for a turn: {own} of your runs are training in other tabs."
        ahead = {1: "yours is next", 2: "1 run is ahead of yours"}.get(number, f"{number - 1} runs are ahead of yours")
        return f"Waiting for a turn: {ahead}."

    def rest(self) -> None:
        self.quotas.leave_queue(self)

    def build(self, experiment: Experiment, make: Callable[[], Run], watched: bool = True) -> Run:
        """Build the experiment's run, in place of the one before. A refusal leaves the allocation as it was."""
        before = reserved = self.bytes, self.worker_bytes
        run = None
        try:
            require_free(needed := self._allowed(estimate(experiment, watched=watched)))
            # The one before is still there.
            self.quotas.reserve(self, max(self.bytes, needed.own), max(self.worker_bytes, needed.workers))
            reserved = self.bytes, self.worker_bytes
            run = make()
            self.keep(run.experiment, watched)  # one from a file may have been extended
        except BaseException:
            if (self.bytes, self.worker_bytes) == reserved:  # a thread that was stuck may get here much later
                self.bytes, self.worker_bytes = before
            if run:
                run.close()
            raise
        has_networks = any(isinstance(arm.settings, Networked) for arm in experiment.arms)
        self.kind = "workers" if self.worker_bytes else "networks" if has_networks else "tables"
        self.has_workers = False
        return run

    def keep(self, experiment: Experiment, watched: bool = True) -> None:
        """Reserve the most memory that its run can need by the end of this experiment's budget."""
        needed = self._allowed(estimate(experiment, watched=watched))
        self.quotas.reserve(self, needed.own, needed.workers)

    def _allowed(self, needed: Estimate) -> Estimate:
        if needed.total > (limit := self.quotas.limits.memory_per_visitor):
            raise ValueError(
                f"This run would need about {needed.total / 1e9:,.1f} GB of memory, and a visitor may use "
                f"{limit / 1e9:g} GB. {needed.advice}"
            )
        return needed
