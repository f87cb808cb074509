"""Train on the held-out half, and add each run to results/suite.csv as it ends. Runs that are there are skipped.

python -m benchmarks.suite rlcore
.venv-peers/bin/python -m benchmarks.suite sb3 --seeds 1
"""

import argparse
import csv
from importlib import import_module
from pathlib import Path

from benchmarks.suite.method import HELD_OUT, SEEDS

RUNS = Path(__file__).parents[1] / "results/suite.csv"
COLUMNS = ("library", "task", "algorithm", "seed", "steps", "seconds", "return")
DRIVERS = {"rlcore": "benchmarks.suite.ours", "sb3": "benchmarks.suite.baselines"}


def measure(library: str, algorithms: list[str], seeds: range) -> None:
    train = import_module(DRIVERS[library]).train
    if not RUNS.exists():
        RUNS.write_text(",".join(COLUMNS) + "\n")
    done = {tuple(row[:4]) for row in csv.reader(RUNS.read_text().splitlines())}
    wanted = [(task, name, seed) for seed in seeds for name in algorithms for task in HELD_OUT]
    for task, algorithm, seed in wanted:
        key = (library, task.name, algorithm, str(seed))
        if algorithm in task.algorithms and key not in done:
            policy, steps, seconds = train(task, algorithm, seed)
            line = f"{','.join(key)},{steps},{seconds:.2f},{task.returns(policy).mean():.7g}"
            print(line, flush=True)
            with RUNS.open("a") as file:
                print(line, file=file)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("library", choices=DRIVERS)
    parser.add_argument("--algorithms", nargs="+", choices=["dqn", "ppo", "sac"], default=["dqn", "ppo", "sac"])
    parser.add_argument("--seeds", type=int, default=len(SEEDS), help="how many of the method's seeds")
    arguments = parser.parse_args()
    measure(arguments.library, arguments.algorithms, SEEDS[: arguments.seeds])
