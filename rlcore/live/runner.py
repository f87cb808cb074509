"""One page's experiment in the background: it takes commands, trains in short chunks, and publishes snapshots."""

import weakref
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import replace
from functools import partial
from math import inf
from threading import current_thread
from time import monotonic, perf_counter, thread_time
from typing import TypeVar

from rlcore.core.experiment import MAX_BUDGET, Experiment
from rlcore.core.model import explain
from rlcore.core.pausing import Cancelled, StepUnderWay
from rlcore.live.commands import (
    Acknowledge,
    Branch,
    Close,
    Command,
    Configure,
    Control,
    Keep,
    Paint,
    Press,
    RunTo,
    SetReward,
    SetSpeed,
)
from rlcore.live.controls import Controls, Refusal
from rlcore.live.form_state import FormState
from rlcore.live.inbox import Message, Question
from rlcore.live.recent import RecentWriter
from rlcore.live.resources import freed_memory
from rlcore.live.resources.pacing import Pacer
from rlcore.live.resources.quotas import Allocation
from rlcore.live.resources.scheduler import CHUNK_SECONDS, COMPILED_SCHEDULER, SCHEDULER
from rlcore.live.run_thread import FAULTS, RunThread
from rlcore.live.run_thread import Snapshot as Snapshot
from rlcore.live.session import Session
from rlcore.storage.run_state import stop_workers
from rlcore.storage.sharing import to_link
from rlcore.training.live_run import LiveRun
from rlcore.training.scene import Part

FRAME_SECONDS = 1 / 36
CLIP_FRAME_SECONDS = 1 / 12  # the browser plays clips smoothly by itself
CROWDED_FRAME_SECONDS, FRAME_SECONDS_PER_RUN = 1 / 12, 0.005  # frames come less often, the more runs there are
_VIEWING_SHARE = 0.25  # of the time goes to snapshots: of one run's, or of all runs' if they are short of time,
_LONGEST_FRAME_SECONDS = 2.0  # but a crowd does not put them further apart than this
_LINE_SECONDS = 0.1  # how often a waiting run asks for a slot
_CROWD = 10  # with more runs than this, one with long updates skips turns for a second or more
_SITTING_OUT = "Waiting for a turn: this run's updates are long, so others catch up."
_STARTING_WORKERS = "Starting the worker processes…"
_UNFINISHED_STEP = "The run is in the middle of a step. Let that end, and try again."
READABLE_RATE = 8  # steps a second, up to which a playing run shows each update
_RESET = Press(kind="reset")
_INTERRUPTIONS = (Close(), Keep(), Press(kind="pause"), _RESET)

Answer = TypeVar("Answer")


