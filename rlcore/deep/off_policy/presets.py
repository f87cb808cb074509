"""Settings that work for DPG, DDPG, TD3 and SAC. `benchmarks/presets.py` measures them."""

from dataclasses import dataclass, field

from rlcore.algorithms.dqn.presets import Values
from rlcore.core.experiment import Budget


@dataclass(frozen=True)
class ContinuousPreset:
    steps: int
    shared: Values = field(default_factory=dict)
    replaying: Values = field(default_factory=dict)  # for all but DPG
    tuned: dict[str, Values] = field(default_factory=dict)  # for single algorithms, on top


_DRIFTING = {"noise": "ornstein-uhlenbeck", "noise_scale": 0.4}
_UNKNOWN_ENVIRONMENT = ContinuousPreset(
    30_000,
    {"gamma": 0.98, "random_hold": 4, "learning_starts": 1000, "learning_rate": 3e-3},
    {"batch_size": 128, "train_every": 2, "tau": 0.05, "actor_rate": 0.3},  # a quick actor saturates its tanh
)

CONTINUOUS_PRESETS = {
    "Pendulum-v1": ContinuousPreset(
        9000,
        {"gamma": 0.95, "random_hold": 4},  # looking further ahead, some seeds settle for spinning
        {"learning_starts": 1000, "train_every": 3, "batch_size": 128, "learning_rate": 1e-2, "tau": 0.2},
        {"ddpg": {"actor_rate": 0.2}, "td3": {"actor_rate": 0.3}, "sac": {"actor_rate": 0.5}},
    ),
    "puck": ContinuousPreset(
        10_000,
        {"gamma": 0.9, "learning_rate": 5e-3, "train_every": 4},
        {"tau": 0.1, "actor_rate": 0.3},
        {"dpg": {"noise_scale": 0.4, "actor_rate": 0.2}},
    ),
    "MountainCarContinuous-v0": ContinuousPreset(
        20_000,
        {"gamma": 0.995, "n_step": 10, "learning_starts": 5000, "random_hold": 30, "train_every": 8},
        {"learning_rate": 3e-3, "batch_size": 128, "tau": 0.05, "actor_rate": 0.1},
        {"dpg": _DRIFTING, "ddpg": _DRIFTING, "td3": _DRIFTING, "sac": {"entropy_weight": 0.05, "actor_rate": 1.0}},
    ),
    "LunarLanderContinuous-v3": ContinuousPreset(
        200_000,
        {"gamma": 0.995, "n_step": 8, "learning_starts": 4000, "random_hold": 4, "train_every": 8},
        {"learning_rate": 3e-3, "batch_size": 128, "tau": 0.05, "actor_rate": 0.3},
    ),
}


def preset(algorithm: str, environment: object) -> tuple[Budget, Values]:
    found = (
        CONTINUOUS_PRESETS.get(environment, _UNKNOWN_ENVIRONMENT)
        if isinstance(environment, str)
        else _UNKNOWN_ENVIRONMENT
    )
    replaying = {} if algorithm == "dpg" else found.replaying
    return Budget(steps=found.steps), found.shared | replaying | found.tuned.get(algorithm, {})
