"""TD3: settings, presets and card."""

from rlcore.algorithms.ddpg.spec import DDPG
from rlcore.core.algorithm import Card
from rlcore.core.settings import setting
from rlcore.deep.off_policy.presets import NOISE_PRESETS, OFF_POLICY_PRESETS, REPLAY_PRESETS
from rlcore.deep.off_policy.spec import continuous_method


class TD3(DDPG):
    policy_delay: int = setting(
        2,
        "Actor's delay",
        "Updates of the critics to one of the actor and targets. 1 chases unsettled values; too many learn slowly.",
        main=True,
        live=True,
        ge=1,
        le=100,
    )
    target_noise: float = setting(
        0.2,
        "Target noise",
        "Blurs the next action in a target. 0 lets the actor exploit spikes in Q; too high hides fine control.",
        live=True,
        ge=0,
        le=10,
    )
    target_noise_limit: float = setting(
        0.5, "Target noise limit", "The target noise is cut off at this.", live=True, ge=0, le=2
    )


TD3_SPEC = continuous_method(
    name="td3",
    title="TD3",
    summary="DDPG that trusts the lower of two critics, blurs its targets, and updates its actor less often.",
    settings=TD3,
    learner="rlcore.algorithms.td3.td3:TD3Learner",
    presets=(OFF_POLICY_PRESETS, REPLAY_PRESETS, NOISE_PRESETS, {"Pendulum-v1": {"actor_rate": 0.3}}),
    card=Card(
        update=r"y = r + \gamma \min_{i=1,2} Q_i^{-}\big(s^\prime, \mu^{-}(s^\prime) + \varepsilon\big)",
        fails="The lower of two critics is pessimistic, and its exploring is only noise on top of the action.",
        paper="Fujimoto, van Hoof and Meger, *Addressing function approximation error in actor-critic methods*, 2018",
    ),
)
