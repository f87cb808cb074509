"""SARSA: settings, presets and card."""

from rlcore.core.algorithm import Card
from rlcore.tabular.spec import Control, tabular_control

SARSA_SPEC = tabular_control(
    name="sarsa",
    title="SARSA",
    summary="Learns the values of the policy that it follows, exploration included.",
    settings=Control,
    learner="rlcore.algorithms.sarsa.sarsa",
    learns_from="on-policy",
    card=Card(
        update=r"Q(s,a) \leftarrow Q(s,a) + \alpha\,[\,r + \gamma\, Q(s^\prime,a^\prime) - Q(s,a)\,]",
        fails="The sampled next action adds noise, so a large α never converges. It finds the optimal policy "
        "only as ε goes to 0.",
        paper="Rummery and Niranjan, *On-line Q-learning using connectionist systems*, 1994",
    ),
)
