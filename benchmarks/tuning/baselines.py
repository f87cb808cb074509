"""The kind of search that RL Baselines3 Zoo does: one algorithm, TPE, and median pruning on evaluation episodes.

It tunes PPO, which fits every task and is their quickest, with observations and rewards normalised. Its first trial
is the defaults. Minibatches are at least 64, since one trial on smaller ones could take all the time.
"""

import time
from typing import Any

import gymnasium as gym
import numpy as np
import optuna
import torch
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.evaluation import evaluate_policy
from sb3_contrib.common.wrappers import ActionMasker
from stable_baselines3 import PPO
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.vec_env import VecNormalize, sync_envs_normalization

from benchmarks.suite.method import Task, mask_of
from benchmarks.tuning.method import Found

STEPS, EVALUATIONS, EPISODES, N_ENVS, STARTUP_TRIALS = 98_304, 3, 16, 8, 5
DEFAULTS = {
    "n_steps": 256, "batch_size": 64, "n_epochs": 10, "learning_rate": 3e-4, "one_minus_gamma": 0.01,
    "one_minus_lambda": 0.05, "ent_coef": 1e-8, "clip_range": 0.2, "max_grad_norm": 0.5, "layers": 2, "relu": False,
}  # fmt: skip


def _suggested(trial: optuna.Trial) -> dict[str, Any]:
    n_steps = trial.suggest_categorical("n_steps", [32, 64, 128, 256, 512])
    return {
        "n_steps": n_steps,
        "batch_size": min(trial.suggest_categorical("batch_size", [64, 128, 256, 512, 1024]), n_steps * N_ENVS),
        "n_epochs": trial.suggest_categorical("n_epochs", [1, 5, 10, 20]),
        "learning_rate": trial.suggest_float("learning_rate", 1e-4, 5e-3, log=True),
        "gamma": 1 - trial.suggest_float("one_minus_gamma", 1e-3, 0.05, log=True),
        "gae_lambda": 1 - trial.suggest_float("one_minus_lambda", 0.01, 0.2, log=True),
        "ent_coef": trial.suggest_float("ent_coef", 1e-8, 0.1, log=True),
        "clip_range": trial.suggest_categorical("clip_range", [0.1, 0.2, 0.3, 0.4]),
        "max_grad_norm": trial.suggest_float("max_grad_norm", 0.3, 2),
        "policy_kwargs": {
            "net_arch": [64] * trial.suggest_int("layers", 1, 2),
            "activation_fn": torch.nn.ReLU if trial.suggest_categorical("relu", [False, True]) else torch.nn.Tanh,
        },
    }


def search(task: Task, seed: int, seconds: float) -> Found:
    """A trial that is under way when the time runs out is scored at its next evaluation, and may still win."""
    torch.set_num_threads(1)
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    (sample := task.make()).reset(seed=0)
    masked = mask_of(sample.unwrapped) is not None
    began, models = time.process_time(), {}

    def make() -> gym.Env:
        env = gym.wrappers.FlattenObservation(task.make())
        return ActionMasker(env, lambda env: mask_of(env.unwrapped)) if masked else env

    def objective(trial: optuna.Trial) -> float:
        settings = _suggested(trial)
        env = VecNormalize(make_vec_env(make, N_ENVS), gamma=settings["gamma"])
        judge = VecNormalize(make_vec_env(make, N_ENVS), training=False, norm_reward=False)
        learner = MaskablePPO if masked else PPO
        model = learner("MlpPolicy", env, seed=1000 * (seed + 1) + 10 * trial.number, device="cpu", **settings)
        models[trial.number] = model, env
        for evaluation in range(EVALUATIONS):
            model.learn(STEPS // EVALUATIONS, reset_num_timesteps=False)
            sync_envs_normalization(env, judge)
            judge.seed(10**6)
            trial.report(score := evaluate_policy(model, judge, EPISODES, use_masking=masked)[0], evaluation)
            if time.process_time() - began >= seconds:
                break
            if evaluation + 1 < EVALUATIONS and trial.should_prune():
                raise optuna.TrialPruned
        return score

    study = optuna.create_study(
        direction="maximize",
        sampler=optuna.samplers.TPESampler(n_startup_trials=STARTUP_TRIALS, multivariate=True, seed=seed),
        pruner=optuna.pruners.MedianPruner(n_startup_trials=STARTUP_TRIALS),
    )
    study.enqueue_trial(DEFAULTS)
    while time.process_time() - began < seconds:
        study.optimize(objective, n_trials=1)
    model, env = models[study.best_trial.number]

    def policy(envs: list[Any], observations: list[Any]) -> Any:
        batch = np.array([gym.spaces.flatten(sample.observation_space, obs) for obs in observations])
        masks = {"action_masks": np.array([mask_of(each) for each in envs])} if masked else {}
        return model.predict(env.normalize_obs(batch), deterministic=True, **masks)[0]

    return Found(policy, "ppo", len(study.trials), time.process_time() - began)
