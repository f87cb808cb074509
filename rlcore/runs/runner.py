"""The background thread of one experiment: it takes commands, trains in short chunks, and publishes snapshots."""

import logging
import weakref
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import closing
from dataclasses import dataclass, field, replace
from functools import partial
from threading import Condition, Thread
from time import perf_counter, thread_time
from typing import TypeVar

from rlcore.runs import heap
from rlcore.runs.bench import Bench
from rlcore.runs.commands import (
    Acknowledge,
    Branch,
    Close,
    Command,
    Configure,
    Keep,
    Paint,
    Press,
    Seek,
    SetReward,
    SetSpeed,
)
from rlcore.runs.desk import Desk, Refusal
from rlcore.runs.form_state import FormState
from rlcore.runs.pacing import Pacer
from rlcore.runs.reading import Part
from rlcore.runs.recent import Keeper
from rlcore.runs.room import Seat
from rlcore.runs.scheduler import CHUNK_SECONDS, SCHEDULER, Ticket
from rlcore.runs.sharing import to_link
from rlcore.spec.base import explain
from rlcore.spec.experiment import Experiment

FRAME_SECONDS = 1 / 36
CLIP_FRAME_SECONDS = 1 / 10  # the browser plays clips smoothly by itself
CROWDED_FRAME_SECONDS, FRAME_SECONDS_PER_RUN = 1 / 7, 0.005  # frames come less often, the more runs there are
_LINE_SECONDS = 0.1  # how often a waiting run asks for a place
_CROWD = 10  # runs, beside which a long update takes a second or more to pay back
_SITTING_OUT = "Waiting for a turn: this run's updates are long, so others catch up."
_WARMING_UP = "Starting the worker processes…"
READABLE_RATE = 8  # steps a second, up to which a playing run shows each update
_FAULTS = (Exception, SystemExit)  # a user's environment may call exit(), which would end this thread in silence
_INTERRUPTIONS = (Close(), Keep(), Press(kind="pause"), Press(kind="reset"))

Answer = TypeVar("Answer")
_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Snapshot:
    """A part that has not changed is the same object as before, so a viewer need not fetch it again."""

    status: Part = field(default_factory=lambda: {"state": "preparing"})
    scene: Part | None = None
    views: Part | None = None
    curves: list[Part] | None = None
    ghosts: list[Part] | None = None
    clips: list[Part | None] | None = None
    map: Part | None = None
    parts: Part | None = None
    updates: list[Part | None] | None = None
    cell: Part | None = None
    findings: list[Part] | None = None
    game: Part | None = None
    address: Part | None = None


