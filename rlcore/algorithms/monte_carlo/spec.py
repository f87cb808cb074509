"""Monte Carlo control and prediction: settings, presets and card."""

from typing import Literal

from rlcore.core.algorithm import Card
from rlcore.core.settings import Presets, Values, setting
from rlcore.envs.catalogue import OWN_MAP
from rlcore.tabular.spec import (
    Control,
    FixedPolicy,
    WholeEpisodes,
    control_preset,
    table_memory,
    tabular_control,
    tabular_prediction,
)


class MonteCarlo(WholeEpisodes, Control):
    pass


class MonteCarloPrediction(FixedPolicy, WholeEpisodes):
    importance_sampling: Literal["none", "ordinary", "weighted"] = setting(
        "none",
        "Importance sampling",
        "Learn off-policy from a more random behaviour policy. Ordinary is unbiased; weighted has lower variance.",
        main=True,
    )
    epsilon: float = setting(
        0.5,
        "Behaviour policy's ε",
        "The probability that the behaviour policy acts at random instead of following the target policy.",
        main=True,
        when={"importance_sampling": ["ordinary", "weighted"]},
        gt=0,
        le=1,
    )


_CONSTANT_ALPHA: Values = {"alpha": 0.03, "alpha_end": None}
PRESETS: Presets = {
    # Where steps are costly, a plain average never forgets the first, very long, episodes.
    ("cliff", "CliffWalking-v1", "maze", "windy", "four-rooms", "jump-grid", OWN_MAP): _CONSTANT_ALPHA | {
        "max_wait": 100,
    },
    ("FrozenLake-v1", "FrozenLake8x8-v1"): {"alpha": 0.05, "alpha_end": 0.005},
    ("frozen-lake-firm", "frozen-lake-8x8-firm"): _CONSTANT_ALPHA,
    "Taxi-v4": {"alpha": 0.05, "max_wait": 10},
}  # fmt: skip
_MEMORY = table_memory(extra_bytes=12, step_bytes=16)

MONTE_CARLO_SPEC = tabular_control(
    name="monte-carlo",
    title="Monte Carlo",
    summary="Waits for the episode to end, then learns from the returns that really followed. A very long "
    "episode is learned in pieces.",
    settings=MonteCarlo,
    learner="rlcore.algorithms.monte_carlo.monte_carlo",
    learns_from="on-policy",
    shown_in="Blackjack-v1",
    memory=_MEMORY,
    presets=(control_preset, PRESETS),
    default_in=("short-corridor", "Blackjack-v1"),
    card=Card(
        update=r"Q(s_t,a_t) \leftarrow Q(s_t,a_t) + \alpha\,[\,G_t - Q(s_t,a_t)\,] \qquad G_t = r_t + \gamma\, "
        "G_{t+1}",
        fails="Long episodes give its targets high variance, and it learns nothing until one ends.",
        paper="Sutton and Barto, *Reinforcement learning: an introduction*, 2018, §5.4",
    ),
)

MONTE_CARLO_PREDICTION_SPEC = tabular_prediction(
    name="monte-carlo-prediction",
    title="Monte Carlo prediction",
    summary="Estimates a fixed policy's state values from whole returns, on-policy or off.",
    settings=MonteCarloPrediction,
    learner="rlcore.algorithms.monte_carlo.monte_carlo_prediction",
    memory=_MEMORY,
    card=Card(
        update=r"V(s_t) \leftarrow V(s_t) + \alpha\,[\,G_t - V(s_t)\,]",
        fails="Its targets are noisy, and off-policy their importance weights can have infinite variance.",
        paper="Sutton and Barto, *Reinforcement learning: an introduction*, 2018, §5.1 and §5.5",
    ),
)
