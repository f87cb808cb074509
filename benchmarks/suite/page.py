"""Rewrite the two tables of results/suite.md from results/suite.csv: python -m benchmarks.suite.page"""

import re
from collections.abc import Iterator
from itertools import product

import pandas as pd

from benchmarks.suite.__main__ import RUNS
from benchmarks.suite.method import GOAL, HELD_OUT, SEEDS_NEEDED, TASKS, mask_of

PAGE = RUNS.with_suffix(".md")


def results_table(runs: pd.DataFrame) -> Iterator[str]:
    yield "| Algorithm | Task | Seeds at the goal | Median score | Worst | Seconds | SB3's score | SB3's seconds |"
    yield "| --- | --- | ---: | ---: | ---: | ---: | ---: | ---: |"
    for algorithm, task in product(("dqn", "ppo", "sac"), HELD_OUT):
        if algorithm in task.algorithms:
            both = runs[(runs.algorithm == algorithm) & (runs.task == task.name)]
            ours, peer = both[both.library == "rlcore"], both[both.library == "sb3"]
            scores = ours["return"].map(task.score)
            reached = (scores >= GOAL).sum()
            count = f"{reached} of {len(scores)}"
            yield _row(
                algorithm,
                task.name,
                count if reached >= SEEDS_NEEDED else f"**{count}**",
                f"{scores.median():.2f}",
                f"{scores.min():.2f}",
                f"{ours.seconds.median():.1f}",
                ", ".join(f"{task.score(each):.2f}" for each in peer["return"]) or "not run",
                f"{peer.seconds.median():.0f}" if len(peer) else "",
            )


def tasks_table() -> Iterator[str]:
    yield "| Task | Half | Style | Actions | Random | Reference | From |"
    yield "| --- | --- | --- | --- | ---: | ---: | --- |"
    for task in TASKS.values():
        env = task.make().unwrapped
        env.reset(seed=0)
        actions = "continuous" if "sac" in task.algorithms else "discrete" if mask_of(env) is None else "masked"
        yield _row(
            task.name,
            "held out" if task in HELD_OUT else "tuning",
            task.style,
            actions,
            *(f"{float(f'{each.mean():.4g}'):,g}" for each in (task.random_returns, task.reference_returns)),
            "a rule" if task.rule else "DP on a grid" if env.resolution or env.candidates else "exact DP",
        )


def _row(*cells: str) -> str:
    return re.sub(r"-(?=\d)", "−", f"| {' | '.join(cells)} |")


if __name__ == "__main__":
    tables = iter([results_table(pd.read_csv(RUNS)), tasks_table()])
    PAGE.write_text(re.sub(r"(?m)(^\|.*\n)+", lambda _: "\n".join(next(tables)) + "\n", PAGE.read_text()))