class Runner(RunThread):
    def __init__(self, allocation: Allocation | None = None, recent_writer: RecentWriter | None = None) -> None:
        super().__init__(allocation or Allocation())
        self.form = FormState()
        self.position: tuple[Experiment, int] | None = None  # with its clock. It determines the run, and outlasts it
        self._controls: Controls | None = None
        self._building: Configure | None = None
        self._pacer = Pacer()
        self._refusal: str | None = None  # why the latest settings cannot run
        self._notice: Part | None = None  # why a command did nothing
        self._waiting: str | None = None  # why it plays but does not train
        self._addressed: Experiment | None = None  # the experiment that the snapshot's link was made from
        self._recent_writer = recent_writer or RecentWriter(self.allocation.visitor, lists=False)
        self._replaced_work = False
        self._followed: tuple[object, ...] = ()  # what `form` was made from
        self._handled = 0
        self._next_frame = 0.0
        self._unpublished = False

    @property
    def session(self) -> Session | None:
        return self._controls.session if self._controls else None

    @property
    def _playing(self) -> bool:
        return bool(self._controls and self._controls.playing)

    @property
    def _measuring(self) -> bool:
        wanted = not self._failure and not self._inbox.left
        return bool(self._controls and wanted and self._controls.view_state.card_figures.measuring)

    def ask(self, question: Callable[[Session], Answer]) -> Answer:
        """Call a function on the runner's thread, between two chunks, and wait for its result or its error."""
        self.send(asked := Question(question))
        answer: Answer = asked.answer.result()
        return answer

    def _handle(self, message: Message) -> None:
        try:
            if isinstance(message, Question):
                self._answer(message)
            elif callable(message):
                message()
            else:
                self._handled += 1
                self._obey(message)
        except StepUnderWay:
            self._defer(message)
        if not isinstance(message, Question) and not callable(message):
            self._publish()
        with self._wake:
            self._inbox.answered()

    def _answer(self, question: Question) -> None:
        try:
            if self.session is None:
                raise ValueError("There is no run yet. Choose settings that can run, and wait for them to load.")
            if not question.answer.done():
                question.settle(question.function(self.session))
        except StepUnderWay:
            raise
        except FAULTS as error:
            question.settle(error=error if isinstance(error, Exception) else ValueError(explain(error)))

    def _defer(self, message: Message) -> None:
        """Postpone a message that can be handled only between two steps."""
        assert self._controls
        if self._failure and isinstance(message, Question):
            message.settle(error=ValueError(self._failure))
        elif self._failure:  # that step never ends, so the edit is for the next run
            self._carry_out(self._controls, _RESET)
            self._handle(message)
        else:
            self._inbox.deferred.append(message)
            if isinstance(message, Question | Keep) and not self._playing:
                self._controls.finish_step()

    def _ends_the_run(self, message: Message) -> bool:
        if not isinstance(message, Configure):
            return message == Close() or (message == _RESET and not self._building)
        if building := self._building:
            return message.experiment != building.experiment
        with suppress(ValueError):
            return not (session := self.session) or session.starts_afresh(message.experiment)
        return False

    def _show_step(self) -> None:
        assert self._controls
        if not self._playing:  # a control took this step
            self._controls.finish_step()
        if perf_counter() >= self._next_frame and not self._inbox:
            self._publish()

    def _fail(self, reason: str) -> None:
        self._pause()
        self._failure = reason
        if self._controls and self._published.curves:
            with suppress(*FAULTS):  # the page must hear of the first error, whatever else it has broken
                self._published = replace(self._published, **self._controls.view_state.parts_after_failure())

    def _recover(self, reason: str) -> None:
        self._pause()
        if self._building:
            self._refusal = reason
        if self._mid_step or not self._building:
            self._fail(reason)
        self._building = None
        self._publish()

    def _rest(self) -> None:
        """A paused run needs no training slot. Outside a classroom its workers stay through a pause."""
        self.allocation.rest()
        self._waiting, self._ticket.credit = None, 0.0
        if self.session is None or self._inbox:
            return
        if (
            self._failure
            or self._inbox.left
            or self.session.run.finished
            or self.allocation.quotas.limits.workers < inf
        ):
            self._stop_workers()

    def _stop_workers(self) -> None:
        if self.session and (self._failure or not self._mid_step):
            stop_workers(self.session.run)
            self.allocation.has_workers = False

    def _pause(self) -> None:
        if self._controls:
            self._controls.pause()

    def _has_a_place(self) -> bool:
        waiting = self.allocation.waiting()
        crowded_out = self._ticket.sitting_out and self.allocation.quotas.training > _CROWD
        if (reason := waiting or (_SITTING_OUT if crowded_out else None)) != self._waiting:
            self._waiting = reason
            self._announce(replace(self._published, status=self._published.status | {"waiting": self._why_waiting()}))
        if waiting:
            self._stop_workers()
            self._idle(_LINE_SECONDS)
        return not waiting

    def _train(self) -> None:
        assert self._controls
        controls, run = self._controls, self._controls.session.run
        due = float("inf") if controls.stop_condition else self._pacer.steps_due(run)
        clock = run.clock
        if due and not all(learner.is_warm for learner in run.learners):
            self._warm_up()
        # A control does not queue: it is answered, and the run then joins the back of the queue again.
        if is_compiled := self._is_compiled_work(run, due):
            with COMPILED_SCHEDULER.turn(self._ticket, give_up=lambda: self._inbox) as granted:
                if granted:
                    self._take_steps(controls, due)
        if (due and not is_compiled) or self._frame_is_due:
            with SCHEDULER.turn(self._ticket, give_up=lambda: self._inbox) as granted:
                if granted and due and not is_compiled:
                    self._take_steps(controls, due)
                if granted and self._frame_is_due:
                    self._publish()
        freed_memory.trim()
        if run.clock - clock >= due:  # further steps would not be seen before the next frame
            self._idle(min(max(self._next_frame - perf_counter(), 0), CLIP_FRAME_SECONDS) or self._frame_seconds / 4)

    @staticmethod
    def _is_compiled_work(run: LiveRun, due: float) -> bool:
        """Whether every arm takes these steps without the GIL, and they are enough to be worth a core."""
        seconds = [each.seconds_without_gil(int(min(due, MAX_BUDGET))) for each in run.learners if not each.finished]
        return all(seconds) and sum(seconds) > CHUNK_SECONDS

    def _take_steps(self, controls: Controls, due: float) -> None:
        self._work_began = perf_counter()
        self._ticket.spend(partial(self._advance, controls, due))

    def _warm_up(self) -> None:
        """The time that workers take to start does not count towards the run's time slice."""

        def keep_place() -> None:
            if self.allocation.kind == "workers":
                self.allocation.since = monotonic()

        assert self.session
        if starts_workers := self.session.must_start_workers:
            self._announce(replace(self._published, status=self._status() | {"waiting": _STARTING_WORKERS}))
        self._ticket.expire()
        with self._cancelled_by(lambda message: message in _INTERRUPTIONS or self._ends_the_run(message), keep_place):
            for learner in self.session.run.learners:
                learner.warm_up()
        if starts_workers:
            self._publish()

    def _measure(self) -> None:
        """Play some more of the greedy episodes that a paused run's figures are measured from."""
        assert self._controls
        card_figures = self._controls.view_state.card_figures
        renewals = card_figures.renewals
        with SCHEDULER.turn(self._ticket, give_up=lambda: self._inbox) as granted:
            if granted:
                with self._cancelled_by(self._ends_the_run):
                    card_figures.work(CHUNK_SECONDS)
            if card_figures.renewals != renewals:
                self._publish()
        self._idle(COMPILED_SCHEDULER.queueing * CHUNK_SECONDS / _VIEWING_SHARE)  # runs that wait for a core come first

    def _advance(self, controls: Controls, due: float, seconds: float) -> None:
        run, clock = controls.session.run, controls.session.run.clock
        controls.train(min(seconds, self._frame_seconds), due)
        self._pacer.took(run.clock - clock)
        self._recent_writer.checkpoint(run, resting=not controls.playing)
        self._unpublished = True

    @property
    def _frame_is_due(self) -> bool:
        return self._unpublished and (not self._playing or perf_counter() >= self._next_frame)

    @property
    def _frame_seconds(self) -> float:
        return max(FRAME_SECONDS, min(FRAME_SECONDS_PER_RUN * self.allocation.quotas.training, CROWDED_FRAME_SECONDS))

    @property
    def _rate(self) -> float:
        return inf if self._controls and self._controls.stop_condition else self._pacer.rate

    def _obey(self, command: Command) -> None:
        if isinstance(command, Configure):
            self._configure(command)
        elif isinstance(command, SetSpeed):
            self._pacer.speed = command.speed
        elif self._controls is None:
            return
        elif isinstance(command, Close):
            self._controls.session.keep()
            self._controls, self.allocation.bytes = None, 0
            self._release()
        elif isinstance(command, Keep):
            self._leave(self._controls.session)
        elif isinstance(command, Acknowledge):
            self._controls.session.requested = command.experiment
        elif self._failure and (isinstance(command, Paint | SetReward) or command == Press(kind="restore")):
            self._obey(_RESET)  # a run that has failed cannot go on, so the edit is for the next
            if not self._failure:
                self._obey(command)
        elif not self._refusal and (not self._failure or command == _RESET):
            was_playing = self._playing
            try:
                self._carry_out(self._controls, command)
            except Refusal as refusal:
                self._notice = {"id": self._handled, "text": str(refusal)}
            if not was_playing:
                self._pacer.restart()
            elif not self._playing and self._mid_step:
                self._inbox.refuse_questions(_UNFINISHED_STEP, deferred_only=True)
            elif not self._playing:
                self._recent_writer.checkpoint(self._controls.session.run, resting=True)

    def _carry_out(self, controls: Controls, command: Control | RunTo) -> None:
        if isinstance(command, Branch):
            self._branch(controls)
        elif command == _RESET:
            with self._cancelled_by(self._ends_the_run, self._wait_for_a_viewer):
                controls.obey(command)
            self._failure = None
        else:
            controls.obey(command)

    def _leave(self, session: Session) -> None:
        """The last viewer has left. Workers can end only between steps, so undo their step, or else finish it."""
        self._obey(Press(kind="pause"))
        session.keep(final=False)
        if self._mid_step and self.allocation.has_workers and not self._failure:
            if not session.run.copy_before_step:
                raise StepUnderWay
            session.take_back_step()

    def _configure(self, command: Configure) -> None:
        if self.session and command.experiment == self.session.requested:
            self._refusal = None
            return
        # A new algorithm may have to be compiled first, which takes seconds.
        self._announce(replace(self._published, status=self._status() | {"busy": True}))
        kept, before = self._recent_writer.count, self._environment
        try:
            with self._building_for(command):
                self._take_over(command)
            self._refusal, self._replaced_work = None, self._replaced_work or self._recent_writer.count > kept
        except ValueError as error:
            self._pause()
            self._refusal = str(error)
        if self._environment != before:  # edits that wait for a step to end were meant for the other one
            self._inbox.deferred = [each for each in self._inbox.deferred if isinstance(each, Question)]

    @property
    def _environment(self) -> object:
        return self.session and (self.session.run.current.env, self.session.run.current.grid)

    def _take_over(self, command: Configure) -> None:
        if self._controls is None:
            self._recent_writer.begin_run()
            session = Session(command.experiment, self.allocation, command.opening, self._recent_writer)
            self._controls, self._failure = Controls(session), None
            self._release = weakref.finalize(self, self._controls.close)  # also when it is forgotten, and at exit
        elif self._controls.configure(command.experiment):
            self._failure = None
        elif self._failure:  # the change is for a new run, as an edit of the map is
            self._controls.obey(_RESET)
            self._failure = None

    @contextmanager
    def _building_for(self, command: Configure) -> Iterator[None]:
        """Building is cancelled by other settings, unless they may edit a run being opened. It waits while unviewed."""

        def cancels(message: Message) -> bool:
            return message == Close() or (self._ends_the_run(message) and not command.opening)

        self._building = command
        self._ticket.expire()
        try:
            with self._cancelled_by(cancels, self._wait_for_a_viewer):
                yield
        finally:
            if self._thread is current_thread():
                self._building = None

    def _require_a_viewer(self) -> None:
        if self._inbox.left and self._inbox.overdue:
            raise Cancelled

    def _wait_for_a_viewer(self) -> None:
        if self._inbox.left and self._inbox.overdue:
            if self.session:
                self.session.keep(final=False)
            with self._wake:
                while self._inbox.left:
                    self._park()

    def _branch(self, controls: Controls) -> None:
        """Replaying a long run takes a while. Pause cancels that, and leaves the present run as it was."""
        with closing(controls.branch(CHUNK_SECONDS)) as replay:
            while not self._inbox.holds(_INTERRUPTIONS.__contains__):
                with SCHEDULER.turn(self._ticket):
                    if (share := next(replay, None)) is None:
                        return
                if perf_counter() >= self._next_frame:
                    self._next_frame = perf_counter() + CLIP_FRAME_SECONDS
                    status = self._status() | {"state": "playing", "replayed": share}
                    self._announce(replace(self._published, status=status), answers=True)

    def _status(self) -> Part:
        run, error = self.session.run if self.session else None, self._refusal or self._failure
        told = [text for learner in run.learners for text in (*learner.notices, *learner.interruptions)] if run else []
        return {
            "state": "error" if error else self._controls.state if self._controls else "preparing",
            "error": error,
            "can_reset": not self._refusal,
            "notice": self._notice,
            "waiting": None if error else self._why_waiting(),
            "warnings": [*told, *self._recent_writer.problems],
            "revision": self.form.revision,
            "speed": self._pacer.speed,
            "rate": self._rate,
            "clock": run.clock if run else 0,
            "progress": run.progress if run else 0.0,
            **(self._controls.status() if self._controls else {}),
        }

    def _why_waiting(self) -> str | None:
        if self._waiting and self._playing:
            return self._waiting
        if (
            not self._controls or not self._mid_step or self._controls.view_state.past
        ):  # the note would cover "Back to now"
            return None
        notes = [] if self._playing else ["Paused in the middle of a step."]
        if not all(isinstance(each, Question | Keep) for each in self._inbox.deferred):
            notes.append("Your change takes effect when this step ends.")
        elif self._inbox.deferred:
            notes.append("Finishing this step first…")
        return " ".join(notes) or None

    def _publish(self) -> None:
        began, used = perf_counter(), thread_time()
        snapshot, interval = self._published, self._frame_seconds
        if controls := self._controls:
            self._pacer.follow(controls.session.run)
            self._follow(controls.session)
            if (experiment := controls.session.run.experiment) is not self._addressed:
                self._addressed = experiment
                snapshot = self._published = replace(snapshot, address={"link": to_link(experiment)})
            readable = not controls.playing or self._rate <= READABLE_RATE
            if not self._failure:
                with suppress(Cancelled), self._cancelled_by(self._ends_the_run, self._require_a_viewer):
                    snapshot = replace(
                        snapshot, **controls.view_state.parts(controls.playing, readable, controls.guessing)
                    )
                self._require_own_thread()
            interval = max(interval, CLIP_FRAME_SECONDS * controls.session.run.agent_views.plays_alone)
        self._announce(replace(snapshot, status=self._status()), answers=True)
        # Costly snapshots come less often, so that most of the time still goes to training.
        cost = (thread_time() - used) / _VIEWING_SHARE
        crowd = self.allocation.quotas.training if self._rate == inf or self._pacer.is_behind else 1
        late = min(max(began - self._next_frame, 0), interval / 2)  # waiting for a turn must not lower their rate
        self._next_frame = began + max(interval - late, cost, min(crowd * cost, _LONGEST_FRAME_SECONDS))
        self._unpublished = False

    def _follow(self, session: Session) -> None:
        run = session.run
        self.position = run.experiment, run.clock
        if (sources := (session.requested, run.current, run.experiment, run.applied)) != self._followed:
            self._followed, self.form = sources, self.form.following(session, self._replaced_work)
