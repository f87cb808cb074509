"""What the catalogue knows of Actor-critic."""

from typing import Any, Self

from rlcore.core.algorithm import Card
from rlcore.core.settings import setting
from rlcore.deep.on_policy.spec import PolicyGradient, critic_factor, policy_method


class ActorCritic(PolicyGradient):
    lam: float = setting(
        0.0,
        "Trace decay λ",
        "How far back an error is passed. 0 updates the last step only; 1 is close to Monte Carlo.",
        main=True,
        ge=0,
        le=1,
    )
    critic_rate_factor: float = critic_factor(5.0)
    average_reward: bool = setting(
        False,
        "Average reward",
        "For tasks that never end: earn the most per step, with no discount. Endings count for nothing.",
        main=True,
    )
    average_rate: float = setting(
        0.01,
        "Step size of the average",
        "How fast the estimate of the reward per step moves. Too high is noisy; too low lags behind the policy.",
        live=True,
        when={"average_reward": [True]},
        gt=0,
        le=1,
    )

    def revised(self, **given: Any) -> Self:
        """As for any settings. Given alone, `gamma` means the discounted form, since the other has no use for it."""
        return super().revised(**({"average_reward": False} if "gamma" in given else {}) | given)


ACTOR_CRITIC_SPEC = policy_method(
    name="actor-critic",
    title="Actor-critic",
    summary="Learns at every step: a critic's surprise tells the actor whether its action was good.",
    settings=ActorCritic,
    learner="rlcore.algorithms.actor_critic.actor_critic:ActorCriticLearner",
    card=Card(
        update=r"\delta = r + \gamma\, V(s^\prime) - V(s) \qquad \theta \leftarrow \theta + "
        r"\alpha\,\delta\,\nabla_\theta \log \pi_\theta(a \mid s)",
        fails="A wrong critic misleads the actor, and successive steps are too alike for a network to learn from "
        "steadily.",
        paper="Barto, Sutton and Anderson, *Neuronlike adaptive elements that can solve difficult learning control "
        "problems*, 1983",
    ),
)
