"""A runner's training: short chunks at the page's pace, in turns with the other runs."""

from dataclasses import replace
from functools import partial
from math import inf
from time import monotonic, perf_counter

from rlcore.core.experiment import MAX_BUDGET
from rlcore.live.commands import (
    Close,
    Keep,
    Press,
)
from rlcore.live.controls import Controls
from rlcore.live.resources import freed_memory
from rlcore.live.resources.scheduler import CHUNK_SECONDS, COMPILED_SCHEDULER, SCHEDULER
from rlcore.live.run_publisher import CLIP_FRAME_SECONDS, VIEWING_SHARE, RunPublisher
from rlcore.storage.run_state import stop_workers
from rlcore.training.live_run import LiveRun

RESET = Press(kind="reset")
INTERRUPTIONS = (Close(), Keep(), Press(kind="pause"), RESET)
_LINE_SECONDS = 0.1  # how often a waiting run asks for a slot
_CROWD = 10  # with more runs than this, one with long updates skips turns for a second or more
_SITTING_OUT = "Waiting for a turn: this run's updates are long, so others catch up."
_STARTING_WORKERS = "Starting the worker processes…"


class RunTrainer(RunPublisher):
    @property
    def _measuring(self) -> bool:
        wanted = not self._failure and not self._inbox.left
        return bool(self._controls and wanted and self._controls.view_state.card_figures.measuring)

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
        freed_memory.trim(controls.session.crowd)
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

    def _advance(self, controls: Controls, due: float, seconds: float) -> None:
        run, clock = controls.session.run, controls.session.run.clock
        controls.train(min(seconds, self._frame_seconds), due)
        self._pacer.took(run.clock - clock)
        self._recent_writer.checkpoint(run, resting=not controls.playing)
        self._unpublished = True

    def _warm_up(self) -> None:
        """The time that workers take to start does not count towards the run's time slice."""

        def keep_place() -> None:
            if self.allocation.kind == "workers":
                self.allocation.since = monotonic()

        assert self.session
        if starts_workers := self.session.must_start_workers:
            self._announce(replace(self._published, status=self._status() | {"waiting": _STARTING_WORKERS}))
        self._ticket.expire()
        with self._cancelled_by(lambda message: message in INTERRUPTIONS or self._ends_the_run(message), keep_place):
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
        self._idle(COMPILED_SCHEDULER.queueing * CHUNK_SECONDS / VIEWING_SHARE)  # runs that wait for a core come first

    def _show_step(self) -> None:
        assert self._controls
        if not self._playing:  # a control took this step
            self._controls.finish_step()
        if perf_counter() >= self._next_frame and not self._inbox:
            self._publish()

    def _pause(self) -> None:
        if self._controls:
            self._controls.pause()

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
