"""A runner's snapshots: its status, what its page shows, and how often that is renewed."""

from contextlib import suppress
from dataclasses import replace
from math import inf
from time import perf_counter, thread_time

from rlcore.core.experiment import Experiment
from rlcore.core.pausing import Cancelled
from rlcore.live.commands import (
    Keep,
)
from rlcore.live.controls import Controls
from rlcore.live.form_state import FormState
from rlcore.live.inbox import Question
from rlcore.live.recent import RecentWriter
from rlcore.live.resources.pacing import Pacer
from rlcore.live.resources.quotas import Allocation
from rlcore.live.run_thread import RunThread
from rlcore.live.session import Session
from rlcore.storage.sharing import to_link
from rlcore.training.scene import Part

FRAME_SECONDS = 1 / 36
CLIP_FRAME_SECONDS = 1 / 15  # the browser plays clips smoothly by itself
_FULL_SPEED_CLIP_FRAME_SECONDS = 1 / 10
CROWDED_FRAME_SECONDS, FRAME_SECONDS_PER_RUN = 1 / 15, 0.005  # frames come less often, the more runs there are
VIEWING_SHARE = 0.25  # of the time goes to snapshots: of one run's, or of all runs' if they are short of time,
_LONGEST_FRAME_SECONDS = 2.0  # but a crowd does not put them further apart than this
_FLUENT_FRAME_SECONDS, _MOST_VIEWING_SHARE = 0.15, 0.8  # or than this, if they then take only this share
READABLE_RATE = 8  # steps a second, up to which a playing run shows each update


class RunPublisher(RunThread):
    def __init__(self, allocation: Allocation, recent_writer: RecentWriter | None) -> None:
        super().__init__(allocation)
        self.form = FormState()
        self.position: tuple[Experiment, int] | None = None  # with its clock. It determines the run, and outlasts it
        self._controls: Controls | None = None
        self._pacer = Pacer()
        self._refusal: str | None = None  # why the latest settings cannot run
        self._notice: Part | None = None  # why a command did nothing
        self._waiting: str | None = None  # why it plays but does not train
        self._addressed: Experiment | None = None  # the experiment that the snapshot's link was made from
        self._recent_writer = recent_writer or RecentWriter(allocation.visitor, lists=False)
        self._replaced_work = False
        self._followed: tuple[object, ...] = ()  # what `form` was made from
        self._next_frame = 0.0
        self._unpublished = False

    @property
    def session(self) -> Session | None:
        return self._controls.session if self._controls else None

    @property
    def _playing(self) -> bool:
        return bool(self._controls and self._controls.playing)

    @property
    def _rate(self) -> float:
        return inf if self._controls and self._controls.stop_condition else self._pacer.rate

    @property
    def _frame_is_due(self) -> bool:
        return self._unpublished and (not self._playing or perf_counter() >= self._next_frame)

    @property
    def _frame_seconds(self) -> float:
        return max(FRAME_SECONDS, min(FRAME_SECONDS_PER_RUN * self.allocation.quotas.training, CROWDED_FRAME_SECONDS))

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
            if controls.session.run.agent_views.plays_alone:
                interval = _FULL_SPEED_CLIP_FRAME_SECONDS if self._rate == inf else CLIP_FRAME_SECONDS
        self._announce(replace(snapshot, status=self._status()), answers=True)
        # Costly snapshots come less often, so that most of the time still goes to training.
        cost = (thread_time() - used) / VIEWING_SHARE
        crowd = self.allocation.quotas.training if self._rate == inf or self._pacer.is_behind else 1
        late = min(max(began - self._next_frame, 0), interval / 2)  # waiting for a turn must not lower their rate
        is_cheap = crowd * cost * VIEWING_SHARE <= _MOST_VIEWING_SHARE * _FLUENT_FRAME_SECONDS
        longest = _FLUENT_FRAME_SECONDS if is_cheap else _LONGEST_FRAME_SECONDS
        self._next_frame = began + max(interval - late, cost, min(crowd * cost, longest) - late)
        self._unpublished = False

    def _follow(self, session: Session) -> None:
        run = session.run
        self.position = run.experiment, run.clock
        if (sources := (session.requested, run.current, run.experiment, run.applied)) != self._followed:
            self._followed, self.form = sources, self.form.following(session, self._replaced_work)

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

    def _require_a_viewer(self) -> None:
        if self._inbox.left and self._inbox.overdue:
            raise Cancelled
