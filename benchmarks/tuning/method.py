"""How the two searches are compared. All of this was fixed before either was run on these tasks.

The tasks are every third of the suite's held-out half. Stable-Baselines3 with Optuna gets `THEIR_SECONDS` of processor
time on one core, and `rlcore.tune` a tenth of that, which includes training its winner again. Imports are not counted.
Each search hands over one policy: their best trial's, and our returned run's first agent. The suite scores it, on
episodes that neither has seen. The target is met on a task if the median of our searches is within `TOLERANCE` of
their score, or above it.
"""

from typing import NamedTuple

from benchmarks.suite.method import HELD_OUT, Policy

TASKS = HELD_OUT[::3]
THEIR_SECONDS = 240
OUR_SECONDS = THEIR_SECONDS / 10
THEIR_SEEDS, OUR_SEEDS = (0,), (0, 1, 2)
TOLERANCE = 0.01  # of the way from random actions to the reference


class Found(NamedTuple):
    policy: Policy
    algorithm: str
    trials: int
    seconds: float  # of processor time
