"""Stable-Baselines3 on a task, with its default settings. It has no default budget, so `STEPS` gives one."""

import time
from typing import Any

import gymnasium as gym
import numpy as np
import torch
from sb3_contrib import MaskablePPO
from sb3_contrib.common.wrappers import ActionMasker
from stable_baselines3 import DQN, PPO, SAC

from benchmarks.suite.method import Task, Trained, mask_of

STEPS = {"dqn": 100_000, "ppo": 100_000, "sac": 15_000}


def _legal(env: gym.Env, action: Any) -> Any:
    """Its DQN takes no masks, so an illegal action becomes the first legal one, which here is to change nothing."""
    mask = mask_of(env)
    return action if mask is None or mask[action] else mask.argmax()


def train(task: Task, algorithm: str, seed: int) -> Trained:
    torch.set_num_threads(1)
    env = task.make()
    env.reset(seed=seed)
    core, is_dict = env.unwrapped, isinstance(env.observation_space, gym.spaces.Dict)
    takes_masks = algorithm == "ppo" and mask_of(core) is not None
    if takes_masks:
        learner, env = MaskablePPO, ActionMasker(env, mask_of)
    else:
        learner = {"dqn": DQN, "ppo": PPO, "sac": SAC}[algorithm]
        env = gym.wrappers.TransformAction(env, lambda action: _legal(core, action), None)
    model = learner("MultiInputPolicy" if is_dict else "MlpPolicy", env, seed=seed, device="cpu")
    began = time.process_time()
    model.learn(STEPS[algorithm])

    def policy(envs: list[Any], observations: list[Any]) -> list[Any]:
        keys = observations[0] if is_dict else ()
        batch = {key: np.array([obs[key] for obs in observations]) for key in keys} or np.array(observations)
        masks = {"action_masks": np.array([mask_of(each) for each in envs])} if takes_masks else {}
        return list(map(_legal, envs, model.predict(batch, deterministic=True, **masks)[0]))

    return Trained(policy, model.num_timesteps, time.process_time() - began)
