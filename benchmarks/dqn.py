"""DQN beside Stable-Baselines3, on CartPole, in one process with one thread.

python -m benchmarks.dqn speed     steps a second with the same settings
python -m benchmarks.dqn solve     training time until CartPole is solved, each with its own tuned settings
"""

import argparse
from collections.abc import Callable
from statistics import median
from time import perf_counter
from typing import Any

import gymnasium as gym
import stable_baselines3 as sb3
import torch
from stable_baselines3.common.callbacks import BaseCallback

import rlcore
from rlcore.envs.playing import episode_seed, play
from rlcore.runs.lockstep import Lockstep
from rlcore.spec.experiment import Arm, Experiment
from rlcore.spec.presets import preset_budget, preset_settings

ENV, SOLVED = "CartPole-v1", 475
CHECK_EVERY, CHECK_EPISODES = 1000, 10

# Stable-Baselines3 has the Huber loss and a gradient limit of 10 by default.
SHARED = {"learning_rate": 1e-3, "batch_size": 64, "buffer_size": 100_000, "learning_starts": 100, "gamma": 0.99}
OURS = {"hidden": (64, 64), "train_every": 1, "target_every": 250, "decay_share": 0.1, "epsilon_end": 0.05}
OURS_TOO = {"loss": "huber", "max_gradient_norm": 10, "epsilon": 1.0}
THEIRS = {"policy_kwargs": {"net_arch": [64, 64]}, "train_freq": 1, "target_update_interval": 250}

# RL Baselines3 Zoo's settings for CartPole.
ZOO_STEPS = 50_000
ZOO: dict[str, Any] = {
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


def speed(steps: int = 3000, rounds: int = 5) -> None:
    def ours(seeds: int, steps: int) -> None:
        rlcore.train("dqn", ENV, seeds=seeds, steps=steps, **SHARED, **OURS, **OURS_TOO)

    contestants: dict[str, tuple[int, Callable[[int], object]]] = {
        "Stable-Baselines3": (
            1,
            lambda steps: sb3.DQN("MlpPolicy", ENV, device="cpu", **SHARED, **THEIRS).learn(steps),
        ),
        "rlcore, 1 seed": (1, lambda steps: ours(1, steps)),
        "rlcore, 8 seeds": (8, lambda steps: ours(8, steps)),
    }
    rates: dict[str, list[float]] = {name: [] for name in contestants}
    for _, train in contestants.values():
        train(200)  # imports and compiling are not training
    for _ in range(rounds):
        for name, (seeds, train) in contestants.items():
            began = perf_counter()
            train(steps)
            rates[name].append(seeds * steps / (perf_counter() - began))
    for name, own in rates.items():
        ratios = [rate / peer for rate, peer in zip(own, rates["Stable-Baselines3"], strict=True)]
        print(f"{name:18} {median(own):6.0f} steps/s  {median(ratios):5.2f}× ({min(ratios):.2f} to {max(ratios):.2f})")


def is_solved(act: Callable[[Any], Any], seed: int) -> bool:
    with gym.make(ENV) as env:
        returns = [play(env, act, episode_seed(seed, number, "benchmark"), 500)[0] for number in range(CHECK_EPISODES)]
    return sum(returns) / len(returns) >= SOLVED


class StopWhenSolved(BaseCallback):
    def __init__(self, seed: int) -> None:
        super().__init__()
        self.seed, self.checking, self.solved = seed, 0.0, False

    def _on_step(self) -> bool:
        if self.num_timesteps % CHECK_EVERY == 0:
            began = perf_counter()
            self.solved = is_solved(lambda seen: int(self.model.predict(seen, deterministic=True)[0]), self.seed)
            self.checking += perf_counter() - began
        return not self.solved


def their_solve(seed: int) -> tuple[float, int, bool]:
    """Seconds and steps of training, and whether they were enough."""
    model, stop = sb3.DQN("MlpPolicy", ENV, seed=seed, device="cpu", **ZOO), StopWhenSolved(seed)
    began = perf_counter()
    model.learn(ZOO_STEPS, stop)
    return perf_counter() - began - stop.checking, model.num_timesteps, stop.solved


def our_solve(seed: int) -> tuple[float, int, bool]:
    arm = Arm(algorithm="dqn", settings=preset_settings("dqn", ENV))
    run = Lockstep(Experiment(env=ENV, arms=(arm,), seeds=(seed,), budget=preset_budget("dqn", ENV)))
    seconds, solved = 0.0, False
    while not (solved or run.finished):
        began = perf_counter()
        run.advance(CHECK_EVERY)
        seconds += perf_counter() - began
        solved = is_solved(run.learners[0].agent(0).act, seed)
    return seconds, run.clock, solved


def solve(seeds: list[int]) -> None:
    rlcore.train("dqn", ENV, steps=1500)  # imports and compiling are not training
    times: dict[str, list[float]] = {"Stable-Baselines3": [], "rlcore": []}
    for seed in seeds:
        for name, attempt in zip(times, (their_solve, our_solve), strict=True):
            seconds, steps, solved = attempt(seed)
            times[name].append(seconds)
            print(f"seed {seed}  {name:18} {seconds:5.1f} s  {steps:6,} steps{'' if solved else ', not solved'}")
    theirs, ours = map(median, times.values())
    print(f"median: {theirs:.1f} s against {ours:.1f} s, {theirs / ours:.1f}×")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("part", nargs="?", choices=["speed", "solve"], help="both, if left out")
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2], help="for solve")
    options = parser.parse_args()
    torch.set_num_threads(1)
    if options.part != "solve":
        speed()
    if options.part != "speed":
        solve(options.seeds)
