"""What a viewer can ask of a running experiment. Commands are plain data."""

from typing import Annotated, Literal

from pydantic import Field, TypeAdapter

from rlcore.spec.base import Model
from rlcore.spec.experiment import Experiment
from rlcore.spec.grid import MAX_SIDE, Cell, Letter, Reward

Speed = Literal["auto", "max"] | Annotated[float, Field(ge=1, le=1e9)]  # steps a second
Cells = Annotated[frozenset[Cell], Field(min_length=1, max_length=MAX_SIDE**2)]


class Press(Model):
    kind: Literal["play", "pause", "step", "episode", "reset", "extend", "restore"]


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


class Configure(Model):
    """Run this experiment: as a change to the current run where that is possible, else from the start."""

    experiment: Experiment


# `Configure` can name any environment, so it comes from Python only, never from a browser.
Control = Press | SetSpeed | Operate | Paint | SetReward | ChooseAxes
Command = Control | Configure
CONTROLS: TypeAdapter[Control] = TypeAdapter(Annotated[Control, Field(discriminator="kind")])
