"""REINFORCE: settings, presets and card."""

from typing import Literal

from rlcore.core.algorithm import Card
from rlcore.core.settings import Presets, Values, setting
from rlcore.deep.on_policy.presets import (
    CLIFFS,
    COSTLY_STEPS,
    DEFAULT,
    GRADIENT_PRESETS,
)
from rlcore.deep.on_policy.spec import PolicyGradient, critic_factor, policy_method
from rlcore.envs.presets import ATARI, NUMBERED


class Reinforce(PolicyGradient):
    returns: Literal["to-go", "episode"] = setting(
        "to-go",
        "Returns",
        "Weight an action by the reward-to-go, or by the whole episode's return, which only adds variance.",
        main=True,
    )
    baseline: Literal["learned", "mean", "none"] = setting(
        "learned",
        "Baseline",
        "Subtracted from the return to reduce variance: a learned value function, the mean of recent returns, or 0.",
        main=True,
    )
    critic_rate_factor: float = critic_factor(3.0, {"baseline": ["learned"]})
    batch_episodes: int = setting(
        1, "Episodes in a batch", "Episodes in one update. Too few are noisy; too many learn slowly.", ge=1, le=1000
    )
    max_wait: int = setting(
        2000,
        "Max steps before update",
        "Steps per episode of a batch, after which it updates even if unfinished. Too few miss late rewards.",
        ge=1,
        le=1_000_000,
    )
    discount_updates: bool = setting(
        False,
        "Weight step t by γᵗ",
        "Gives the exact gradient of the start state's value, but learns little about late states.",
    )


_NETWORK: Values = {"hidden": (32,), "learning_rate": 8e-3, "critic_rate_factor": 4}
_TABLE: Values = {"learning_rate": 0.1, "critic_rate_factor": 0.5, "max_wait": 100}
PRESETS: Presets = {
    DEFAULT: _NETWORK,
    NUMBERED: _TABLE,
    CLIFFS: _TABLE | {"steps": 600_000, "entropy_bonus": 4.0, "critic_rate_factor": 10},
    COSTLY_STEPS: _TABLE | {"steps": 60_000},
    "short-corridor": {"optimiser": "sgd", "scale_rewards": False, "learning_rate": 2**-9, "critic_rate_factor": 4},
    "Blackjack-v1": _NETWORK | {"batch_episodes": 50},
    "CartPole-v1": _NETWORK | {"steps": 30_000, "critic_rate_factor": 8},
    "Pendulum-v1": _NETWORK | {"steps": 300_000, "hidden": (32, 32)},
    "catch": {"batch_episodes": 4, "max_wait": 50, "learning_rate": 5e-3, "critic_rate_factor": 1},
    ATARI: {"critic_rate_factor": 1},
}

REINFORCE_SPEC = policy_method(
    name="reinforce",
    title="REINFORCE",
    summary="Plays whole episodes, then makes each action likelier in proportion to the return that followed.",
    settings=Reinforce,
    learner="rlcore.algorithms.reinforce.reinforce:ReinforceLearner",
    explainer="rlcore.algorithms.reinforce.explain:ReinforceExplainer",
    presets=(GRADIENT_PRESETS, PRESETS),
    card=Card(
        update=r"\theta \leftarrow \theta + \alpha\,\big(G_t - b(s_t)\big)\,\nabla_\theta \log \pi_\theta(a_t \mid "
        "s_t)",
        fails="Returns have high variance, so it needs many episodes, and it can converge to a local optimum.",
        paper="Williams, *Simple statistical gradient-following algorithms for connectionist reinforcement "
        "learning*, 1992",
    ),
)
