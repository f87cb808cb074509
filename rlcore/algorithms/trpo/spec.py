"""TRPO: settings, presets and card."""

from rlcore.core.algorithm import Card
from rlcore.core.settings import Presets, Values, setting
from rlcore.deep.on_policy.presets import (
    CLIFFS,
    COSTLY_STEPS,
    DEFAULT,
    EPOCH_PRESETS,
    GRADIENT_PRESETS,
    LANDERS,
)
from rlcore.deep.on_policy.spec import Epochs, on_policy_memory, policy_method
from rlcore.envs.presets import ATARI, NUMBERED


class TRPO(Epochs):
    """Its learning rate, epochs and minibatches are the critic's."""

    learning_rate: float = setting(
        3e-3,
        "Critic's learning rate",
        "For the critic only: the KL limit sizes the actor's steps. Too high is unstable; too low misleads the actor.",
        live=True,
        gt=0,
        le=10,
    )
    max_kl: float = setting(
        0.01,
        "KL limit δ",
        "The trust region: the largest KL divergence of one update. Too high is unstable; too low learns slowly.",
        main=True,
        live=True,
        gt=0,
        le=10,
    )
    max_kl_end: float | None = setting(
        1e-3,
        "Final KL limit",
        "The KL limit changes linearly to this over the whole budget. Empty keeps it constant.",
        live=True,
        gt=0,
        le=10,
    )
    cg_steps: int = setting(
        10, "Conjugate gradient steps", "1 gives the plain gradient's direction; more, the natural one.", ge=1, le=100
    )
    damping: float = setting(
        0.1,
        "Damping",
        "Added to the Fisher matrix's diagonal. Too high gives the plain gradient; too low amplifies noise.",
        ge=0,
        le=100,
    )


_TABLE: Values = {"max_kl": 0.02, "damping": 0.01}
PRESETS: Presets = {
    DEFAULT: {"rollout_steps": 128, "epochs": 5},
    NUMBERED: _TABLE,
    CLIFFS: _TABLE | {"steps": 200_000, "lam": 0.5, "max_kl": 0.01},
    COSTLY_STEPS: _TABLE | {"steps": 60_000},
    "short-corridor": _TABLE | {"max_kl": 0.01, "max_kl_end": 1e-5},
    "CartPole-v1": {
        "steps": 60_000, "rollout_steps": 64, "epochs": 10, "batch_size": 512, "learning_rate": 0.005, "max_kl": 0.01,
        "max_kl_end": 1e-4, "gamma": 0.99, "lam": 0.9, "normalise_observations": True,
    },
    # Whole episodes: a batch of nothing but balancing would leave the swing-up outside the trust region.
    "Pendulum-v1": {
        "steps": 96_000, "rollout_steps": 200, "batch_size": 400, "learning_rate": 0.012, "max_kl": 0.03, "gamma": 0.97,
    },
    "puck": {"epochs": 5, "n_envs": 24},  # on a smaller batch, a seed now and then ends far from the mark
    (*LANDERS, "catch", ATARI): {},
}  # fmt: skip

TRPO_SPEC = policy_method(
    name="trpo",
    title="TRPO",
    summary="Takes the largest step that changes the policy by no more than a set KL divergence.",
    settings=TRPO,
    learner="rlcore.algorithms.trpo.trpo:TRPOLearner",
    explainer="rlcore.algorithms.trpo.explain:TRPOExplainer",
    memory=on_policy_memory(passes=4),  # it takes a second derivative
    presets=(GRADIENT_PRESETS, EPOCH_PRESETS, PRESETS),
    card=Card(
        update=r"\max_\theta\; \mathbb{E}\Big[\tfrac{\pi_\theta(a \mid s)}{\pi_\text{old}(a \mid s)}\,\hat A\Big] "
        r"\quad \text{such that} \quad \mathbb{E}\big[\mathrm{KL}(\pi_\text{old} \,\|\, \pi_\theta)\big] \le "
        r"\delta",
        fails="It needs large batches to estimate the curvature, and takes one step for each.",
        paper="Schulman, Levine, Moritz, Jordan and Abbeel, *Trust region policy optimization*, 2015",
    ),
)
