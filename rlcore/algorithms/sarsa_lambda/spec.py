"""SARSA(λ): settings, presets and card."""

from rlcore.core.algorithm import Card
from rlcore.core.settings import Presets
from rlcore.tabular.spec import Traces, control_preset, tabular_control

PRESETS: Presets = {
    "CartPole-v1": {"alpha": 0.1, "alpha_end": 0.005, "lam": 0.9},
    "MountainCar-v0": {"alpha": 0.2, "alpha_end": 0.02, "lam": 0.95},
}

SARSA_LAMBDA_SPEC = tabular_control(
    name="sarsa-lambda",
    title="SARSA(λ)",
    summary="SARSA that passes each TD error back along eligibility traces of recent steps.",
    settings=Traces,
    learner="rlcore.algorithms.sarsa_lambda.sarsa_lambda",
    learns_from="on-policy",
    presets=(control_preset, PRESETS),
    default_in=("CartPole-v1", "MountainCar-v0"),
    card=Card(
        update=r"\delta = r + \gamma\, Q(s^\prime,a^\prime) - Q(s,a) \qquad z(s,a) \mathrel{+}= 1 \text{ (replacing: "
        r"} z(s,a) \leftarrow 1 \text{)} \qquad Q \leftarrow Q + \alpha\,\delta\, z \qquad z \leftarrow "
        r"\gamma\lambda\, z",
        fails="Accumulating traces with a large α and λ can diverge where states are revisited.",
        paper="Singh and Sutton, *Reinforcement learning with replacing eligibility traces*, 1996",
    ),
)
