"""DPG: settings, presets and card."""

from rlcore.core.algorithm import Card
from rlcore.deep.off_policy.presets import NOISE_PRESETS, OFF_POLICY_PRESETS
from rlcore.deep.off_policy.spec import Deterministic, actor_rate_setting, continuous_method


class DPG(Deterministic):
    actor_rate: float = actor_rate_setting(0.1)


DPG_SPEC = continuous_method(
    name="dpg",
    title="DPG",
    summary="A deterministic policy follows the gradient of the critic's Q, with no replay buffer or target networks.",
    settings=DPG,
    learner="rlcore.algorithms.dpg.dpg:DPGLearner",
    shown_in="puck",
    presets=(OFF_POLICY_PRESETS, NOISE_PRESETS, {"puck": {"noise_scale": 0.4, "actor_rate": 0.2}}),
    card=Card(
        update=r"\theta \leftarrow \theta + \alpha\,\nabla_\theta\,\mu_\theta(s)\;\nabla_a "
        r"Q(s,a)\big|_{a=\mu_\theta(s)}",
        fails="With no replay buffer or target networks its critic is unstable, and the actor follows its errors.",
        paper="Silver et al., *Deterministic policy gradient algorithms*, 2014",
    ),
)
