"""Watkins's Q(λ): settings, presets and card."""

from rlcore.core.algorithm import Card
from rlcore.tabular.spec import Traces, tabular_control

Q_LAMBDA_SPEC = tabular_control(
    name="q-lambda",
    title="Watkins's Q(λ)",
    summary="Q-learning with eligibility traces, which are cut at each exploratory action.",
    settings=Traces,
    learner="rlcore.algorithms.q_lambda.q_lambda",
    learns_from="off-policy",
    card=Card(
        update=r"\delta = r + \gamma \max_b Q(s^\prime,b) - Q(s,a) \qquad z(s,a) \mathrel{+}= 1 \text{ (replacing: } "
        r"z(s,a) \leftarrow 1 \text{)} \qquad Q \leftarrow Q + \alpha\,\delta\, z \qquad z \leftarrow "
        r"\gamma\lambda\, z \text{ or } 0",
        fails="Each exploratory action cuts its traces, so with much exploration it is little better than Q-learning.",
        paper="Watkins, *Learning from delayed rewards*, 1989",
    ),
)
