"""What is compared: each contestant's settings under its library's own names, and the targets."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from benchmarks.peers.translation import for_baselines, for_rejax
from rlcore.algorithms.presets import preset_budget, preset_settings

OURS, SB3, CONTRIB, SBX, REJAX = "rlcore", "Stable-Baselines3", "sb3-contrib", "SBX", "rejax"
CARTPOLE, PENDULUM = "CartPole-v1", "Pendulum-v1"
_ENVS = {"dqn": CARTPOLE, "sac": PENDULUM, "ppo": CARTPOLE, "td3": PENDULUM, "a2c": CARTPOLE, "trpo": CARTPOLE}

SEEDS = range(2000, 2005)  # presets are tuned on lower ones. For speed, they number the rounds.
WARM_UP = 2  # rounds before those, which are not timed
LIMIT = 30.0  # seconds for one attempt at solving
EPISODES = 100  # in one evaluation
SOLVE_TARGET = 2
COMPILE_TARGET = 10  # seconds


@dataclass(frozen=True)
class Entry:
    """One contestant in one contest."""

    library: str
    algorithm: str
    settings: Mapping[str, Any]
    steps: int  # each seed's budget, which schedules are spread over
    seeds: int = 1  # trained at once
    cores: int = 1
    in_python: bool = False  # whether rlcore steps Gymnasium's environment, and not its compiled twin
    cold: bool = False  # whether Numba's cache starts empty
    remark: str = ""
    unmatched: Mapping[str, Any] = field(default_factory=dict)  # those of our settings that a peer could not take

    @property
    def env(self) -> str:
        return _ENVS[self.algorithm]

    @property
    def name(self) -> str:
        traits = {
            f"{self.seeds} seeds": self.seeds > 1,
            f"{self.cores} cores": self.cores > 1,
            "stepped in Python": self.in_python,
            "cold cache": self.cold,
            self.remark: bool(self.remark),
        }
        return ", ".join([self.library, *(words for words, holds in traits.items() if holds)])


@dataclass(frozen=True)
class Solve:
    """The time until an agent is good enough."""

    warm: Entry
    cold: Entry
    tuned: tuple[Entry, ...]  # peers on their own published settings
    translated: tuple[Entry, ...]  # peers on our preset
    check_every: int  # steps between evaluations
    best_reward: float  # of one step

    @property
    def entries(self) -> tuple[Entry, ...]:
        return self.warm, self.cold, *self.tuned, *self.translated


class Comparison(NamedTuple):
    ours: Entry
    other: Entry
    target: float


@dataclass(frozen=True)
class Speed:
    """Steps a second at equal settings. Each round is the next stretch of one run."""

    comparisons: tuple[Comparison, ...]
    remark: str

    @property
    def entries(self) -> tuple[Entry, ...]:
        return tuple({entry.name: entry for each in self.comparisons for entry in (each.ours, each.other)}.values())


@dataclass(frozen=True)
class Compile:
    """Short runs, one after another, which share a cache that starts empty."""

    first: tuple[Entry, ...]
    later: tuple[Entry, ...]  # with other settings

    @property
    def entries(self) -> tuple[Entry, ...]:
        return self.first + self.later


Contest = Solve | Speed | Compile
Settings = Mapping[str, Mapping[str, Any]]  # by library
Target = tuple[Mapping[str, Any], str, Mapping[str, Any], float]  # our traits, the other library, its traits, the ratio


def _preset(algorithm: str) -> Entry:
    env = _ENVS[algorithm]
    return Entry(OURS, algorithm, preset_settings(algorithm, env).model_dump(), preset_budget(algorithm, env).steps)


def _solve(algorithm: str, tuned: Mapping[str, tuple[Mapping[str, Any], int]], every: int, best_reward: float) -> Solve:
    """`tuned` has each peer's published settings and their budget."""
    ours = _preset(algorithm)
    translations = {
        SB3: for_baselines(algorithm, ours.settings),
        REJAX: for_rejax(algorithm, ours.settings, ours.steps),
    }
    translated = tuple(
        Entry(library, algorithm, settings, ours.steps, remark="our settings", unmatched=unmatched)
        for library, (settings, unmatched) in translations.items()
    )
    peers = tuple(Entry(library, algorithm, *own) for library, own in tuned.items())
    return Solve(ours, replace(ours, cold=True), peers, translated, every, best_reward)


