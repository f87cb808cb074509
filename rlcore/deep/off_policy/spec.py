"""The settings that off-policy actor-critics share. Actions and their noise are on a scale of −1 … 1."""

from functools import partial
from typing import Any, Literal, Self

from rlcore.core.algorithm import Algorithm
from rlcore.core.memory_needs import estimator
from rlcore.core.settings import setting
from rlcore.deep.spec import Neural


def learning_starts_setting(default: int) -> Any:
    help = "Random steps before the first update. Too few overfit the first moves; too many waste the budget."
    return setting(default, "Learning starts", help, ge=0, le=10**9)


def actor_rate_setting(default: float) -> Any:
    help = "The actor's learning rate, as a share of the critic's. Too high chases the critic's errors; too low lags."
    return setting(default, "Actor's rate", help, live=True, gt=0, le=100)


class OffPolicy(Neural):
    actor_rate: float = actor_rate_setting(1.0)
    n_step: int = setting(
        1, "Steps n", "Real rewards summed before bootstrapping. More spreads news faster, but adds bias.", ge=1, le=100
    )
    learning_starts: int = learning_starts_setting(500)
    random_hold: int = setting(
        1,
        "Hold random actions",
        "The steps that a random action lasts before learning starts. Too few only dither; too many are reckless.",
        ge=1,
        le=1000,
    )
    train_every: int = setting(
        1, "Train every", "Steps between updates. Fewer need less experience and more computing.", ge=1, le=10_000
    )


class WithReplay(OffPolicy):
    """With a replay and target networks."""

    batch_size: int = setting(
        64, "Batch size", "Steps in one update. Too few are noisy; too many are slow.", ge=1, le=4096
    )
    buffer_size: int = setting(
        200_000,
        "Replay size",
        "Steps remembered. Too few forget how to recover from mistakes; too many keep stale experience.",
        ge=1,
        le=10**12,
    )
    gradient_steps: int = setting(
        1, "Updates each time", "More get more out of each step, but cost time and can overfit.", ge=1, le=10_000
    )
    tau: float = setting(
        0.02,
        "Drift τ",
        "How far the targets move at each update. Too high makes them restless; too low spreads news slowly.",
        live=True,
        gt=0,
        le=1,
    )

    def revised(self, **given: Any) -> Self:
        """As for any settings. Given alone, `train_every` means one update each time."""
        return super().revised(**({"gradient_steps": 1} if "train_every" in given else {}) | given)


class Deterministic(OffPolicy):
    noise: Literal["gaussian", "ornstein-uhlenbeck", "parameter"] = setting(
        "gaussian",
        "Exploration noise",
        "Fresh noise on each action, noise that drifts and so builds momentum, or noise on the actor's weights.",
        main=True,
    )
    noise_scale: float = setting(
        0.2,
        "Noise σ",
        "How far the noise moves an action; 1 is half its range. Too high is all chance; too low learns nothing new.",
        main=True,
        live=True,
        ge=0,
        le=10,
    )
    noise_pull: float = setting(
        0.15,
        "Pull to zero θ",
        "The share of the drifting noise that fades at each step. Too high only dithers; too low hardly changes.",
        when={"noise": ["ornstein-uhlenbeck"]},
        gt=0,
        le=1,
    )


continuous_method = partial(
    Algorithm,
    family="continuous",
    learns_from="off-policy",
    actions="continuous",
    memory=estimator("rlcore.deep.off_policy.memory:needs"),
)
