"""Actor-critic: settings, presets and card."""

from typing import Any, Self

from rlcore.core.algorithm import Card
from rlcore.core.settings import Presets, Values, setting, trace_decay
from rlcore.deep.on_policy.presets import (
    CLIFFS,
    COSTLY_STEPS,
    DEFAULT,
    GRADIENT_PRESETS,
    LANDERS,
    TINY,
)
from rlcore.deep.on_policy.spec import PolicyGradient, critic_factor, policy_method
from rlcore.envs.presets import ATARI, NUMBERED


class ActorCritic(PolicyGradient):
    lam: float = trace_decay(0.0)
    critic_rate_factor: float = critic_factor(5.0)
    average_reward: bool = setting(
        False,
        "Average reward",
        "For continuing tasks: maximise the reward per step, with no discount. Episode ends are ignored.",
        main=True,
    )
    average_rate: float = setting(
        0.01,
        "Average reward's step size",
        "How fast the estimate of the reward per step moves. Too high is noisy; too low lags behind the policy.",
        live=True,
        when={"average_reward": [True]},
        gt=0,
        le=1,
    )

    def revised(self, **given: Any) -> Self:
        """As for any settings. Given alone, `gamma` means the discounted form, since the other has no use for it."""
        return super().revised(**({"average_reward": False} if "gamma" in given else {}) | given)


_NETWORK: Values = {"steps": 20_000, "hidden": (32,), "lam": 0.9, "learning_rate": 4e-4, "critic_rate_factor": 8}
_TABLE: Values = {"steps": 12_000, "optimiser": "sgd", "lam": 0.7, "learning_rate": 1.0, "critic_rate_factor": 0.2}
_UNSCALED = _TABLE | {"scale_rewards": False, "learning_rate": 0.1, "critic_rate_factor": 2}
PRESETS: Presets = {
    DEFAULT: _NETWORK,
    NUMBERED: _TABLE,
    TINY: _TABLE | {"steps": 5000},
    CLIFFS: _UNSCALED | {"steps": 150_000, "lam": 0.0, "learning_rate": 0.01, "entropy_bonus": 3.0},
    COSTLY_STEPS: _UNSCALED | {"steps": 20_000},
    "jump-grid": _UNSCALED | {"average_reward": True, "learning_rate": 0.05, "critic_rate_factor": 3},
    # The states look alike, so a critic cannot tell a good step from a bad one: only real returns can (λ = 1).
    "short-corridor": _UNSCALED | {"lam": 1.0, "learning_rate": 2**-10, "critic_rate_factor": 1},
    "FrozenLake-v1": _TABLE | {"steps": 30_000},
    "FrozenLake8x8-v1": _TABLE | {"steps": 100_000},
    "Taxi-v4": _UNSCALED | {"steps": 150_000},
    "CartPole-v1": _NETWORK | {"steps": 12_000, "normalise_observations": True},
    "Pendulum-v1": _NETWORK | {"steps": 60_000, "hidden": (32, 32)},
    "puck": _NETWORK | {"steps": 8000, "lam": 0.8, "learning_rate": 1e-3},
    LANDERS: _NETWORK | {"steps": 100_000},
    "catch": {"steps": 25_000, "lam": 0.7, "learning_rate": 1e-3, "critic_rate_factor": 1},
    ATARI: {"lam": 0.9, "critic_rate_factor": 1},
}

ACTOR_CRITIC_SPEC = policy_method(
    name="actor-critic",
    title="Actor-critic",
    summary="Learns at every step: the critic's TD error tells the actor whether its action was good.",
    settings=ActorCritic,
    learner="rlcore.algorithms.actor_critic.actor_critic:ActorCriticLearner",
    explainer="rlcore.algorithms.actor_critic.explain:ActorCriticExplainer",
    presets=(GRADIENT_PRESETS, PRESETS),
    card=Card(
        update=r"\delta = r + \gamma\, V(s^\prime) - V(s) \qquad \theta \leftarrow \theta + "
        r"\alpha\,\delta\,\nabla_\theta \log \pi_\theta(a \mid s)",
        fails="A wrong critic misleads the actor, and successive steps are so correlated that a network is unstable.",
        paper="Barto, Sutton and Anderson, *Neuronlike adaptive elements that can solve difficult learning control "
        "problems*, 1983",
    ),
)
