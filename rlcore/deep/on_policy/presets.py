"""The layers of presets that on-policy methods share. Each `spec.py` adds its own."""

from rlcore.core.settings import Presets, Values
from rlcore.envs.catalogue import OWN_MDP
from rlcore.envs.presets import ANY, ATARI, NUMBERED

DEFAULT = (ANY, "Blackjack-v1", OWN_MDP)  # these two have numbered states, but get a network with hidden layers
CLIFFS = ("cliff", "CliffWalking-v1")
COSTLY_STEPS = ("windy", "four-rooms")
TINY = ("three-routes", "corner-grid", "random-walk", "maximisation-bias", "bandit")
LANDERS = ("LunarLander-v3", "LunarLanderContinuous-v3")

ATARI_NETWORK: Values = {"steps": 5_000_000, "hidden": (512,), "activation": "relu", "device": "auto", "threads": None}
# A table of action preferences. The entropy bonus keeps it from converging before it has reached the goal.
_TABLE: Values = {"steps": 30_000, "hidden": (), "entropy_bonus": 0.01}
# These environments' observations have known ranges, by which they are scaled already.
_SCALED: Values = {"steps": 100_000, "normalise_observations": False}

# For every method that follows a gradient.
GRADIENT_PRESETS: Presets = {
    DEFAULT: {"steps": 100_000},
    NUMBERED: _TABLE,
    COSTLY_STEPS: _TABLE | {"gamma": 0.99},
    # A policy finds the safe path first. Only a large entropy bonus keeps it trying the edge until it stops falling.
    CLIFFS: _TABLE | {"steps": 300_000, "gamma": 0.99, "entropy_bonus": 0.4, "scale_rewards": False},
    TINY: _TABLE | {"steps": 5000},
    "random-walk": _TABLE | {"steps": 5000, "gamma": 0.9},
    "short-corridor": _TABLE | {"steps": 20_000, "initial_chance": 0.05, "entropy_bonus": 0.0},
    "FrozenLake-v1": _TABLE | {"steps": 80_000},
    "FrozenLake8x8-v1": _TABLE | {"steps": 300_000},
    "Taxi-v4": _TABLE | {"steps": 400_000, "gamma": 0.99},
    "CartPole-v1": _SCALED | {"hidden": (32,), "gamma": 0.995},
    "Pendulum-v1": _SCALED | {"hidden": (32, 32), "gamma": 0.98, "initial_std": 0.8},
    "puck": _SCALED | {"steps": 20_000, "hidden": (32,), "gamma": 0.95},
    LANDERS: {"steps": 300_000, "gamma": 0.995, "activation": "relu"},
    "catch": {"steps": 50_000, "hidden": (32,), "gamma": 0.9, "activation": "relu", "entropy_bonus": 0.01},
    ATARI: ATARI_NETWORK | {"learning_rate": 2.5e-4, "entropy_bonus": 0.01, "max_gradient_norm": 0.5},
}

# For the methods that go through each rollout several times.
_TABLE_EPOCHS: Values = {"n_envs": 4, "lam": 0.8, "rollout_steps": 64, "epochs": 6, "learning_rate": 0.05}
EPOCH_PRESETS: Presets = {
    DEFAULT: {},
    NUMBERED: _TABLE_EPOCHS,
    CLIFFS: _TABLE_EPOCHS | {"lam": 0.2},
    TINY: _TABLE_EPOCHS | {"rollout_steps": 32},
    # The states look alike, so a critic cannot tell a good step from a bad one: only real returns can (λ = 1).
    "short-corridor": _TABLE_EPOCHS | {"lam": 1.0, "n_envs": 1, "rollout_steps": 256},
    "Acrobot-v1": {"steps": 40_000, "lam": 0.9},
    "Pendulum-v1": {"lam": 0.9, "rollout_steps": 100, "epochs": 10, "batch_size": 200},
    "puck": {"lam": 0.9, "learning_rate": 0.01, "rollout_steps": 40, "batch_size": 320},
    LANDERS: {"n_envs": 16, "rollout_steps": 128, "epochs": 6, "batch_size": 512, "learning_rate": 3e-3},
    "catch": {"learning_rate": 5e-3, "rollout_steps": 18, "epochs": 4},
    ATARI: {"rollout_steps": 128, "epochs": 4},
}
