"""The speed of tabular Q-learning against a plain NumPy loop over Gymnasium."""

import subprocess
import sys
from collections.abc import Callable
from statistics import median
from time import perf_counter

import gymnasium as gym
import numpy as np

import rlcore

CLIFF = {"episodes": 500, "alpha": 0.5, "epsilon": 0.1, "gamma": 1.0}


def numpy_loop(seeds: int = 5) -> int:
    env, steps = gym.make("CliffWalking-v1"), 0
    for seed in range(seeds):
        random, q = np.random.default_rng(seed), np.zeros((48, 4))
        for _ in range(500):
            (state, _), done = env.reset(), False
            while not done:
                action = random.integers(4) if random.random() < 0.1 else q[state].argmax()
                following, reward, done, _, _ = env.step(action)
                q[state, action] += 0.5 * (reward + (not done) * q[following].max() - q[state, action])
                state, steps = following, steps + 1
    return steps


def steps_of(algorithm: str, env: object, **options: object) -> int:
    return int(rlcore.train(algorithm, env, **options).episodes["length"].sum())


def rate(work: Callable[[], int], repeats: int = 5) -> float:
    """Median steps a second, after one run that loads or compiles."""
    rates = []
    for _ in range(repeats + 1):
        began = perf_counter()
        rates.append(work() / (perf_counter() - began))
    return median(rates[1:])


def first_call_rate() -> float:
    program = (
        "from benchmarks.tables import *; began = perf_counter(); "
        "print(steps_of('q-learning', 'CliffWalking-v1', seeds=1000, **CLIFF) / (perf_counter() - began))"
    )
    return median(float(subprocess.check_output([sys.executable, "-c", program])) for _ in range(3))


def main() -> None:
    baseline = rate(numpy_loop)
    rates = {
        "NumPy loop over Gymnasium": baseline,
        "`rlcore.train`, 1,000 seeds": rate(lambda: steps_of("q-learning", "CliffWalking-v1", seeds=1000, **CLIFF)),
        "the same, first call of a process": first_call_rate(),
        "under a wrapper, 10 seeds": rate(
            lambda: steps_of("q-learning", lambda: gym.Wrapper(gym.make("CliffWalking-v1")), seeds=10, **CLIFF), 1
        ),
    }
    print("| Q-learning on the cliff | Steps/s | Ratio |\n| --- | --- | --- |")
    for name, steps_per_second in rates.items():
        print(f"| {name} | {steps_per_second:,.0f} | {steps_per_second / baseline:.1f}× |")


if __name__ == "__main__":
    main()
