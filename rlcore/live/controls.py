"""What Play, Pause, Step, Reset and every other control does to the run, and to what is shown of it."""

from collections.abc import Generator, Iterator
from contextlib import contextmanager
from functools import partial

from rlcore.core.experiment import Experiment
from rlcore.live.commands import (
    ChooseAxes,
    Control,
    Hold,
    Look,
    Move,
    Operate,
    Paint,
    Pick,
    Press,
    RunTo,
    Seek,
    SetReward,
    Switch,
    Until,
)
from rlcore.live.session import Session
from rlcore.live.views.view_state import ViewState
from rlcore.training.scene import Part
from rlcore.training.stop_conditions import StopCondition, stop_condition_for


class Refusal(ValueError):
    """A control did nothing, and the run is as it was."""


@contextmanager
def _refusable() -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        raise Refusal(str(error)) from None


class Controls:
    def __init__(self, session: Session) -> None:
        self.session = session
        self.playing = self.guessing = False
        self.stop_condition: StopCondition | None = None  # while it trains at full speed until that is met
        self._view_state = ViewState(session)

    @property
    def view_state(self) -> ViewState:
        """Each run has its own. A person who is playing goes on playing in the next run."""
        if (old := self._view_state).run is not self.session.run:
            self._view_state = ViewState(self.session)
            if old.game:
                self._view_state.begin_human_play()
            old.close()
        return self._view_state

    @property
    def state(self) -> str:
        view = self.view_state
        over = self.session.run.finished and not view.past and not view.game
        return "playing" if self.playing else "finished" if over else "paused"

    def status(self) -> Part:
        past, rewind = self.view_state.past, self.session.rewind
        return {
            "moment": past and past.clock,
            "earliest": rewind.clocks[0],
            "branches": rewind.branches,
            "guessing": self.guessing,
        }

    def pause(self) -> None:
        self.playing, self.stop_condition = False, None

    def finish_step(self) -> None:
        """Play until the step under way has ended."""
        self.playing, self.stop_condition = True, lambda _: True

    def train(self, seconds: float, at_most: float) -> None:
        run = self.session.run
        if (self.stop_condition(seconds) if self.stop_condition else run.advance_for(seconds, at_most)) or run.finished:
            self.pause()
        self.session.rewind.keep(full_speed=self.playing and at_most == float("inf"), crowd=self.session.crowd)

    def configure(self, wanted: Experiment) -> bool:
        if fresh := self.session.configure(wanted):
            self.pause()
            self._view_state.end_human_play()
        return fresh

    def branch(self, seconds: float) -> Generator[float, None, None]:
        with _refusable():
            if self.view_state.past is None:
                raise ValueError("Drag the timeline back first, to the moment at which to branch.")
            yield from self.session.branch(self.view_state.moment, seconds)

    def obey(self, control: Control | RunTo) -> None:
        session, view = self.session, self.view_state
        match control:
            case Press(kind="play"):
                if self.state == "finished":
                    session.reset()
                self._play()
            case RunTo():
                if control.clock > session.run.clock or session.run.replaying:
                    self._play(partial(self._approach, control.clock))
            case Press(kind="pause"):
                self.pause()
            case Press(kind="step") if view.past:
                view.nudge(forwards=True)
            case Press(kind="step") if session.run.mid_step:
                self.finish_step()
            case Press(kind="step") if session.must_start_workers:  # which needs a slot
                self._play(partial(self._approach, session.run.clock + 1))
            case Press(kind="step"):
                self.pause()
                view.end_human_play()
                if not session.run.finished:
                    session.run.advance(1)
                    session.rewind.keep()
            case Press(kind="reset"):
                self.pause()
                session.reset()
            case Look(kind="back") | Seek():
                self.pause()
                view.seek(control.clock, control.settled) if isinstance(control, Seek) else view.nudge(forwards=False)
            case Look(kind="present"):
                view.to_present()
            case Look(kind="reveal"):
                view.reveal()
            case Switch(kind="guess"):
                self.guessing = control.on
                view.reveal()  # what is on the screen has been seen
            case Switch(kind="game"):
                self.pause()
                view.begin_human_play() if control.on else view.end_human_play()
            case _:
                with _refusable():
                    self._attempt(control)

    def close(self) -> None:
        self._view_state.close()
        self.session.close()

    def _attempt(self, control: Control) -> None:
        session, view = self.session, self.view_state
        if view.past and not isinstance(control, Pick | ChooseAxes | Hold):
            view.to_present()
        match control:
            case Press(kind="episode"):
                self._play(stop_condition_for(session.run, "episode"))
            case Until():
                self._play(stop_condition_for(session.run, control.event, control.episode))
            case Press(kind="extend"):
                session.extend()
                self._play()
            case Press(kind="restore"):
                session.edit_map(None)
            case Paint() | SetReward():
                session.edit_map(control)
            case ChooseAxes():
                session.run.agent_views.choose_axes(control.across, control.upward)
            case Hold():
                session.run.agent_views.hold(control.axis, control.value)
            case Operate():
                self.pause()
                session.operate(control.operation)
                view.reveal(False)  # there is a new result to hide, though no step was taken
            case Pick():
                view.pick(control.state)
            case Move() if view.game:
                view.game.move(control.action)

    def _approach(self, clock: int, seconds: float) -> bool:
        run = self.session.run
        run.advance_for(seconds, max(clock - run.clock, 0))
        return run.clock >= clock

    def _play(self, stop_condition: StopCondition | None = None) -> None:
        self.view_state.to_present()
        self.playing = not self.session.run.finished
        self.stop_condition = stop_condition if self.playing else None