class Runner:
    """Its thread exists only while there is something to do."""

    def __init__(self, seat: Seat | None = None, keeper: Keeper | None = None) -> None:
        self.seat, self._ticket = seat or Seat(), Ticket()
        self.snapshot = Snapshot()
        self.form = FormState()
        self.position: tuple[Experiment, int] | None = None  # with its clock. It determines the run, and outlasts it
        self.listeners: set[Callable[[], object]] = set()  # called, on the runner's thread, after each snapshot
        self._desk: Desk | None = None
        self._commands: deque[Command | Callable[[], None]] = deque()
        self._wake = Condition()
        self._thread: Thread | None = None
        self._pacer = Pacer()
        self._failure: str | None = None  # why training stopped
        self._refusal: str | None = None  # why the latest settings cannot run
        self._notice: Part | None = None  # why a command did nothing
        self._waiting: str | None = None  # why it plays but does not train
        self._addressed: Experiment | None = None  # what the snapshot's address was made from
        self._keeper = keeper or Keeper(self.seat.visitor, lists=False)
        self._replaced_work = False
        self._followed: tuple[object, ...] = ()  # what `form` was made from
        self._handled = 0
        self._next_frame = 0.0
        self._unpublished = False

    @property
    def bench(self) -> Bench | None:
        return self._desk.bench if self._desk else None

    @property
    def _playing(self) -> bool:
        return bool(self._desk and self._desk.playing)

    @property
    def _measuring(self) -> bool:
        return bool(self._desk and not self._failure and self._desk.viewpoint.headlines.measuring)

    def ask(self, question: Callable[[Bench], Answer]) -> Answer:
        """Call a function on the runner's thread, between two chunks, and wait for its result or its error."""
        answer: Future[Answer] = Future()

        def reply() -> None:
            try:
                if self.bench is None:
                    raise ValueError("There is no run yet. Choose settings that can run, and wait for them to load.")
                answer.set_result(question(self.bench))
            except _FAULTS as error:
                answer.set_exception(error if isinstance(error, Exception) else ValueError(explain(error)))

        self.send(reply)
        return answer.result()

    def send(self, command: Command | Callable[[], None]) -> None:
        with self._wake:
            if isinstance(command, Seek) and self._commands and isinstance(self._commands[-1], Seek):
                self._commands.pop()  # the hand has moved on
            self._commands.append(command)
            self._wake.notify()
            self._ticket.called.set()
            if self._thread is None:
                self._thread = Thread(target=self._work, name="rlcore-runner", daemon=True)
                self._thread.start()

    def join(self, timeout: float | None = None) -> bool:
        """Wait until it has nothing to do. Returns whether that happened in time."""
        with self._wake:
            return self._wake.wait_for(lambda: self._thread is None, timeout)

    def _work(self) -> None:
        while True:
            if not self._playing:
                self.seat.rest()
                self._waiting, self._ticket.credit = None, 0.0
            with self._wake:
                command = self._commands.popleft() if self._commands else None
                if command is None and not self._playing and not self._measuring:
                    self._thread = None
                    self._wake.notify_all()
                    return
            try:
                if callable(command):
                    command()
                elif command:
                    self._handled += 1
                    self._obey(command)
                    self._publish()
                elif not self._playing:
                    self._measure()
                elif self._has_a_place():
                    self._train()
            except _FAULTS as error:  # whatever went wrong, the page must say so
                if not isinstance(error, ValueError):
                    _log.exception("Training failed")
                self._pause()
                self._failure, self._keeper.failed = explain(error), True
                status = {"state": "error", "error": self._failure, "can_reset": True, "waiting": None, "busy": False}
                self._announce(replace(self.snapshot, status=self.snapshot.status | status))

    def _pause(self) -> None:
        if self._desk:
            self._desk.pause()

    def _has_a_place(self) -> bool:
        waiting = self.seat.waiting()
        crowded_out = self._ticket.sitting_out and self.seat.room.training > _CROWD
        if (reason := waiting or (_SITTING_OUT if crowded_out else None)) != self._waiting:
            self._waiting = reason
            self._publish()
        if waiting:
            self._idle(_LINE_SECONDS)
        return not waiting

    def _train(self) -> None:
        assert self._desk
        desk, run = self._desk, self._desk.bench.run
        due = float("inf") if desk.goal else self._pacer.steps_due(run)
        clock = run.clock
        if due and not all(learner.is_warm for learner in run.learners):
            self._announce(replace(self.snapshot, status=self._status() | {"waiting": _WARMING_UP}))
            for learner in run.learners:
                learner.warm_up()  # outside the turn, where it holds up nobody else
            self._publish()
        if due or self._frame_is_due:
            # A control does not queue: it is answered, and the run then joins the back of the queue again.
            with SCHEDULER.turn(self._ticket, give_up=lambda: self._commands) as granted:
                if granted and due:
                    self._ticket.spend(partial(self._advance, desk, due))
                if granted and self._frame_is_due:
                    self._publish()
        heap.trim()
        if run.clock - clock >= due:
            self._idle(self._frame_seconds / 4)

    def _measure(self) -> None:
        """A run that has stopped goes on playing the greedy episodes behind its figures."""
        assert self._desk
        headlines = self._desk.viewpoint.headlines
        renewals = headlines.renewals
        with SCHEDULER.turn(self._ticket, give_up=lambda: self._commands) as granted:
            if granted:
                headlines.work(CHUNK_SECONDS)
            if headlines.renewals != renewals:
                self._publish()

    def _advance(self, desk: Desk, due: float, seconds: float) -> None:
        run, clock = desk.bench.run, desk.bench.run.clock
        desk.train(seconds, due)
        self._pacer.took(run.clock - clock)
        self._keeper.checkpoint(run, resting=not desk.playing)
        self._unpublished = True

    def _idle(self, seconds: float) -> None:
        with self._wake:
            self._wake.wait_for(lambda: self._commands, seconds)

    @property
    def _frame_is_due(self) -> bool:
        return self._unpublished and (not self._playing or perf_counter() >= self._next_frame)

    @property
    def _frame_seconds(self) -> float:
        return max(FRAME_SECONDS, min(FRAME_SECONDS_PER_RUN * self.seat.room.training, CROWDED_FRAME_SECONDS))

    def _obey(self, command: Command) -> None:
        if isinstance(command, Configure):
            self._configure(command)
        elif isinstance(command, SetSpeed):
            self._pacer.speed = command.speed
        elif self._desk is None:
            return
        elif isinstance(command, Close):
            self._desk.bench.keep()
            self._release()
            self._desk, self.seat.bytes = None, 0
        elif isinstance(command, Keep):
            self._obey(Press(kind="pause"))
            self._desk.bench.keep(final=False)
        elif isinstance(command, Acknowledge):
            self._desk.bench.requested = command.experiment
        elif self._failure and (isinstance(command, Paint | SetReward) or command == Press(kind="restore")):
            self._obey(Press(kind="reset"))  # a run that has failed cannot go on, so the edit is for the next
            if not self._failure:
                self._obey(command)
        elif not self._refusal and (not self._failure or command == Press(kind="reset")):
            self._failure, was_playing = None, self._playing
            try:
                self._branch(self._desk) if isinstance(command, Branch) else self._desk.obey(command)
            except Refusal as refusal:
                self._notice = {"id": self._handled, "text": str(refusal)}
            if not was_playing:
                self._pacer.restart()
            elif not self._playing:
                self._keeper.checkpoint(self._desk.bench.run, resting=True)

    def _configure(self, command: Configure) -> None:
        if self.bench and command.experiment == self.bench.requested:
            self._refusal = None
            return
        # A new algorithm may have to be compiled first, which takes seconds.
        self._announce(replace(self.snapshot, status=self._status() | {"busy": True}))
        kept = self._keeper.count
        try:
            if self._desk is None:
                self._keeper.begin_run()
                bench = Bench(command.experiment, self.seat, command.opening, self._keeper)
                self._desk, self._failure = Desk(bench), None
                self._release = weakref.finalize(self, self._desk.close)  # also when it is forgotten, and at exit
            elif self._desk.configure(command.experiment):
                self._failure = None
            elif self._failure:  # the change is for a new run, as an edit of the map is
                self._desk.obey(Press(kind="reset"))
                self._failure = None
            self._refusal, self._replaced_work = None, self._replaced_work or self._keeper.count > kept
        except ValueError as error:
            self._pause()
            self._refusal = str(error)

    def _branch(self, desk: Desk) -> None:
        """Replaying a long run takes a while. Pause gives it up, and leaves the present as it was."""
        with closing(desk.branch(CHUNK_SECONDS)) as replay:
            while not any(command in _INTERRUPTIONS for command in tuple(self._commands)):
                with SCHEDULER.turn(self._ticket):
                    if (share := next(replay, None)) is None:
                        return
                if perf_counter() >= self._next_frame:
                    self._next_frame = perf_counter() + CLIP_FRAME_SECONDS
                    status = self._status() | {"state": "playing", "replayed": share}
                    self._announce(replace(self.snapshot, status=status))

    def _status(self) -> Part:
        run, error = self.bench.run if self.bench else None, self._refusal or self._failure
        told = [text for learner in run.learners for text in (*learner.notices, *learner.interruptions)] if run else []
        return {
            "state": "error" if error else self._desk.state if self._desk else "preparing",
            "error": error,
            "can_reset": not self._refusal,
            "notice": self._notice,
            "waiting": self._waiting if self._playing else None,
            "warnings": [*told, *self._keeper.problems],
            "revision": self.form.revision,
            "speed": self._pacer.speed,
            "rate": float("inf") if self._desk and self._desk.goal else self._pacer.rate,
            "clock": run.clock if run else 0,
            "progress": run.progress if run else 0.0,
            **(self._desk.status() if self._desk else {}),
        }

    def _publish(self) -> None:
        began, used = perf_counter(), thread_time()
        snapshot, interval = self.snapshot, self._frame_seconds
        if desk := self._desk:
            self._pacer.follow(desk.bench.run)
            self._follow(desk.bench)
            if (experiment := desk.bench.run.experiment) is not self._addressed:
                self._addressed, snapshot = experiment, replace(snapshot, address={"link": to_link(experiment)})
            readable = not desk.playing or (not desk.goal and self._pacer.rate <= READABLE_RATE)
            snapshot = replace(snapshot, **desk.viewpoint.parts(desk.playing, readable, desk.guessing))
            interval = max(interval, CLIP_FRAME_SECONDS * desk.bench.run.exhibit.plays_alone)
        self._announce(replace(snapshot, status=self._status()))
        # Costly snapshots come less often, so that most of the time still goes to training.
        self._next_frame = began + max(interval, 4 * (thread_time() - used))
        self._unpublished = False

    def _follow(self, bench: Bench) -> None:
        run = bench.run
        self.position = run.experiment, run.clock
        if (sources := (bench.requested, run.current, run.experiment, run.applied)) != self._followed:
            self._followed, self.form = sources, self.form.following(bench, self._replaced_work)

    def _announce(self, snapshot: Snapshot) -> None:
        self.snapshot = snapshot
        for listener in list(self.listeners):
            listener()
