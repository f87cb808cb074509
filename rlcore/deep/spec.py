"""The settings of the learners that approximate their values: tile coding and the DQN family."""

from typing import Annotated, Any, Literal

from pydantic import Field, field_validator

from rlcore.core.settings import Settings, setting

Width = Annotated[int, Field(ge=1, le=4096)]


def random_share(default: float, **conditions: Any) -> Any:
    help = "The chance of a random action. Too high wastes reward; too low may never find the better way."
    return setting(default, "Exploration ε", help, main=True, live=True, ge=0, le=1, **conditions)


def final_random_share(default: float, **conditions: Any) -> Any:
    help = "ε moves in a straight line to this. Empty keeps it constant."
    return setting(default, "Final ε", help, live=True, ge=0, le=1, **conditions)


class Approximation(Settings):
    epsilon: float = random_share(0.1)
    epsilon_end: float | None = final_random_share(0.0)
    decay_share: float = setting(
        0.3,
        "ε decays over",
        "The share of the budget after which ε is final. Too high leaves no time to refine; too low stops looking.",
        gt=0,
        le=1,
    )
    action_bins: int | None = setting(
        None,
        "Action levels",
        "Evenly spaced levels for each continuous action. Too few are clumsy; too many are slow to tell apart.",
        ge=2,
        le=101,
    )


class Networked(Settings):
    """What every learner with a network has."""

    hidden: tuple[Width, ...] = setting(
        (64, 64),
        "Hidden layers",
        "The width of each layer; none makes it linear. Too small cannot fit the task; too large is slow.",
        max_length=8,
    )
    pixels: bool = setting(
        False,
        "See the grid as pixels",
        "On a grid world, show a convolutional network a picture of the map in place of the cell's number.",
    )
    device: Literal["cpu", "auto", "cuda", "mps"] = setting(
        "cpu", "Device", "auto takes a GPU where there is one. That pays for large pictures, not for small networks."
    )
    threads: int | None = setting(
        1,
        "Threads",
        "Cores for one operation. More help with large pictures and slow small networks. Empty lets torch choose.",
        ge=1,
        le=256,
    )

    @field_validator("hidden", mode="before")
    @classmethod
    def widths(cls, given: Any) -> Any:
        """Also accept one width, or text such as "64,64"."""
        if isinstance(given, str):
            return given.strip("()[]").replace(",", " ").split()
        return (given,) if isinstance(given, int) else () if given is None else given


class Neural(Networked):
    """What every learner has that trains its network by gradient descent."""

    learning_rate: float = setting(
        2e-3,
        "Learning rate",
        "The size of the optimiser's steps. Too high forgets what it learned, or diverges; too low learns slowly.",
        main=True,
        live=True,
        gt=0,
        le=10,
    )
    learning_rate_end: float | None = setting(
        0.0,
        "Final learning rate",
        "The learning rate moves in a straight line to this over the whole budget. Empty keeps it constant.",
        live=True,
        ge=0,
        le=10,
    )
    max_gradient_norm: float | None = setting(
        None,
        "Gradient limit",
        "Longer gradients are shortened to this. Too low makes light of rare large errors. Empty sets no limit.",
        gt=0,
        le=1e6,
    )
