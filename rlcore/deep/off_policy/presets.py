"""The layers of presets that off-policy actor-critics share. Each `spec.py` adds its own."""

from rlcore.core.settings import Presets
from rlcore.envs.presets import ANY

OFF_POLICY_PRESETS: Presets = {
    ANY: {"steps": 30_000, "gamma": 0.98, "random_hold": 4, "learning_starts": 1000, "learning_rate": 3e-3},
    "Pendulum-v1": {"steps": 9000, "gamma": 0.95, "random_hold": 4},  # with a higher γ, some seeds keep spinning
    "puck": {"steps": 10_000, "gamma": 0.9, "learning_rate": 5e-3, "train_every": 4},
    "MountainCarContinuous-v0": {
        "steps": 20_000, "gamma": 0.995, "n_step": 10, "learning_starts": 5000, "random_hold": 30, "train_every": 8,
    },
    "LunarLanderContinuous-v3": {
        "steps": 200_000, "hidden": (128, 64), "gamma": 0.995, "n_step": 5, "learning_starts": 4000, "train_every": 4,
    },
}  # fmt: skip

# For the methods with a replay buffer and target networks.
REPLAY_PRESETS: Presets = {
    ANY: {"batch_size": 128, "train_every": 2, "tau": 0.05, "actor_rate": 0.3},  # a fast actor saturates its tanh
    "Pendulum-v1": {"learning_starts": 1000, "train_every": 3, "batch_size": 128, "learning_rate": 1e-2, "tau": 0.2},
    "puck": {"tau": 0.1, "actor_rate": 0.3},
    "MountainCarContinuous-v0": {"learning_rate": 3e-3, "batch_size": 128, "tau": 0.05, "actor_rate": 0.1},
    # A small replay buffer forgets the early crashes. With them it hovers, and does not try to land.
    "LunarLanderContinuous-v3": {"learning_rate": 1.5e-3, "buffer_size": 30_000, "actor_rate": 0.5},
}

# For the methods that explore by adding noise to a deterministic policy.
NOISE_PRESETS: Presets = {"MountainCarContinuous-v0": {"noise": "ornstein-uhlenbeck", "noise_scale": 0.4}}
