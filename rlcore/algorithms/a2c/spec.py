"""A2C: settings, presets and card."""

from typing import Any, Literal, Self

from rlcore.core.algorithm import Card
from rlcore.core.settings import Presets, Values, lookahead, setting
from rlcore.deep.on_policy.presets import (
    CLIFFS,
    DEFAULT,
    GRADIENT_PRESETS,
)
from rlcore.deep.on_policy.spec import (
    Rollouts,
    advantage_decay,
    critic_factor,
    policy_method,
    rollout_length,
)
from rlcore.envs.presets import ATARI, NUMBERED


class A2C(Rollouts):
    rollout_steps: int = rollout_length(8)
    estimator: Literal["gae", "n-step"] = setting(
        "gae",
        "Advantage estimator",
        "Generalised advantage estimation (GAE), or n-step returns up to the rollout's end.",
    )
    lam: float = advantage_decay(0.95, {"estimator": ["gae"]})
    n_step: int = lookahead(5, main=False, when={"estimator": ["n-step"]})
    critic_rate_factor: float = critic_factor(1.0)
    replay_rollouts: int = setting(
        0,
        "Replayed rollouts",
        "Also learn from this many earlier rollouts. They are off-policy, so they bias the gradient.",
        ge=0,
        le=1000,
    )
    importance_weights: bool = setting(
        True, "Importance weights", "Down-weight a replayed transition if its action has become less likely since."
    )

    def revised(self, **given: Any) -> Self:
        """As for any settings. Given alone, `n_step` means n-step returns, and `lam` GAE."""
        if ("n_step" in given) != ("lam" in given):
            given = {"estimator": "n-step" if "n_step" in given else "gae"} | given
        return super().revised(**given)


_NETWORK: Values = {"n_envs": 4, "rollout_steps": 32, "learning_rate": 2e-3, "critic_rate_factor": 3}
_TABLE: Values = {"n_envs": 4, "rollout_steps": 16, "lam": 0.8, "learning_rate": 0.1, "critic_rate_factor": 0.5}
PRESETS: Presets = {
    DEFAULT: _NETWORK,
    NUMBERED: _TABLE,
    CLIFFS: _TABLE | {"steps": 200_000, "lam": 0.5, "learning_rate": 0.05},
    # The states look alike, so a critic cannot tell a good step from a bad one: only real returns can (λ = 1).
    "short-corridor": _TABLE | {"lam": 1.0, "n_envs": 1, "rollout_steps": 256},
    "CartPole-v1": _NETWORK | {
        "steps": 100_000, "critic_rate_factor": 10, "normalise_observations": True,
    },
    "Acrobot-v1": _NETWORK | {"steps": 40_000, "lam": 0.9},
    "Pendulum-v1": _NETWORK | {"steps": 300_000, "lam": 0.9},
    "puck": _NETWORK | {"lam": 0.9, "learning_rate": 0.01},
    "catch": _NETWORK | {"rollout_steps": 9, "learning_rate": 5e-3, "critic_rate_factor": 1},
    ATARI: {"n_envs": 4, "rollout_steps": 32, "critic_rate_factor": 1},
}  # fmt: skip

A2C_SPEC = policy_method(
    name="a2c",
    title="A2C",
    summary="An actor-critic that learns from short rollouts in several parallel environments.",
    settings=A2C,
    learner="rlcore.algorithms.a2c.a2c:A2CLearner",
    explainer="rlcore.algorithms.a2c.explain:A2CExplainer",
    presets=(GRADIENT_PRESETS, PRESETS),
    card=Card(
        update=r"L = -\hat A \log \pi_\theta(a \mid s) - c\,H\big(\pi_\theta(\cdot \mid s)\big)",
        fails="It uses each transition once, and nothing stops one large update from ruining the policy.",
        paper="Mnih et al., *Asynchronous methods for deep reinforcement learning*, 2016",
    ),
)
