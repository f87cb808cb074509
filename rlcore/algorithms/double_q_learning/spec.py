"""Double Q-learning: settings, presets and card."""

from rlcore.core.algorithm import Card
from rlcore.tabular.spec import Control, tabular_control

DOUBLE_Q_LEARNING_SPEC = tabular_control(
    name="double-q-learning",
    title="Double Q-learning",
    summary="One table selects the next action and another evaluates it, which removes maximisation bias.",
    settings=Control,
    learner="rlcore.algorithms.double_q_learning.double_q_learning",
    learns_from="off-policy",
    shown_in="maximisation-bias",
    default_in=("maximisation-bias",),
    card=Card(
        update=r"Q_1(s,a) \leftarrow Q_1(s,a) + \alpha\,[\,r + \gamma\, Q_2(s^\prime, \arg\max_b Q_1(s^\prime,b)) - "
        r"Q_1(s,a)\,]",
        fails="Each table sees half of the experience, so it is slower where rewards are not noisy. It can "
        "underestimate.",
        paper="van Hasselt, *Double Q-learning*, 2010",
    ),
)
