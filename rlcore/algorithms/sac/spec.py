"""SAC: settings, presets and card."""

from typing import Literal

from rlcore.core.algorithm import Card
from rlcore.core.settings import Presets, setting
from rlcore.deep.off_policy.presets import OFF_POLICY_PRESETS, REPLAY_PRESETS
from rlcore.deep.off_policy.spec import WithReplay, continuous_method


class SAC(WithReplay):
    entropy_weight: float = setting(
        0.2,
        "Temperature α",
        "What randomness is worth, at first if it is learned. Too high never commits; too low stops exploring.",
        main=True,
        gt=0,
        le=1000,
    )
    learn_entropy_weight: bool = setting(
        True, "Learn the temperature", "Move α so that the policy keeps the target entropy.", main=True, live=True
    )
    target_entropy: float = setting(
        -1.0,
        "Target entropy",
        "For each action, scaled to −1 … 1; uniform has 0.69. Too high stays clumsy; too low stops exploring.",
        live=True,
        when={"learn_entropy_weight": [True]},
        ge=-6,
        le=0.65,
    )
    actor_gradient: Literal["reparameterised", "score-function"] = setting(
        "reparameterised",
        "Actor's gradient",
        "Follow the critic's slope through the action, or weigh actions by their value as REINFORCE does: noisier.",
        live=True,
    )
    baseline: bool = setting(
        True,
        "Baseline",
        "Weigh an action against the greedy one's value. Off, the gradient is the same on average and far noisier.",
        live=True,
        when={"actor_gradient": ["score-function"]},
    )


PRESETS: Presets = {
    "Pendulum-v1": {"actor_rate": 0.5},
    "MountainCarContinuous-v0": {"entropy_weight": 0.05, "actor_rate": 1.0},
}

SAC_SPEC = continuous_method(
    name="sac",
    title="SAC",
    summary="Earns reward while staying as random as it can afford, with twin critics and a learned temperature.",
    settings=SAC,
    learner="rlcore.algorithms.sac.sac:SACLearner",
    presets=(OFF_POLICY_PRESETS, REPLAY_PRESETS, PRESETS),
    card=Card(
        update=r"y = r + \gamma\,\big(\min_{i=1,2} Q_i^{-}(s^\prime,a^\prime) - \alpha \log \pi(a^\prime \mid "
        r"s^\prime)\big) \qquad a^\prime \sim \pi(\cdot \mid s^\prime)",
        fails="Its updates are the costliest here, and its randomness is fresh at each step, so it builds no momentum.",
        paper="Haarnoja, Zhou, Abbeel and Levine, *Soft actor-critic: off-policy maximum entropy deep reinforcement"
        " learning with a stochastic actor*, 2018",
    ),
)
