"""The settings that methods with function approximation share."""

from typing import Annotated, Any, ClassVar, Literal

from pydantic import Field, field_validator

from rlcore.core.settings import Settings, Values, exploration_rate, final_exploration_rate, setting

SEED_SET = "rlcore.deep.loop.seed_set:SeedSet"  # what trains a deep learner

Width = Annotated[int, Field(ge=1, le=4096)]


def batch_size(**conditions: Any) -> Any:
    help = "Transitions in one update. Too few are noisy; too many are slow."
    return setting(64, "Batch size", help, ge=1, le=4096, search=(32, 64, 128, 256), **conditions)


def buffer_size(default: int, **conditions: Any) -> Any:
    help = "Transitions in the replay buffer. Too few forget how to recover from mistakes; too many keep stale ones."
    return setting(default, "Replay buffer size", help, ge=1, le=10**12, **conditions)


def learning_starts() -> Any:
    help = "Random steps before the first update. Too few overfit early data; too many waste the budget."
    return setting(500, "Learning starts", help, ge=0, le=10**9)


def random_hold() -> Any:
    help = "The mean number of steps for which a random action is repeated. More explore further, but less finely."
    return setting(1, "Random action repeat", help, ge=1, le=1000, search=(1, 2, 4, 10, 20, 40))


def train_every(default: int) -> Any:
    help = "Steps between updates. Fewer need less experience and more computation."
    return setting(default, "Train every", help, ge=1, le=10_000, search=(1, 2, 4, 8, 16))


def gradient_steps() -> Any:
    help = "Gradient steps each time it trains. More are more sample-efficient, but cost time and can overfit."
    return setting(1, "Gradient steps", help, ge=1, le=10_000)


def soft_update(**conditions: Any) -> Any:
    help = "How far a target network moves at each update (Polyak averaging). Too high is unstable; too low is slow."
    return setting(0.02, "Soft update τ", help, gt=0, le=1, search=(0.005, 0.01, 0.02, 0.05, 0.1, 0.2), **conditions)


def normalise_observations(default: bool = False) -> Any:
    help = "Standardise vector observations by their running mean and standard deviation."
    return setting(default, "Normalise observations", help)


def shift_observations() -> Any:
    help = "Before normalising, subtract a first observation, so that float32 keeps small changes to large numbers."
    return setting(False, "Shift observations", help)


def scale_rewards(default: bool = False) -> Any:
    help = "Divide rewards by their typical size, so that their scale does not matter. Values are shown unscaled."
    return setting(default, "Scale rewards", help)


class Approximation(Settings):
    epsilon: float = exploration_rate(0.1)
    epsilon_end: float | None = final_exploration_rate(0.0)
    decay_share: float = setting(
        0.3,
        "ε decay fraction",
        "The fraction of the budget over which ε decays. Too high leaves no time to exploit; too low explores little.",
        gt=0,
        le=1,
    )
    action_bins: int | None = setting(
        None,
        "Action bins",
        "Discretises each continuous action into this many values. Too few give coarse control; too many learn slowly.",
        ge=2,
        le=101,
    )


class Networked(Settings):
    """For any method with a network."""

    hidden: tuple[Width, ...] = setting(
        (64, 64),
        "Hidden layers",
        "The width of each layer; none makes it linear. Too small cannot fit the task; too large is slow.",
        max_length=8,
        search=((32,), (32, 32), (64, 64), (128, 128)),
    )
    pixels: bool = setting(
        False,
        "Pixel observations",
        "In a gridworld, give a convolutional network an image of the map instead of the cell's index.",
    )
    normalise_observations: bool = normalise_observations()
    shift_observations: bool = shift_observations()
    normalise_images: bool = setting(
        False, "Normalise images", "Standardise image observations by the running mean and std of all their pixels."
    )
    device: Literal["cpu", "auto", "cuda", "mps"] = setting(
        "cpu", "Device", "auto uses a GPU if there is one. That helps with large images, not with small networks."
    )
    threads: int | None = setting(
        1,
        "Threads",
        "CPU threads for torch, which trains only large networks, such as those for Atari. Empty lets torch choose.",
        ge=1,
        le=256,
    )

    in_unknown_units: ClassVar[Values] = dict.fromkeys(
        ("normalise_observations", "shift_observations", "normalise_images"), True
    )
    added_later: ClassVar[Values] = dict.fromkeys(in_unknown_units, False)

    @field_validator("hidden", mode="before")
    @classmethod
    def widths(cls, given: Any) -> Any:
        """Also accept one width, or text such as "64,64"."""
        if isinstance(given, str):
            return given.strip("()[]").replace(",", " ").split()
        return (given,) if isinstance(given, int) else () if given is None else given


class Neural(Networked):
    """For a network that is trained by gradient descent."""

    learning_rate: float = setting(
        2e-3,
        "Learning rate",
        "The optimiser's step size. Too high is unstable or diverges; too low learns slowly.",
        main=True,
        live=True,
        gt=0,
        le=10,
        search=(3e-5, 1e-4, 2e-4, 5e-4, 1e-3, 2e-3, 5e-3, 0.01, 0.02, 0.05, 0.1),
    )
    learning_rate_end: float | None = setting(
        0.0,
        "Final learning rate",
        "The learning rate changes linearly to this over the whole budget. Empty keeps it constant.",
        live=True,
        ge=0,
        le=10,
    )
    max_gradient_norm: float | None = setting(
        None,
        "Max gradient norm",
        "Gradients are clipped to this norm. Too low underweights rare large errors. Empty does not clip.",
        gt=0,
        le=1e6,
    )


class ScaledValues(Neural):
    """For the off-policy methods, whose networks learn values."""

    scale_rewards: bool = scale_rewards()

    in_unknown_units: ClassVar[Values] = Neural.in_unknown_units | {"scale_rewards": True}
    added_later: ClassVar[Values] = dict.fromkeys(in_unknown_units, False)
