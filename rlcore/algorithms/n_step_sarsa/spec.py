"""n-step SARSA: settings, presets and card."""

from rlcore.core.algorithm import Card
from rlcore.core.settings import lookahead
from rlcore.tabular.spec import Control, tabular_control


class NStepSarsa(Control):
    n_step: int = lookahead(4)


N_STEP_SARSA_SPEC = tabular_control(
    name="n-step-sarsa",
    title="n-step SARSA",
    summary="SARSA that sums n rewards before it bootstraps.",
    settings=NStepSarsa,
    learner="rlcore.algorithms.n_step_sarsa.n_step_sarsa",
    learns_from="on-policy",
    card=Card(
        update=r"Q(s_t,a_t) \leftarrow Q(s_t,a_t) + \alpha\,[\,\textstyle\sum_{i<n} \gamma^i r_{t+i} + \gamma^n "
        r"Q(s_{t+n},a_{t+n}) - Q(s_t,a_t)\,]",
        fails="With a large n, one bad exploratory action affects the targets of the n steps before it.",
        paper="Sutton and Barto, *Reinforcement learning: an introduction*, 2018, §7.2",
    ),
)
