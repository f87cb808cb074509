"""Settings that work for tile coding and the DQN family. `benchmarks/presets.py` measures them."""

from dataclasses import dataclass, field
from typing import Any

from rlcore.envs.catalogue import ENVIRONMENTS, OWN_MAP, OWN_MDP, is_atari

Values = dict[str, Any]

# What each name in the catalogue switches on.
SWITCHES: dict[str, Values] = {
    "double-dqn": {"double": True},
    "dueling-dqn": {"dueling": True},
    "prioritized-dqn": {"prioritized": True},
    "noisy-dqn": {"noisy": True},
    "c51": {"categorical": True},
    "rainbow": dict.fromkeys(("double", "dueling", "prioritized", "noisy", "categorical"), True) | {"n_step": 3},
}


@dataclass(frozen=True)
class DeepPreset:
    steps: int
    dqn: Values = field(default_factory=dict)  # for the whole DQN family
    linear: Values = field(default_factory=dict)
    linear_steps: int = 100_000
    tuned: dict[str, Values] = field(default_factory=dict)  # for single algorithms, on top

    def values(self, algorithm: str, family: str) -> Values:
        shared = self.dqn if family == "dqn" else self.linear
        return shared | SWITCHES.get(algorithm, {}) | self.tuned.get(algorithm, {})


_SHORT_SIGHTED = {"gamma": 0.99, "v_max": 100.0, "learning_rate": 8e-3}
_AS_A_TABLE = {"hidden": (128,), "learning_rate": 5e-3, "target_every": 100, "decay_share": 0.5, "epsilon_end": 0.1}
_RANDOM_AT_FIRST = {"epsilon": 1.0, "epsilon_end": 0.0, "decay_share": 0.7, "alpha": 0.2, "alpha_end": 0.01}


def _numbered(steps: int, linear: Values | None = None, **dqn: Any) -> DeepPreset:
    """For a world of numbered states."""
    return DeepPreset(
        steps, _AS_A_TABLE | {"noisy_epsilon": True} | dqn, linear or {}, linear_steps=min(2 * steps, 120_000)
    )


# Where falls are frequent, returns while exploring are far below any that matter, so C51 is told its range.
_CLIFF = _numbered(20_000, loss="huber", target_every=50, random_hold=2, learning_rate=1e-2, v_min=-120.0, v_max=0.0)
_LAKE = _numbered(40_000, _RANDOM_AT_FIRST, v_min=0.0, v_max=1.0)
_ATARI = DeepPreset(
    2_000_000,
    {
        "hidden": (512,),
        "learning_rate": 1e-4,
        "learning_rate_end": None,
        "batch_size": 32,
        "learning_starts": 20_000,
        "target_every": 2000,
        "epsilon": 1.0,
        "epsilon_end": 0.01,
        "decay_share": 0.1,
        "loss": "huber",
        "max_gradient_norm": 10.0,
        "clip_rewards": True,
        "v_min": -10.0,
        "v_max": 10.0,
        "fit_range": False,
        "device": "auto",
        "threads": None,
    },
)
_OTHER_NUMBERED = _numbered(30_000, random_hold=2)
_OTHER_CONTINUOUS = DeepPreset(50_000, {"random_hold": 20, "action_bins": 3}, {"action_bins": 3})
_UNKNOWN_ENVIRONMENT = DeepPreset(50_000, {"random_hold": 4})

DEEP_PRESETS = {
    "cliff": _CLIFF,
    "maze": _numbered(20_000, random_hold=2),
    "windy": _numbered(20_000, v_min=-50.0, v_max=0.0),
    "dyna-maze": _numbered(15_000),
    "four-rooms": _numbered(20_000, v_min=-50.0, v_max=0.0),
    "CliffWalking-v1": _CLIFF,
    "FrozenLake-v1": _LAKE,
    "Taxi-v4": _numbered(
        150_000,
        gamma=0.95,
        loss="huber",
        learning_rate=1e-2,
        train_every=8,
        batch_size=128,
        target_every=250,
        v_min=-30.0,
        v_max=20.0,
    ),
    "CartPole-v1": DeepPreset(
        20_000,
        {
            "hidden": (256,),
            "gamma": 0.995,
            "n_step": 3,  # with 1, about half of the seeds end up drifting off the track
            "learning_rate": 1.5e-2,
            "train_every": 8,
            "batch_size": 128,
            "target_every": 32,
            "epsilon_end": 0.2,
            "priority_alpha": 0.3,
            "noise_scale": 0.3,
            "atoms": 21,
            "v_min": 0.0,
            "v_max": 200.0,
        },
        linear_steps=50_000,
        tuned={
            # With a long replay, a seed in four drifts off the track.
            "noisy-dqn": {"learning_starts": 2000, "buffer_size": 3000, "n_step": 5},
            "c51": _SHORT_SIGHTED,
            "rainbow": _SHORT_SIGHTED | {"priority_alpha": 0.5, "noise_scale": 0.5},
        },
    ),
    "Acrobot-v1": DeepPreset(
        80_000,
        {
            "n_step": 3,
            "random_hold": 4,
            "decay_share": 0.2,
            "epsilon_end": 0.02,
            "gamma": 0.98,
            "learning_rate": 4e-3,
            "target_every": 100,
            "learning_starts": 2000,
            "atoms": 21,
            "v_min": -100.0,
            "v_max": 0.0,
        },
        {"tiles": 3},  # over six quantities, finer tiles are hardly ever met twice
        tuned={"rainbow": {"gamma": 0.99, "learning_rate": 2e-3, "train_every": 8, "target_every": 200}},
    ),
    "MountainCar-v0": DeepPreset(
        50_000,
        {
            "random_hold": 20,
            "learning_starts": 3000,
            "decay_share": 0.5,
            "epsilon_end": 0.02,
            "learning_rate": 5e-3,
            "train_every": 8,
            "batch_size": 128,
            "n_step": 4,
            "v_min": -100.0,
            "v_max": 0.0,
        },
    ),
    "Pendulum-v1": DeepPreset(
        20_000, {"action_bins": 5, "gamma": 0.98, "learning_rate": 4e-3, "target_every": 100}, {"action_bins": 3}
    ),
    "LunarLander-v3": DeepPreset(
        150_000,
        {
            "hidden": (128, 128),
            "gamma": 0.995,
            "n_step": 5,
            "loss": "huber",
            "train_every": 8,
            "batch_size": 128,
            "target_every": 250,
            "learning_starts": 2000,
            "random_hold": 4,
            "epsilon": 0.5,
            "epsilon_end": 0.1,
            "decay_share": 0.5,
            "v_min": -200.0,
            "v_max": 200.0,
        },
        tuned={"dueling-dqn": {"double": True}},
    ),
    "catch": DeepPreset(12_000, {"hidden": (64,), "gamma": 0.9, "learning_rate": 4e-3, "target_every": 100}),
}


def find_deep_preset(environment: object) -> DeepPreset:
    if not isinstance(environment, str):
        return _UNKNOWN_ENVIRONMENT
    if environment in ENVIRONMENTS and ENVIRONMENTS[environment].continuous:
        return DEEP_PRESETS.get(environment, _OTHER_CONTINUOUS)
    numbered = environment in (OWN_MAP, OWN_MDP) or (
        environment in ENVIRONMENTS and ENVIRONMENTS[environment].kind in ("table", "numbered")
    )
    return DEEP_PRESETS.get(
        environment, _ATARI if is_atari(environment) else _OTHER_NUMBERED if numbered else _UNKNOWN_ENVIRONMENT
    )
