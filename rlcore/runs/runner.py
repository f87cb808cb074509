"""The background thread of one experiment: it takes commands, trains in short chunks, and publishes snapshots."""

import logging
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from threading import Condition, Thread
from time import perf_counter
from typing import Literal

from rlcore.runs.bench import Bench
from rlcore.runs.commands import Command, Configure, Control, Operate, Paint, Press, SetReward, SetSpeed
from rlcore.runs.pacing import Pacer
from rlcore.runs.scheduler import SCHEDULER
from rlcore.runs.watched import Part

CHUNK_SECONDS = 0.004
FRAME_SECONDS = 1 / 36
CURVE_SECONDS = 1 / 10

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Snapshot:
    """A part that has not changed is the same object as before, so a viewer need not fetch it again."""

    status: Part = field(default_factory=lambda: {"state": "preparing"})
    scene: Part | None = None
    views: Part | None = None
    curves: list[Part] | None = None
    ghosts: list[Part] | None = None


class Runner:
    """Its thread exists only while there is something to do."""

    def __init__(self) -> None:
        self.snapshot = Snapshot()
        self.listeners: set[Callable[[], object]] = set()  # called, on the runner's thread, after each snapshot
        self.bench: Bench | None = None
        self._commands: deque[Command] = deque()
        self._wake = Condition()
        self._thread: Thread | None = None
        self._pacer = Pacer()
        self._mode: Literal["paused", "playing", "to episode end"] = "paused"
        self._failure: str | None = None  # why training stopped
        self._refusal: str | None = None  # why the latest settings cannot run
        self._notice: Part | None = None  # why a command did nothing
        self._handled = 0
        self._next_frame = self._next_curves = 0.0
        self._unpublished = False

    def send(self, command: Command) -> None:
        with self._wake:
            self._commands.append(command)
            self._wake.notify()
            if self._thread is None:
                self._thread = Thread(target=self._work, name="rlcore-runner", daemon=True)
                self._thread.start()

    def join(self, timeout: float | None = None) -> bool:
        """Wait until it has nothing to do. Returns whether that happened in time."""
        with self._wake:
            return self._wake.wait_for(lambda: self._thread is None, timeout)

    def _work(self) -> None:
        while True:
            with self._wake:
                command = self._commands.popleft() if self._commands else None
                if command is None and self._mode == "paused":
                    self._thread = None
                    self._wake.notify_all()
                    return
            try:
                if command:
                    self._handled += 1
                    self._obey(command)
                    self._publish()
                else:
                    self._train()
            except Exception as error:  # whatever went wrong, the page must say so
                if not isinstance(error, ValueError):
                    _log.exception("Training failed")
                self._mode, self._failure = "paused", _explain(error)
                self._announce(replace(self.snapshot, status=self._status()))

    def _train(self) -> None:
        assert self.bench
        run, to_episode_end = self.bench.run, self._mode == "to episode end"
        due = float("inf") if to_episode_end else self._pacer.steps_due(run)
        clock = run.clock
        if due:
            with SCHEDULER.turn():
                if run.advance_for(CHUNK_SECONDS, due, to_episode_end) or run.finished:
                    self._mode = "paused"
            self._pacer.took(run.clock - clock)
            self._unpublished = True
        if self._unpublished and (self._mode == "paused" or perf_counter() >= self._next_frame):
            self._publish()
        if run.clock - clock >= due:
            with self._wake:
                self._wake.wait_for(lambda: self._commands, FRAME_SECONDS / 4)

    def _obey(self, command: Command) -> None:
        if isinstance(command, Configure):
            self._configure(command)
        elif isinstance(command, SetSpeed):
            self._pacer.speed = command.speed
        elif self.bench and not self._refusal and (not self._failure or command.kind == "reset"):
            self._control(self.bench, command)

    def _configure(self, command: Configure) -> None:
        if self.bench and command.experiment == self.bench.requested:
            self._refusal = None
            return
        # A new algorithm may have to be compiled first, which takes seconds.
        self._announce(replace(self.snapshot, status=self._status() | {"busy": True}))
        try:
            if self.bench is None:
                self.bench, self._failure = Bench(command.experiment), None
            elif self.bench.configure(command.experiment):
                self._mode, self._failure = "paused", None
            self._refusal = None
        except ValueError as error:
            self._mode, self._refusal = "paused", str(error)

    def _control(self, bench: Bench, command: Control) -> None:
        match command:
            case Press(kind="play"):
                if bench.run.finished:
                    bench.reset()
                self._play()
            case Press(kind="pause"):
                self._mode = "paused"
            case Press(kind="step"):
                self._mode = "paused"
                if not bench.run.finished:
                    bench.run.advance(1)
            case Press(kind="episode"):
                self._mode = "paused" if bench.run.finished else "to episode end"
            case Press(kind="reset"):
                bench.reset()
                self._mode, self._failure = "paused", None
            case _:
                self._edit(bench, command)

    def _edit(self, bench: Bench, command: Control) -> None:
        try:
            match command:
                case Press(kind="extend"):
                    bench.extend()
                    self._play()
                case Press(kind="restore"):
                    bench.edit_map(None)
                case Paint() | SetReward():
                    bench.edit_map(command)
                case Operate():
                    self._mode = "paused"
                    bench.operate(command.operation)
        except ValueError as error:
            self._notice = {"id": self._handled, "text": str(error)}

    def _play(self) -> None:
        self._mode = "playing"
        self._pacer.restart()

    def _status(self) -> Part:
        run = self.bench.run if self.bench else None
        state = "preparing" if run is None else "finished" if run.finished else "paused"
        error = self._refusal or self._failure
        return {
            "state": "error" if error else state if self._mode == "paused" else "playing",
            "error": error,
            "can_reset": not self._refusal,
            "notice": self._notice,
            "speed": self._pacer.speed,
            "rate": self._pacer.rate,
            "clock": run.clock if run else 0,
            "progress": run.progress if run else 0.0,
        }

    def _publish(self) -> None:
        began, snapshot = perf_counter(), replace(self.snapshot, status=self._status())
        if self.bench:
            run = self.bench.run
            if self._mode == "paused" or began >= self._next_curves or run.scene is not snapshot.scene:
                snapshot, self._next_curves = replace(snapshot, curves=run.curves()), began + CURVE_SECONDS
            snapshot = replace(snapshot, scene=run.scene, views=run.views(), ghosts=self.bench.ghosts)
        self._announce(snapshot)
        # Costly snapshots come less often, so that most of the time still goes to training.
        self._next_frame = began + max(FRAME_SECONDS, 4 * (perf_counter() - began))
        self._unpublished = False

    def _announce(self, snapshot: Snapshot) -> None:
        self.snapshot = snapshot
        for listener in list(self.listeners):
            listener()


def _explain(error: Exception) -> str:
    return str(error) if isinstance(error, ValueError) else f"{type(error).__name__}: {error}"
