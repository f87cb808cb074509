"""Linear SARSA: settings, presets and card."""

from typing import ClassVar

from rlcore.core.algorithm import Algorithm, Card
from rlcore.core.memory_needs import estimator
from rlcore.core.settings import Presets, Values, setting
from rlcore.deep.spec import SEED_SET, Approximation, normalise_observations, shift_observations
from rlcore.envs.presets import ANY, CONTINUOUS, NUMBERED


class LinearSarsa(Approximation):
    alpha: float = setting(
        0.5,
        "Step size α",
        "The learning rate, divided among the tilings. Too high never converges; too low learns slowly.",
        main=True,
        live=True,
        gt=0,
        le=1,
        search=(0.05, 0.1, 0.2, 0.5, 1.0),
    )
    alpha_end: float | None = setting(
        0.05,
        "Final α",
        "α changes linearly to this over the whole budget. Empty keeps it constant.",
        live=True,
        gt=0,
        le=1,
    )
    tilings: int = setting(
        8,
        "Tilings",
        "Offset grids over the observation space. More give finer values and cost time; 1 is a plain table.",
        main=True,
        ge=1,
        le=64,
    )
    tiles: int = setting(
        8,
        "Tiles per dimension",
        "Tiles along each dimension. Too many generalise little; too few blur states that differ.",
        main=True,
        ge=1,
        le=100,
        search=(2, 3, 4, 6, 8, 12, 16),
    )
    normalise_observations: bool = normalise_observations()
    shift_observations: bool = shift_observations()

    in_unknown_units: ClassVar[Values] = {"normalise_observations": True, "shift_observations": True}
    added_later: ClassVar[Values] = dict.fromkeys(in_unknown_units, False)


PRESETS: Presets = {
    ANY: {"steps": 100_000},
    NUMBERED: {"steps": 60_000},
    CONTINUOUS: {"steps": 100_000, "action_bins": 3},
    ("cliff", "CliffWalking-v1", "maze"): {"steps": 40_000},
    "windy": {"steps": 400_000, "decay_share": 0.8, "alpha_end": 0.1},
    "four-rooms": {"steps": 100_000},
    "dyna-maze": {"steps": 30_000},
    "FrozenLake-v1": {
        "steps": 400_000, "epsilon": 1.0, "epsilon_end": 0.0, "decay_share": 0.7, "alpha": 0.1, "alpha_end": 0.003,
    },
    "Taxi-v4": {"steps": 2_500_000, "epsilon": 0.2, "decay_share": 0.7},
    "CartPole-v1": {"steps": 400_000, "epsilon": 0.6, "epsilon_end": 0.15, "alpha": 0.1, "alpha_end": 0.01},
    "MountainCar-v0": {"steps": 1_000_000, "alpha": 0.3, "alpha_end": 0.01},
    "Pendulum-v1": {"steps": 300_000, "action_bins": 3},
    "Acrobot-v1": {"steps": 1_000_000, "tiles": 3},  # in six dimensions, finer tiles are hardly ever met twice
}  # fmt: skip

LINEAR_SARSA_SPEC = Algorithm(
    name="linear-sarsa",
    title="Linear SARSA",
    summary="SARSA with a linear value function on tile coding, which generalises to nearby states.",
    settings=LinearSarsa,
    learner="rlcore.algorithms.linear_sarsa.linear_sarsa:LinearSarsaLearner",
    explainer="rlcore.algorithms.linear_sarsa.explain:LinearSarsaExplainer",
    trained_by=SEED_SET,
    learns_from="on-policy",
    family="linear",
    observations="vectors",
    actions="discrete",
    shown_in="MountainCar-v0",
    memory=estimator("rlcore.algorithms.linear_sarsa.memory:needs"),
    presets=(PRESETS,),
    card=Card(
        update=r"w \leftarrow w + \alpha\,[\,r + \gamma\, w^\top x(s^\prime,a^\prime) - w^\top x(s,a)\,]\; x(s,a)",
        fails="The number of tiles grows exponentially with the observation's dimensions, so it handles only a few.",
        paper="Sutton, *Generalization in reinforcement learning: successful examples using sparse coarse coding*, "
        "1996",
    ),
)
