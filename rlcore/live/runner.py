"""One page's experiment in the background, and what it does with each command and question."""

import weakref
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import replace
from threading import current_thread
from time import perf_counter
from typing import TypeVar

from rlcore.core.model import explain
from rlcore.core.pausing import StepUnderWay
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
from rlcore.live.inbox import Message, Question
from rlcore.live.recent import RecentWriter
from rlcore.live.resources.quotas import Allocation
from rlcore.live.resources.scheduler import CHUNK_SECONDS, SCHEDULER
from rlcore.live.run_publisher import CLIP_FRAME_SECONDS
from rlcore.live.run_thread import FAULTS
from rlcore.live.run_trainer import INTERRUPTIONS, RESET, RunTrainer
from rlcore.live.session import Session

_UNFINISHED_STEP = "The run is in the middle of a step. Let that end, and try again."

Answer = TypeVar("Answer")


class Runner(RunTrainer):
    def __init__(self, allocation: Allocation | None = None, recent_writer: RecentWriter | None = None) -> None:
        super().__init__(allocation or Allocation(), recent_writer)
        self._building: Configure | None = None
        self._handled = 0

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
            self._carry_out(self._controls, RESET)
            self._handle(message)
        else:
            self._inbox.deferred.append(message)
            if isinstance(message, Question | Keep) and not self._playing:
                self._controls.finish_step()

    def _ends_the_run(self, message: Message) -> bool:
        if not isinstance(message, Configure):
            return message == Close() or (message == RESET and not self._building)
        if building := self._building:
            return message.experiment != building.experiment
        with suppress(ValueError):
            return not (session := self.session) or session.starts_afresh(message.experiment)
        return False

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
            self._obey(RESET)  # a run that has failed cannot go on, so the edit is for the next
            if not self._failure:
                self._obey(command)
        elif not self._refusal and (not self._failure or command == RESET):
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
        elif command == RESET:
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
            self._controls.obey(RESET)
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
            while not self._inbox.holds(INTERRUPTIONS.__contains__):
                with SCHEDULER.turn(self._ticket):
                    if (share := next(replay, None)) is None:
                        return
                if perf_counter() >= self._next_frame:
                    self._next_frame = perf_counter() + CLIP_FRAME_SECONDS
                    status = self._status() | {"state": "playing", "replayed": share}
                    self._announce(replace(self._published, status=status), answers=True)
