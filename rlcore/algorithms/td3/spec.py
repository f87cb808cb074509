"""TD3: settings, presets and card."""

from rlcore.algorithms.ddpg.spec import DDPG
from rlcore.core.algorithm import Card
from rlcore.core.settings import setting
from rlcore.deep.off_policy.presets import NOISE_PRESETS, OFF_POLICY_PRESETS, REPLAY_PRESETS
from rlcore.deep.off_policy.spec import continuous_method, off_policy_memory


class TD3(DDPG):
    policy_delay: int = setting(
        2,
        "Policy delay",
        "Critic updates for each update of the actor and targets. 1 follows inaccurate values; too many learn slowly.",
        main=True,
        live=True,
        ge=1,
        le=100,
    )
    target_noise: float = setting(
        0.2,
        "Target noise",
        "Target policy smoothing: noise on the next action. 0 lets the actor exploit spikes in Q; too high blurs Q.",
        live=True,
        ge=0,
        le=10,
    )
    target_noise_limit: float = setting(
        0.5, "Target noise clip", "The target noise is clipped to ± this.", live=True, ge=0, le=2
    )


TD3_SPEC = continuous_method(
    name="td3",
    title="TD3",
    summary="DDPG with the minimum of two critics, target policy smoothing, and delayed actor updates.",
    settings=TD3,
    learner="rlcore.algorithms.td3.td3:TD3Learner",
    explainer="rlcore.algorithms.td3.explain:TD3Explainer",
    memory=off_policy_memory(twins=2),
    presets=(OFF_POLICY_PRESETS, REPLAY_PRESETS, NOISE_PRESETS, {"Pendulum-v1": {"actor_rate": 0.3}}),
    card=Card(
        update=r"y = r + \gamma \min_{i=1,2} Q_i^{-}\big(s^\prime, \mu^{-}(s^\prime) + \varepsilon\big)",
        fails="The minimum of two critics underestimates, and it explores only by adding noise to the action.",
        paper="Fujimoto, van Hoof and Meger, *Addressing function approximation error in actor-critic methods*, 2018",
    ),
)
