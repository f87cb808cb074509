"""The commands that a runner has yet to carry out, and the status that its page shows while they wait."""

from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, InvalidStateError
from contextlib import suppress
from time import perf_counter
from typing import Any

from rlcore.core.pausing import Stall
from rlcore.live.commands import Command, Configure, Hold, Keep, Press, Seek
from rlcore.training.scene import Part

GRACE_SECONDS = 0.3  # that a command waits for the work under way, which is usually about to end
_ALARM_SECONDS = 5.0  # after which a call of a user's code looks stuck, and no longer just slow
_COMPUTING = "Finishing a long computation first…"
_COMPILING = "Compiling for this processor. That takes some seconds, and only the first time."


class Question:
    """A function for the runner's thread to call with its session, and the future of its result."""

    def __init__(self, function: Callable[[Any], Any]) -> None:
        self.function = function
        self.answer: Future[Any] = Future()

    def settle(self, result: object = None, error: Exception | None = None) -> None:
        """Only the first result counts: the request may already have been refused."""
        with suppress(InvalidStateError):
            self.answer.set_exception(error) if error else self.answer.set_result(result)


Message = Command | Question | Callable[[], object]


class Inbox:
    """Its runner's lock guards it."""

    def __init__(self) -> None:
        self._queue: deque[Message] = deque()
        self.deferred: list[Message] = []  # until the step under way has ended
        self.left = False  # by its last viewer
        self._questions: list[Question] = []
        self._asked_at: float | None = None  # of the oldest message that the page has had no answer to
        self._pausing = self._resetting = False  # what those will do

    def __bool__(self) -> bool:
        return bool(self._queue)

    def holds(self, wanted: Callable[[Message], object]) -> bool:
        return any(map(wanted, tuple(self._queue)))

    @property
    def overdue(self) -> bool:
        return (asked_at := self._asked_at) is not None and perf_counter() - asked_at >= GRACE_SECONDS

    def put(self, message: Message) -> None:
        if isinstance(message, Seek) and self._queue and isinstance(self._queue[-1], Seek):
            self._queue.pop()  # the timeline has been dragged further
        if isinstance(message, Hold) and self._queue and getattr(self._queue[-1], "axis", -1) == message.axis:
            self._queue.pop()  # and so has a slider
        self._queue.append(message)
        self._asked_at = self._asked_at or perf_counter()
        if isinstance(message, Question):
            self._questions = [*(each for each in self._questions if not each.answer.done()), message]
        elif not callable(message):
            self.left = isinstance(message, Keep)
        if isinstance(message, Press | Keep | Seek):
            self._pausing = not isinstance(message, Press) or message.kind in ("pause", "reset")
            self._resetting |= message == Press(kind="reset")

    def put_first(self, *messages: Message) -> None:
        self._queue.extendleft(reversed(messages))

    def take(self, mid_step: bool) -> Message | None:
        if not mid_step:
            self.put_first(*(each for each in self.deferred if self.left or not isinstance(each, Keep)))
            self.deferred = []
        message = self._queue.popleft() if self._queue else None
        if isinstance(message, Configure):  # the form always describes all its settings
            self.deferred = [each for each in self.deferred if not isinstance(each, Configure)]
        return message

    def answered(self) -> None:
        """The page has heard of every message that has been taken."""
        if not self._queue:
            self._asked_at, self._pausing, self._resetting = None, False, False

    def refuse_questions(self, reason: str, deferred_only: bool = False) -> None:
        for question in self._questions:
            if not deferred_only or question in self.deferred:
                question.settle(error=ValueError(reason))
        self.deferred = [each for each in self.deferred if not isinstance(each, Question)]

    def interim_status(self, status: Part, stall: Stall | None, awaits_compiler: bool = False) -> Part:
        """Corrections to this status, for as long as the runner's thread is too busy to publish its own."""
        interim: Part = {}
        if self.overdue:
            interim |= {"state": "paused"} if self._pausing and status["state"] == "playing" else {}
            interim |= {"busy": True} if self._resetting else {}
            interim |= {} if status.get("busy") or status.get("replayed") is not None else {"waiting": _COMPUTING}
        if awaits_compiler:
            interim["waiting"] = _COMPILING
        if stall and stall.seconds < _ALARM_SECONDS:
            interim["waiting"] = f"Waiting for {stall.call}…"
        elif stall:
            way_out = "choose another environment or algorithm" + ", or press Reset" * (not status.get("busy"))
            interim |= {"waiting": None, "warnings": [f"The run is stuck in {stall.call}. To give it up, {way_out}."]}
        return interim
