"""The settings that off-policy actor-critics share. Actions and their noise are on a scale of −1 … 1."""

from functools import partial
from typing import Any, Literal, Self

from rlcore.core.algorithm import Algorithm
from rlcore.core.memory_needs import estimator
from rlcore.core.settings import lookahead, setting
from rlcore.deep.spec import (
    SEED_SET,
    ScaledValues,
    batch_size,
    buffer_size,
    gradient_steps,
    learning_starts,
    random_hold,
    soft_update,
    train_every,
)


def actor_rate_setting(default: float, search: tuple[float, ...] = (0.1, 0.3, 1.0)) -> Any:
    help = "The actor's learning rate, as a multiple of the critic's. Too high exploits its errors; too low lags."
    return setting(default, "Actor's learning rate factor", help, live=True, gt=0, le=100)


class OffPolicy(ScaledValues):
    actor_rate: float = actor_rate_setting(1.0)
    n_step: int = lookahead(1, main=False)
    learning_starts: int = learning_starts()
    random_hold: int = random_hold()
    train_every: int = train_every(1)


class WithReplay(OffPolicy):
    """With a replay buffer and target networks."""

    batch_size: int = batch_size()
    buffer_size: int = buffer_size(200_000)
    gradient_steps: int = gradient_steps()
    tau: float = soft_update(live=True)

    def revised(self, **given: Any) -> Self:
        """As for any settings. Given alone, `train_every` means one update each time."""
        return super().revised(**({"gradient_steps": 1} if "train_every" in given else {}) | given)


class Deterministic(OffPolicy):
    noise: Literal["gaussian", "ornstein-uhlenbeck", "parameter"] = setting(
        "gaussian",
        "Exploration noise",
        "Independent noise on each action, noise correlated in time, or noise on the actor's weights.",
        main=True,
    )
    noise_scale: float = setting(
        0.2,
        "Noise σ",
        "The std of the action noise; 1 is half the action's range. Too high acts at random; too low does not explore.",
        main=True,
        live=True,
        ge=0,
        le=10,
        search=(0.05, 0.1, 0.2, 0.4, 0.8),
    )
    noise_pull: float = setting(
        0.15,
        "Mean reversion θ",
        "The fraction of the Ornstein–Uhlenbeck noise that decays at each step. 1 is independent noise.",
        when={"noise": ["ornstein-uhlenbeck"]},
        gt=0,
        le=1,
    )


off_policy_memory = partial(estimator, "rlcore.deep.off_policy.memory:needs")
continuous_method = partial(
    Algorithm,
    family="continuous",
    trained_by=SEED_SET,
    explainer="rlcore.deep.off_policy.explain:CriticExplainer",
    learns_from="off-policy",
    actions="continuous",
    memory=off_policy_memory(),
)
