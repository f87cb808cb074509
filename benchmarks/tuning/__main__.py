"""Prints a table row for each search: `python -m benchmarks.tuning ours`, or `baselines` in the peers' environment."""

import argparse
from importlib import import_module

from benchmarks.tuning import method

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("side", choices=["ours", "baselines"])
parser.add_argument("--tasks", nargs="+", choices=[task.name for task in method.TASKS], help="only these")
side, chosen = vars(parser.parse_args()).values()
seeds, seconds = (
    (method.OUR_SEEDS, method.OUR_SECONDS) if side == "ours" else (method.THEIR_SEEDS, method.THEIR_SECONDS)
)
search = import_module(f"benchmarks.tuning.{side}").search
print("| Task | Seed | Winner | Trials | Processor seconds | Return | Score |\n" + "| --- " * 7 + "|")
for task in [task for task in method.TASKS if not chosen or task.name in chosen]:
    for seed in seeds:
        found = search(task, seed, seconds)
        earned = task.returns(found.policy).mean()
        cells = task.name, seed, found.algorithm, found.trials, f"{found.seconds:.0f}", f"{earned:,.5g}"
        print("|", " | ".join(map(str, cells)), f"| {task.score(earned):.3f} |", flush=True)
