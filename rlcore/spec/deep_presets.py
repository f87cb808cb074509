"""Settings that work for tile coding and the DQN family. `benchmarks/presets.py` measures them."""

from dataclasses import dataclass, field
from typing import Any

from rlcore.spec.worlds import OWN_MAP, WORLDS, is_atari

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


_SMALL = DeepPreset(20_000, linear_steps=30_000)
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
        "device": "auto",
        "threads": None,
    },
)
_UNKNOWN_WORLD = DeepPreset(50_000)

DEEP_PRESETS = {
    **{name: _SMALL for name, entry in WORLDS.items() if entry.kind == "table"},
    OWN_MAP: _UNKNOWN_WORLD,
    "CartPole-v1": DeepPreset(40_000),
    "Acrobot-v1": DeepPreset(40_000),
    "MountainCar-v0": DeepPreset(80_000),
    "Pendulum-v1": DeepPreset(30_000, {"action_bins": 5}, {"action_bins": 3}),
    "LunarLander-v3": DeepPreset(150_000),
    "catch": DeepPreset(15_000),
}


def find_deep_preset(world: object) -> DeepPreset:
    if not isinstance(world, str):
        return _UNKNOWN_WORLD
    return _ATARI if is_atari(world) else DEEP_PRESETS.get(world, _UNKNOWN_WORLD)
