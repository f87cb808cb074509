"""Expected SARSA: settings, presets and card."""

from rlcore.core.algorithm import Card
from rlcore.tabular.spec import Control, tabular_control

EXPECTED_SARSA_SPEC = tabular_control(
    name="expected-sarsa",
    title="Expected SARSA",
    summary="SARSA that averages over the next action instead of sampling it.",
    settings=Control,
    learner="rlcore.algorithms.expected_sarsa.expected_sarsa",
    learns_from="on-policy",
    card=Card(
        update=r"Q(s,a) \leftarrow Q(s,a) + \alpha\,[\,r + \gamma \textstyle\sum_b \pi(b \mid s^\prime)\, "
        r"Q(s^\prime,b) - Q(s,a)\,]",
        fails="Like every one-step method, it propagates a reward back by only one state per visit.",
        paper="van Seijen, van Hasselt, Whiteson and Wiering, *A theoretical and empirical analysis of Expected "
        "Sarsa*, 2009",
    ),
)
