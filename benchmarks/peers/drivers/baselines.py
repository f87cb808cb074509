"""Stable-Baselines3, and the two libraries that share its interface: sb3-contrib and SBX."""

from typing import Any

import numpy as np
import sb3_contrib
import sbx
import stable_baselines3
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.noise import NormalActionNoise
from stable_baselines3.common.utils import LinearSchedule
from stable_baselines3.common.vec_env import VecNormalize

from benchmarks.peers.contests import CONTRIB, SB3, SBX, Entry
from benchmarks.peers.referees import Policy, Referee
from benchmarks.peers.translation import read_schedule

_LIBRARIES = {SB3: stable_baselines3, CONTRIB: sb3_contrib, SBX: sbx}


def train(entry: Entry, seed: int, referee: Referee) -> None:
    settings = {name: _scheduled(value) for name, value in entry.settings.items()}
    envs = make_vec_env(entry.env, settings.pop("n_envs", 1), seed)
    scaling = {name: settings.pop(name, False) for name in ("norm_obs", "norm_reward")}
    if any(scaling.values()):
        envs = VecNormalize(envs, gamma=settings["gamma"], **scaling)
    if spread := settings.pop("noise_std", None):
        shape = envs.action_space.shape
        settings["action_noise"] = NormalActionNoise(np.zeros(shape), np.full(shape, spread))
    kind = getattr(_LIBRARIES[entry.library], entry.algorithm.upper())
    model = kind("MlpPolicy", envs, seed=seed, device="cpu", **settings)

    def greedy() -> Policy:
        scaled = envs.normalize_obs if scaling["norm_obs"] else np.asarray
        return lambda observations: model.predict(scaled(observations), deterministic=True)[0]

    model.learn(entry.steps, lambda *_: not referee.stops(model.num_timesteps, greedy))


def _scheduled(value: Any) -> Any:
    return LinearSchedule(*ends, 1) if (ends := read_schedule(value)) else value
