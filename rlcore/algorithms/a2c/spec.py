"""What the catalogue knows of A2C."""

from typing import Any, Literal, Self

from rlcore.core.algorithm import Card
from rlcore.core.settings import setting
from rlcore.deep.on_policy.spec import Rollouts, advantage_decay, critic_factor, policy_method, rollout_length


class A2C(Rollouts):
    rollout_steps: int = rollout_length(8)
    estimator: Literal["gae", "n-step"] = setting(
        "gae", "Advantages", "From a blend of returns of every length (GAE), or from n-step returns."
    )
    lam: float = advantage_decay(0.95, {"estimator": ["gae"]})
    n_step: int = setting(
        5,
        "Steps n",
        "Real rewards summed before bootstrapping, up to the rollout's end. More spread news faster, but add noise.",
        when={"estimator": ["n-step"]},
        ge=1,
        le=100,
    )
    critic_rate_factor: float = critic_factor(1.0)
    replay_rollouts: int = setting(
        0,
        "Old rollouts",
        "Also learn from this many earlier rollouts. Other policies played them, so they bias the gradient.",
        ge=0,
        le=1000,
    )
    importance_weights: bool = setting(
        True, "Importance weights", "Count an old step for less if its action has become less likely since."
    )

    def revised(self, **given: Any) -> Self:
        """As for any settings. Given alone, `n_step` means n-step returns, and `lam` GAE."""
        if ("n_step" in given) != ("lam" in given):
            given = {"estimator": "n-step" if "n_step" in given else "gae"} | given
        return super().revised(**given)


A2C_SPEC = policy_method(
    name="a2c",
    title="A2C",
    summary="An actor-critic that learns from short stretches of several environments at once.",
    settings=A2C,
    learner="rlcore.algorithms.a2c.a2c:A2CLearner",
    card=Card(
        update=r"L = -\hat A \log \pi_\theta(a \mid s) - c\,H\big(\pi_\theta(\cdot \mid s)\big)",
        fails="It uses each step once, and nothing stops one large update from wrecking the policy.",
        paper="Mnih et al., *Asynchronous methods for deep reinforcement learning*, 2016",
    ),
)
