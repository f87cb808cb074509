"""What the catalogue knows of SARSA(λ)."""

from rlcore.core.algorithm import Card
from rlcore.tabular.spec import Traces, tabular_control

SARSA_LAMBDA_SPEC = tabular_control(
    name="sarsa-lambda",
    title="SARSA(λ)",
    summary="Passes each error back along a fading trace of recent steps.",
    settings=Traces,
    learner="rlcore.algorithms.sarsa_lambda.sarsa_lambda",
    learns_from="on-policy",
    card=Card(
        update=r"\delta = r + \gamma\, Q(s^\prime,a^\prime) - Q(s,a) \qquad z(s,a) \mathrel{+}= 1 \text{ (replacing: "
        r"} z(s,a) \leftarrow 1 \text{)} \qquad Q \leftarrow Q + \alpha\,\delta\, z \qquad z \leftarrow "
        r"\gamma\lambda\, z",
        fails="Accumulating traces with a large α and λ can diverge where states are revisited.",
        paper="Singh and Sutton, *Reinforcement learning with replacing eligibility traces*, 1996",
    ),
)
