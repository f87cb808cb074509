"""Prioritized sweeping: settings, presets and card."""

from typing import Self

from pydantic import model_validator

from rlcore.core.algorithm import Card
from rlcore.core.settings import Presets, setting
from rlcore.tabular.spec import Replanning, control_preset, table_memory, tabular_control


class PrioritizedSweeping(Replanning):
    threshold: float = setting(
        1e-4, "Threshold θ", "TD errors smaller than this do not enter the priority queue.", gt=0, le=100
    )

    @model_validator(mode="after")
    def plans(self) -> Self:
        if self.planning_steps == 0:
            raise ValueError("Prioritized sweeping learns only by planning: set planning_steps to 1 or more.")
        return self


# Its model holds only the latest outcome, so on ice it must be trusted little.
PRESETS: Presets = {("FrozenLake-v1", "FrozenLake8x8-v1"): {"alpha": 0.1, "alpha_end": 0.005, "planning_steps": 1}}

PRIORITIZED_SWEEPING_SPEC = tabular_control(
    name="prioritized-sweeping",
    title="Prioritized sweeping",
    summary="Plans with a learned model, largest TD errors first. Made for deterministic environments.",
    settings=PrioritizedSweeping,
    learner="rlcore.algorithms.prioritized_sweeping.prioritized_sweeping",
    learns_from="off-policy",
    shown_in="dyna-maze",
    memory=table_memory(extra_bytes=56),
    presets=(control_preset, PRESETS),
    card=Card(
        update=r"\text{priority}(s,a) = |\,r + \gamma \max_b Q(s^\prime,b) - Q(s,a)\,|",
        fails="Its model holds only the latest outcome, so in a stochastic environment it propagates noise.",
        paper="Moore and Atkeson, *Prioritized sweeping: reinforcement learning with less data and less time*, 1993",
    ),
)
