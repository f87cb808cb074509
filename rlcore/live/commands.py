"""What a viewer can ask of a running experiment. Commands are plain data."""

from collections.abc import Callable
from typing import Annotated, Any, Literal

from pydantic import Field, TypeAdapter

from rlcore.core.experiment import MAX_BUDGET, Experiment
from rlcore.core.grid import MAX_SIDE, Cell, Letter, Reward
from rlcore.core.model import Model

Speed = Literal["auto", "max"] | Annotated[float, Field(ge=1, le=1e9)]  # steps a second
Cells = Annotated[frozenset[Cell], Field(min_length=1, max_length=MAX_SIDE**2)]


class Press(Model):
    kind: Literal["play", "pause", "step", "episode", "reset", "extend", "restore"]


class Look(Model):
    """Go one step back, return to the present, or reveal a hidden result."""

    kind: Literal["back", "present", "reveal"]


class Seek(Model):
    kind: Literal["seek"] = "seek"
    clock: int = Field(ge=0)
    settled: bool = True  # false while the timeline is being dragged


class Branch(Model):
    """Continue training from the earlier step that is shown, with the present settings."""

    kind: Literal["branch"] = "branch"


class Until(Model):
    kind: Literal["until"] = "until"
    event: Literal["episode", "fall", "reward", "exploration", "parting"]
    episode: int | None = Field(None, ge=1, le=MAX_BUDGET)


class RunTo(Model):
    """Train at full speed up to this step, with every change that waits on the way."""

    clock: int = Field(ge=0)


class Pick(Model):
    """Plot this state's values over the run."""

    kind: Literal["pick"] = "pick"
    state: int | None = Field(ge=0)


class Switch(Model):
    """Turn on or off: hiding each update's result until it is revealed, or a person choosing the actions."""

    kind: Literal["guess", "game"]
    on: bool


class Move(Model):
    kind: Literal["move"] = "move"
    action: int | Annotated[tuple[Annotated[float, Field(ge=-1, le=1)], ...], Field(max_length=100)]


class SetSpeed(Model):
    kind: Literal["speed"] = "speed"
    speed: Speed


class Operate(Model):
    kind: Literal["operate"] = "operate"
    operation: str = Field(max_length=40)


class Paint(Model):
    kind: Literal["paint"] = "paint"
    cells: Cells
    letter: Letter


class SetReward(Model):
    kind: Literal["reward"] = "reward"
    cells: Cells
    reward: Reward


class ChooseAxes(Model):
    kind: Literal["axes"] = "axes"
    across: int = Field(ge=0)
    upward: int = Field(ge=0)


class Hold(Model):
    """Hold an input that is not on the map's axes at this value. With no axis, all return to a typical state."""

    kind: Literal["hold"] = "hold"
    axis: int | None = Field(ge=0)
    value: float = Field(0, ge=-1e30, le=1e30)


class Configure(Model):
    """Run this experiment: as a change to the current run where that is possible, else from the start."""

    experiment: Experiment
    opening: Callable[[], Any] | None = None  # gives the page's first run, if that is not a new one


class Acknowledge(Model):
    """The form now shows the settings in force, which are these. Later edits are differences from them."""

    experiment: Experiment


class Keep(Model):
    """Nobody is watching any more: pause the run, and put it under Recent as it is."""


class Close(Model):
    """Put the run under Recent, and release its environments and worker processes."""


# `Configure` can name any environment, so it comes from Python only, never from a browser.
Control = (
    Press
    | SetSpeed
    | Operate
    | Paint
    | SetReward
    | ChooseAxes
    | Hold
    | Look
    | Seek
    | Branch
    | Until
    | Pick
    | Switch
    | Move
)
Command = Control | RunTo | Configure | Acknowledge | Keep | Close
CONTROLS: TypeAdapter[Control] = TypeAdapter(Annotated[Control, Field(discriminator="kind")])
