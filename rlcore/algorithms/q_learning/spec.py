"""Q-learning: settings, presets and card."""

from rlcore.core.algorithm import Card
from rlcore.tabular.spec import Control, tabular_control

Q_LEARNING_SPEC = tabular_control(
    name="q-learning",
    title="Q-learning",
    summary="Learns the values of the greedy policy, whatever it does while exploring.",
    settings=Control,
    learner="rlcore.algorithms.q_learning.q_learning",
    learns_from="off-policy",
    tuned_by_default=True,
    card=Card(
        update=r"Q(s,a) \leftarrow Q(s,a) + \alpha\,[\,r + \gamma \max_{b} Q(s^\prime,b) - Q(s,a)\,]",
        fails="It ignores the cost of its own exploration, and with noisy rewards the max makes it overestimate.",
        paper="Watkins and Dayan, *Q-learning*, 1992",
    ),
)