def _speed(
    algorithm: str, settings: Settings, targets: list[Target], steps: int, factor: int, remark: str = ""
) -> Speed:
    """A slow peer takes `steps` in a round. rlcore and rejax take `factor` times as many, over all their seeds."""

    def entry(library: str, seeds: int = 1, **traits: Any) -> Entry:
        stretch = steps * (max(factor // seeds, 1) if library in (OURS, REJAX) else 1)
        return Entry(library, algorithm, settings[library], stretch * (WARM_UP + len(SEEDS)), seeds, **traits)

    comparisons = (Comparison(entry(OURS, **ours), entry(other, **its), ratio) for ours, other, its, ratio in targets)
    return Speed(tuple(comparisons), remark)


def _compile() -> Compile:
    first = [replace(_preset(name), steps=3000, remark=f"{name.upper()}'s preset") for name in ("dqn", "sac", "ppo")]
    other = {"hidden": (48, 24, 12), "batch_size": 50, "learning_rate": 1e-4, "gamma": 0.9, "max_gradient_norm": 2.0}
    later = [
        replace(each, settings=each.settings | other, seeds=3, remark=f"{each.algorithm.upper()} with other settings")
        for each in first
    ]
    return Compile((*first, replace(first[0], in_python=True)), tuple(later))


# RL Baselines3 Zoo's tuned settings.
_ZOO_DQN = {
    "learning_rate": 2.3e-3,
    "batch_size": 64,
    "buffer_size": 100_000,
    "learning_starts": 1000,
    "gamma": 0.99,
    "target_update_interval": 10,
    "train_freq": 256,
    "gradient_steps": 128,
    "exploration_fraction": 0.16,
    "exploration_final_eps": 0.04,
    "policy_kwargs": {"net_arch": [256, 256]},
}
_ZOO_PPO = {
    "n_envs": 8,
    "n_steps": 32,
    "batch_size": 256,
    "gae_lambda": 0.8,
    "gamma": 0.98,
    "n_epochs": 20,
    "learning_rate": "lin_0.001",
    "clip_range": "lin_0.2",
}
_ZOO_SAC = {"learning_rate": 1e-3}

# The tuned settings in configs/gymnax/ of rejax's source distribution, where they differ from its defaults.
_REJAX_DQN = {
    "agent": "DuelingQNetwork",
    "num_envs": 10,
    "buffer_size": 50_000,
    "fill_buffer": 5000,
    "batch_size": 100,
    "max_grad_norm": 10,
    "learning_rate": 1e-3,
    "num_epochs": 5,
    "polyak": 0.98,
    "exploration_fraction": 0.5,
}
_REJAX_PPO = {
    "agent_kwargs": {"activation": "tanh"},
    "num_envs": 5,
    "num_steps": 100,
    "num_epochs": 5,
    "num_minibatches": 5,
    "learning_rate": 7.5e-4,
    "max_grad_norm": 0.5,
}
_REJAX_SAC = {
    "agent_kwargs": {"activation": "swish"},
    "buffer_size": 10_000,
    "fill_buffer": 256,
    "learning_rate": 1e-2,
    "polyak": 0.98,
    "normalize_observations": True,
}

# Equal settings. rejax's sampling costs time in proportion to the replay's size, so that is small.
_REPLAY = {"learning_rate": 1e-3, "gamma": 0.99, "batch_size": 64, "buffer_size": 2200}
_SB3_REPLAY = _REPLAY | {"learning_starts": 100, "train_freq": 1, "gradient_steps": 1}
_SB3_REPLAY |= {"policy_kwargs": {"net_arch": [64, 64]}}
_REJAX_REPLAY = _REPLAY | {"fill_buffer": 100, "num_envs": 1, "num_epochs": 1, "agent_kwargs": {"activation": "relu"}}
_OUR_NETWORK = {"hidden": (64, 64), "learning_rate_end": None}
_OUR_REPLAY = _REPLAY | _OUR_NETWORK | {"learning_starts": 100, "train_every": 1, "gradient_steps": 1, "n_step": 1}
_OUR_ACTOR_CRITIC = _OUR_REPLAY | {"tau": 0.005, "actor_rate": 1.0}
_OUR_ROLLOUTS = _OUR_NETWORK | {"activation": "tanh", "gamma": 0.99, "n_envs": 1, "entropy_bonus": 0.0}
_OUR_ROLLOUTS |= {"normalise_observations": False, "scale_rewards": False}
_OUR_LIMITED = _OUR_ROLLOUTS | {"max_gradient_norm": 0.5, "critic_rate_factor": 1.0}
_OUR_EPOCHS = {"rollout_steps": 2048, "lam": 0.95, "epochs": 10}

_EQUAL_DQN = {
    SB3: _SB3_REPLAY | {"target_update_interval": 250},
    REJAX: _REJAX_REPLAY | {"target_update_freq": 250, "polyak": 0.0, "ddqn": False, "max_grad_norm": 10},
    OURS: _OUR_REPLAY | {"target_every": 250, "decay_share": 0.1, "loss": "huber", "max_gradient_norm": 10},
}
_EQUAL_SAC = {
    SB3: _SB3_REPLAY,
    REJAX: _REJAX_REPLAY | {"polyak": 0.995},
    OURS: _OUR_ACTOR_CRITIC | {"entropy_weight": 1.0},
}
_EQUAL_TD3 = {
    SB3: _SB3_REPLAY | {"noise_std": 0.1},
    OURS: _OUR_ACTOR_CRITIC | {"noise_scale": 0.1, "policy_delay": 2},
}
_EQUAL_PPO = {
    SB3: {},
    REJAX: {"num_envs": 1, "num_steps": 2048, "num_minibatches": 32, "num_epochs": 10, "ent_coef": 0.0}
    | {"learning_rate": 3e-4, "max_grad_norm": 0.5, "agent_kwargs": {"activation": "tanh"}},
    OURS: _OUR_LIMITED | _OUR_EPOCHS | {"learning_rate": 3e-4, "batch_size": 64, "clip": 0.2},
}
_OUR_BATCHES = {"n_envs": 8, "rollout_steps": 32, "batch_size": 256, "lam": 0.8, "gamma": 0.98, "epochs": 20}
_EQUAL_ZOO_PPO = {
    SB3: _ZOO_PPO | {"learning_rate": 1e-3, "clip_range": 0.2},
    OURS: _EQUAL_PPO[OURS] | _OUR_BATCHES | {"learning_rate": 1e-3},
}
_EQUAL_A2C = {
    SB3: {"use_rms_prop": False},
    OURS: _OUR_LIMITED | {"learning_rate": 7e-4, "rollout_steps": 5, "lam": 1.0, "normalise_advantages": False},
}
_TRUST_REGION = {"max_kl": 0.01, "max_kl_end": None, "cg_steps": 15, "damping": 0.1}
_EQUAL_TRPO = {
    CONTRIB: {},
    OURS: _OUR_ROLLOUTS | _OUR_EPOCHS | _TRUST_REGION | {"learning_rate": 1e-3, "batch_size": 128},
}


def _wide(settings: Settings) -> Settings:
    return {
        SB3: settings[SB3] | {"policy_kwargs": {"net_arch": [256, 256]}},
        OURS: settings[OURS] | {"hidden": (256, 256)},
    }


_EIGHT, _IN_PYTHON = {"seeds": 8}, {"in_python": True}
_MAIN_TARGETS: list[Target] = [
    ({}, REJAX, {}, 2),
    (_EIGHT, REJAX, _EIGHT, 2),
    (_IN_PYTHON, SB3, {}, 20),
    (_EIGHT | {"cores": 2}, OURS, _EIGHT, 1.8),
]


def _both_environments(ratio: float) -> list[Target]:
    return [({}, SB3, {}, ratio), (_IN_PYTHON, SB3, {}, ratio)]


def _one_and_eight(peer: str, one: float, eight: float) -> list[Target]:
    return [({}, peer, {}, one), (_EIGHT, peer, {}, eight)]


_TUNED_DQN = {SB3: (_ZOO_DQN, 50_000), SBX: (_ZOO_DQN, 50_000), REJAX: (_REJAX_DQN, 100_000)}

CONTESTS: dict[str, Contest] = {
    "compile": _compile(),
    "solve-dqn": _solve("dqn", _TUNED_DQN, every=1000, best_reward=1),
    "solve-sac": _solve("sac", {SB3: (_ZOO_SAC, 20_000), REJAX: (_REJAX_SAC, 10_000)}, every=500, best_reward=0),
    "solve-ppo": _solve("ppo", {SB3: (_ZOO_PPO, 100_000), REJAX: (_REJAX_PPO, 100_000)}, every=1000, best_reward=1),
    "speed-dqn": _speed("dqn", _EQUAL_DQN, _MAIN_TARGETS, steps=500, factor=32),
    "speed-sac": _speed("sac", _EQUAL_SAC, _MAIN_TARGETS, steps=150, factor=32),
    "speed-ppo": _speed("ppo", _EQUAL_PPO, _MAIN_TARGETS, steps=2048, factor=24),
    "speed-zoo": _speed("ppo", _EQUAL_ZOO_PPO, _both_environments(10), 2048, 16, "the Zoo's batches"),
    "speed-wide-dqn": _speed("dqn", _wide(_EQUAL_DQN), _both_environments(4), 250, 4, "256×256"),
    "speed-wide-sac": _speed("sac", _wide(_EQUAL_SAC), _both_environments(4), 100, 4, "256×256"),
    "speed-wide-ppo": _speed("ppo", _wide(_EQUAL_PPO), _both_environments(4), 2048, 2, "256×256"),
    "speed-td3": _speed("td3", _EQUAL_TD3, _one_and_eight(SB3, 3, 10), steps=200, factor=24),
    "speed-a2c": _speed("a2c", _EQUAL_A2C, _one_and_eight(SB3, 2, 5), steps=800, factor=32),
    "speed-trpo": _speed("trpo", _EQUAL_TRPO, _one_and_eight(CONTRIB, 2, 5), steps=2048, factor=8),
}
