"""SAC: settings, presets and card."""

from typing import Literal

from rlcore.core.algorithm import Card
from rlcore.core.settings import Presets, setting
from rlcore.deep.off_policy.presets import OFF_POLICY_PRESETS, REPLAY_PRESETS
from rlcore.deep.off_policy.spec import WithReplay, continuous_method, off_policy_memory


class SAC(WithReplay):
    entropy_weight: float = setting(
        0.2,
        "Temperature α",
        "The weight of the entropy; its initial value, if learned. Too high stays random; too low stops exploring.",
        main=True,
        gt=0,
        le=1000,
    )
    learn_entropy_weight: bool = setting(
        True, "Learn the temperature", "Adjust α so that the policy keeps the target entropy.", main=True, live=True
    )
    target_entropy: float = setting(
        -1.0,
        "Target entropy",
        "Per action dimension, scaled to −1 … 1; uniform has 0.69. Too high stays random; too low stops exploring.",
        live=True,
        when={"learn_entropy_weight": [True]},
        ge=-6,
        le=0.65,
        search=(-3.0, -2.0, -1.0, -0.5, 0.0),
    )
    actor_gradient: Literal["reparameterised", "score-function"] = setting(
        "reparameterised",
        "Actor's gradient",
        "Differentiate Q through the action, or weight log-probabilities by Q as REINFORCE does (higher variance).",
        live=True,
    )
    baseline: bool = setting(
        True,
        "Baseline",
        "Subtract the greedy action's value. Off, the gradient has the same mean and far higher variance.",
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
    summary="Maximises reward plus the policy's entropy, with twin critics and a learned temperature.",
    settings=SAC,
    learner="rlcore.algorithms.sac.sac:SACLearner",
    explainer="rlcore.algorithms.sac.explain:SACExplainer",
    memory=off_policy_memory(twins=2, outputs_per_action=2),
    presets=(OFF_POLICY_PRESETS, REPLAY_PRESETS, PRESETS),
    tuned_by_default=True,
    card=Card(
        update=r"y = r + \gamma\,\big(\min_{i=1,2} Q_i^{-}(s^\prime,a^\prime) - \alpha \log \pi(a^\prime \mid "
        r"s^\prime)\big) \qquad a^\prime \sim \pi(\cdot \mid s^\prime)",
        fails="Its updates are the costliest here, and its noise is independent at each step, so it explores locally.",
        paper="Haarnoja, Zhou, Abbeel and Levine, *Soft actor-critic: off-policy maximum entropy deep reinforcement"
        " learning with a stochastic actor*, 2018",
    ),
)
