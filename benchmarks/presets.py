"""Train the presets of the learners that approximate, and write the table in results/presets.md.

python -m benchmarks.presets                        every row
python -m benchmarks.presets CartPole-v1            one environment
python -m benchmarks.presets CartPole-v1:rainbow    one row, which may be new
"""

import os
import sys
import warnings
from pathlib import Path

import numpy as np
from scipy.linalg import solve_discrete_are

import rlcore
from rlcore.analysis.scores import accepted_score
from rlcore.core.algorithm import ALGORITHMS
from rlcore.envs.builtin import puck
from rlcore.envs.catalogue import ENVIRONMENTS
from rlcore.envs.playing import play

PAGE = Path(__file__).parent / "results/presets.md"
HEADER = [
    "| Environment | Algorithm | Steps | Median score | Worst | Goal | Seeds at the goal | Seconds a seed |",
    "| --- | --- | ---: | ---: | ---: | ---: | ---: | ---: |",
]
EPISODES = 100
FIRST_SEED = 1000  # presets are tuned on lower ones
SEEDS = 10
# Retuned after a miss on the first ten seeds, so they take the next ten.
RETUNED = {
    ("cliff", "ppo-kl"),
    ("cliff", "genetic"),
    ("Taxi-v4", "linear-sarsa"),
    ("CartPole-v1", "noisy-dqn"),
    ("CartPole-v1", "trpo"),
    ("Pendulum-v1", "dqn"),
    ("Pendulum-v1", "ppo"),
    ("LunarLanderContinuous-v3", "sac"),
}


def processor_time() -> float:
    """That of finished workers too."""
    return sum(os.times()[:4])


def measure(env: str, algorithm: str) -> str:
    with warnings.catch_warnings(action="ignore"):  # that it ended before its first update
        rlcore.train(algorithm, env, steps=600)
    first = FIRST_SEED + SEEDS * ((env, algorithm) in RETUNED)
    began = processor_time()  # with imports and compiling done
    run = rlcore.train(algorithm, env, seeds=range(first, first + SEEDS))
    seconds = (processor_time() - began) / SEEDS
    scores = run.evaluate(EPISODES).mean(axis=1)
    goal = goal_of(env)
    reached, budget = f"{(scores >= goal - 1e-9).sum()} of {SEEDS}", run.experiment.budget
    cells = [
        f"{budget.steps:,}" if budget.steps else f"{budget.episodes:,} episodes",
        *(f"{value:.4g}".replace("-", "−") for value in (np.median(scores), scores.min(), goal)),
    ]
    return f"| {' | '.join([env, algorithm, *cells, reached, f'{seconds:.2f}'])} |"


def goal_of(env: str) -> float:
    if ENVIRONMENTS[env].kind == "table":
        return best_score(env)
    return accepted_score(env) or puck_goal()


def best_score(env: str) -> float:
    """What the exact policy earns; in a stochastic environment, less two standard errors of a seed's score."""
    returns = rlcore.train("value-iteration", env).evaluate(10_000)
    return float(returns.mean() - 2 * returns.std() / EPISODES**0.5)


def puck_goal() -> float:
    """Half as much again as the cost of the linear-quadratic regulator, which is the best until its push saturates."""
    step, kept = puck.SECONDS, 1 - puck.DRAG
    motion, push = np.array([[1, step * kept], [0, kept]]), np.array([[step**2], [step]])
    cost = solve_discrete_are(motion, push, np.diag([1.0, 0.0]), [[0.1]])
    gain = np.linalg.solve(0.1 + push.T @ cost @ push, push.T @ cost @ motion)
    with puck.make_puck() as env:
        returns = [play(env, lambda seen: -gain @ seen, seed, puck.TIME_LIMIT)[0] for seed in range(2000)]
    return 1.5 * float(np.mean(returns))


def read_page() -> tuple[str, dict[tuple[str, ...], str], list[str]]:
    """What comes before the table, its rows by environment and algorithm, and the lines after it."""
    before, _, rest = PAGE.read_text().partition("\n".join(HEADER) + "\n")
    rows = {tuple(line[2:].split(" | ")[:2]): line for line in rest.splitlines() if line.startswith("| ")}
    return before, rows, rest.splitlines()[len(rows) :]


def write(line: str) -> None:
    before, rows, after = read_page()
    rows[tuple(line[2:].split(" | ")[:2])] = line
    order = sorted(rows, key=lambda row: (list(ENVIRONMENTS).index(row[0]), list(ALGORITHMS).index(row[1])))
    PAGE.write_text(before + "\n".join([*HEADER, *(rows[row] for row in order), *after]) + "\n")


if __name__ == "__main__":
    listed = list(read_page()[1])
    for wanted in sys.argv[1:] or [":".join(row) for row in listed]:
        chosen = [wanted.split(":")] if ":" in wanted else [row for row in listed if row[0] == wanted]
        for row in chosen or sys.exit(f"No row has the environment {wanted!r}. Add one with ENV:ALGORITHM."):
            print(line := measure(*row), flush=True)
            write(line)
