"""Dyna-Q: settings, presets and card."""

from rlcore.core.algorithm import Card
from rlcore.core.settings import Presets, setting
from rlcore.tabular.spec import Replanning, control_preset, table_memory, tabular_control


class DynaQ(Replanning):
    kappa: float = setting(
        0.0,
        "Dyna-Q+ bonus κ",
        "Planning adds κ √(steps since last tried) to a reward. Above 0, the agent notices changes in the environment.",
        ge=0,
        le=1,
    )


# Its model holds only the latest outcome, so on ice it must be trusted little.
PRESETS: Presets = {("FrozenLake-v1", "FrozenLake8x8-v1"): {"alpha": 0.1, "alpha_end": 0.005, "planning_steps": 2}}

DYNA_Q_SPEC = tabular_control(
    name="dyna-q",
    title="Dyna-Q",
    summary="Q-learning that also plans, with random updates from a learned model.",
    settings=DynaQ,
    learner="rlcore.algorithms.dyna_q.dyna_q",
    learns_from="off-policy",
    shown_in="dyna-maze",
    memory=table_memory(extra_bytes=32),
    presets=(control_preset, PRESETS),
    default_in=("dyna-maze",),
    card=Card(
        update=r"(r, s^\prime) = \text{Model}(s,a) \qquad Q(s,a) \leftarrow Q(s,a) + \alpha\,[\,r + \gamma \max_b "
        r"Q(s^\prime,b) - Q(s,a)\,]",
        fails="Its model holds only the latest outcome: wrong in a stochastic environment, and stale after a change.",
        paper="Sutton, *Integrated architectures for learning, planning, and reacting based on approximating "
        "dynamic programming*, 1990",
    ),
)
