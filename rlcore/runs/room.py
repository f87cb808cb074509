"""What the runs on one server share: places in which to train, and memory. Only a classroom limits them."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from math import inf
from threading import RLock
from time import monotonic
from typing import TypeVar
from weakref import WeakSet

import psutil

from rlcore.runs.lockstep import Lockstep
from rlcore.runs.memory import bytes_to_build, bytes_to_keep
from rlcore.spec.deep_settings import Networked
from rlcore.spec.experiment import Experiment

Run = TypeVar("Run", bound=Lockstep)


@dataclass(frozen=True)
class Limits:
    tables: float = inf  # runs that train at once
    networks: float = inf
    runs_per_visitor: float = inf
    stint: float = inf  # seconds, after which a run gives its place to one that is waiting
    memory: float = inf  # bytes
    memory_per_visitor: float = inf


CLASSROOM = Limits(
    tables=40, networks=4, runs_per_visitor=2, stint=5, memory=psutil.virtual_memory().total / 2, memory_per_visitor=2e9
)


class Crowded(ValueError):
    """There is too little memory now, but there may be enough later."""


class Room:
    def __init__(self, limits: Limits | None = None) -> None:
        self.limits = limits or Limits()
        self.training = 0  # runs that have a place
        self._lock = RLock()
        self._line: dict[Seat, int] = {}  # all who want to train, in order, with their number among those who wait
        self._seats: WeakSet[Seat] = WeakSet()

    def number(self, seat: "Seat") -> int:
        """Join the line, or stay in it. 0 may train, 1 is the next to get a place, and so on."""
        with self._lock:
            if seat not in self._line or (not self._line[seat] and monotonic() - seat.since >= self.limits.stint):
                self._line.pop(seat, None)
                self._line[seat] = 1
                self._give_places()
            return self._line[seat]

    def places_of(self, visitor: str) -> int:
        with self._lock:
            return sum(seat.visitor == visitor and not number for seat, number in self._line.items())

    def leave_line(self, seat: "Seat") -> None:
        with self._lock:
            if self._line.pop(seat, None) is not None:
                self._give_places()

    def set_aside(self, seat: "Seat", size: int) -> None:
        """Make this the memory of a seat, if need be at the cost of its visitor's other runs that nobody watches."""
        limits = self.limits
        if size > limits.memory_per_visitor:
            raise ValueError(
                f"This run would need about {size / 1e9:,.1f} GB of memory, and a visitor may use "
                f"{limits.memory_per_visitor / 1e9:g} GB. Use fewer seeds or workers, or a smaller replay or network."
            )
        while problem := self._try_to_set_aside(seat, size):
            if not seat.make_room():
                raise Crowded(problem)

    def _try_to_set_aside(self, seat: "Seat", size: int) -> str | None:
        with self._lock:
            others = [other for other in self._seats if other is not seat]
            own = sum(other.bytes for other in others if other.visitor == seat.visitor)
            if own + size > self.limits.memory_per_visitor:
                return "Your runs in other tabs leave too little memory for this one. Close one, and try again."
            if sum(other.bytes for other in others) + size > self.limits.memory:
                return "The server has too little memory left for this run. Make it smaller, or try again later."
            seat.bytes = size
            self._seats.add(seat)
            return None

    def _give_places(self) -> None:
        """In the order of the line, to each run for which its kind and its visitor still have one."""
        limits, by_kind, by_visitor, waiting = self.limits, Counter[bool](), Counter[str](), Counter[bool]()
        for seat, number in self._line.items():
            places = limits.networks if seat.networked else limits.tables
            if by_kind[seat.networked] < places and by_visitor[seat.visitor] < limits.runs_per_visitor:
                by_kind[seat.networked] += 1
                by_visitor[seat.visitor] += 1
                self._line[seat], seat.since = 0, monotonic() if number else seat.since
            else:
                waiting[seat.networked] += 1
                self._line[seat] = waiting[seat.networked]
        self.training = by_kind.total()


ROOM = Room()


class Seat:
    """The share of the room that one page's runs have, one after another."""

    def __init__(self, visitor: str = "", room: Room = ROOM, make_room: Callable[[], bool] = bool) -> None:
        self.visitor, self.room = visitor, room
        self.make_room = make_room  # lets go of another of the visitor's runs, and tells whether there was one
        self.networked, self.bytes = False, 0
        self.since = 0.0  # when it got its place

    def waiting(self) -> str | None:
        """Ask for a place. Until there is one, this says so."""
        if not (number := self.room.number(self)):
            return None
        if (own := self.room.places_of(self.visitor)) >= self.room.limits.runs_per_visitor:
            return f"Waiting for a turn: {own} of your runs are training in other tabs."
        ahead = {1: "yours is next", 2: "1 run is ahead of yours"}.get(number, f"{number - 1} runs are ahead of yours")
        return f"Waiting for a turn: {ahead}."

    def rest(self) -> None:
        self.room.leave_line(self)

    def build(self, experiment: Experiment, make: Callable[[], Run]) -> Run:
        """Make the experiment's run, in place of the one before. A refusal leaves the seat as it was."""
        before, run = self.bytes, None
        try:
            self.room.set_aside(self, max(before, bytes_to_build(experiment)))  # the one before is still there
            run = make()
            self.keep(run, run.current)
        except Exception:
            self.bytes = before
            if run:
                run.close()
            raise
        self.networked = any(isinstance(arm.settings, Networked) for arm in experiment.arms)
        return run

    def keep(self, run: Lockstep, experiment: Experiment) -> None:
        """Set aside all that a run may come to, by the end of this experiment's budget."""
        self.room.set_aside(self, bytes_to_keep(experiment, run))
