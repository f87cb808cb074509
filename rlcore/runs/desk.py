"""What each of a viewer's controls does to the run, and to what is shown of it."""

from collections.abc import Generator, Iterator
from contextlib import contextmanager
from functools import partial

from rlcore.runs.bench import Bench
from rlcore.runs.commands import (
    ChooseAxes,
    Control,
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
from rlcore.runs.goals import Goal, goal_for
from rlcore.runs.reading import Part
from rlcore.runs.viewpoint import Viewpoint
from rlcore.spec.experiment import Experiment


class Refusal(ValueError):
    """A control did nothing, and the run is as it was."""


@contextmanager
def _refusable() -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        raise Refusal(str(error)) from None


class Desk:
    def __init__(self, bench: Bench) -> None:
        self.bench = bench
        self.playing = self.guessing = False
        self.goal: Goal | None = None  # while playing towards one, flat out
        self._viewpoint = Viewpoint(bench)

    @property
    def viewpoint(self) -> Viewpoint:
        """Each run has its own. A game goes on in the next run."""
        if (old := self._viewpoint).run is not self.bench.run:
            self._viewpoint = Viewpoint(self.bench)
            if old.game:
                self._viewpoint.begin_game()
            old.close()
        return self._viewpoint

    @property
    def state(self) -> str:
        view = self.viewpoint
        over = self.bench.run.finished and not view.past and not view.game
        return "playing" if self.playing else "finished" if over else "paused"

    def status(self) -> Part:
        past, rewind = self.viewpoint.past, self.bench.rewind
        return {
            "moment": past and past.clock,
            "earliest": rewind.clocks[0],
            "branches": rewind.branches,
            "guessing": self.guessing,
        }

    def pause(self) -> None:
        self.playing, self.goal = False, None

    def finish_step(self) -> None:
        """Play until the step under way has ended."""
        self.playing, self.goal = True, lambda _: True

    def train(self, seconds: float, at_most: float) -> None:
        run = self.bench.run
        if (self.goal(seconds) if self.goal else run.advance_for(seconds, at_most)) or run.finished:
            self.pause()
        self.bench.rewind.keep(flat_out=self.playing and at_most == float("inf"))

    def configure(self, wanted: Experiment) -> bool:
        if fresh := self.bench.configure(wanted):
            self.pause()
            self._viewpoint.end_game()
        return fresh

    def branch(self, seconds: float) -> Generator[float, None, None]:
        with _refusable():
            if self.viewpoint.past is None:
                raise ValueError("Drag the timeline back first, to the moment at which to branch.")
            yield from self.bench.branch(self.viewpoint.moment, seconds)

    def obey(self, control: Control | RunTo) -> None:
        bench, view = self.bench, self.viewpoint
        match control:
            case Press(kind="play"):
                if self.state == "finished":
                    bench.reset()
                self._play()
            case RunTo():
                if control.clock > bench.run.clock or bench.run.replaying:
                    self._play(partial(self._approach, control.clock))
            case Press(kind="pause"):
                self.pause()
            case Press(kind="step") if view.past:
                view.nudge(forwards=True)
            case Press(kind="step") if bench.run.mid_step:
                self.finish_step()
            case Press(kind="step") if not all(learner.is_warm for learner in bench.run.learners):
                self._play(partial(self._approach, bench.run.clock + 1))  # its workers need a place
            case Press(kind="step"):
                self.pause()
                view.end_game()
                if not bench.run.finished:
                    bench.run.advance(1)
                    bench.rewind.keep()
            case Press(kind="reset"):
                self.pause()
                bench.reset()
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
                view.begin_game() if control.on else view.end_game()
            case _:
                with _refusable():
                    self._attempt(control)

    def close(self) -> None:
        self._viewpoint.close()
        self.bench.close()

    def _attempt(self, control: Control) -> None:
        bench, view = self.bench, self.viewpoint
        if view.past and not isinstance(control, Pick | ChooseAxes):
            view.to_present()
        match control:
            case Press(kind="episode"):
                self._play(goal_for(bench.run, "episode"))
            case Until():
                self._play(goal_for(bench.run, control.event, control.episode))
            case Press(kind="extend"):
                bench.extend()
                self._play()
            case Press(kind="restore"):
                bench.edit_map(None)
            case Paint() | SetReward():
                bench.edit_map(control)
            case ChooseAxes():
                bench.run.exhibit.choose_axes(control.across, control.upward)
            case Operate():
                self.pause()
                bench.operate(control.operation)
                view.reveal(False)  # a new result, though the clock stands still
            case Pick():
                view.pick(control.state)
            case Move() if view.game:
                view.game.move(control.action)

    def _approach(self, clock: int, seconds: float) -> bool:
        run = self.bench.run
        run.advance_for(seconds, max(clock - run.clock, 0))
        return run.clock >= clock

    def _play(self, goal: Goal | None = None) -> None:
        self.viewpoint.to_present()
        self.playing = not self.bench.run.finished
        self.goal = goal if self.playing else None
