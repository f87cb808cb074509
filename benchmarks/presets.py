"""Train the presets of tile coding and the DQN family, and write the table in docs/presets.md.

python -m benchmarks.presets                        every row
python -m benchmarks.presets CartPole-v1            one world
python -m benchmarks.presets CartPole-v1:rainbow    one row
"""

import sys
from pathlib import Path
from time import process_time

import numpy as np

import rlcore
from rlcore.envs.pairing import fits
from rlcore.spec.deep_presets import DEEP_PRESETS, SWITCHES

PAGE = Path(__file__).parent.parent / "docs" / "presets.md"
HEADER = [
    "| World | Algorithm | Steps | Median score | Worst | Goal | Seeds at the goal | Seconds a seed |",
    "| --- | --- | ---: | ---: | ---: | ---: | ---: | ---: |",
]
EPISODES = 100
FIRST_SEED = 1000  # presets are tuned on lower ones
GOALS = {"CartPole-v1": 475, "Acrobot-v1": -100, "MountainCar-v0": -120, "Pendulum-v1": -200, "LunarLander-v3": 200}
GOALS |= {"catch": 0.9}  # 95 % caught


def rows() -> list[tuple[str, str]]:
    """DQN and tile coding in every world that has a preset, and the variants that have one of their own."""
    listed = []
    for world, preset in DEEP_PRESETS.items():
        variants = SWITCHES if world == "CartPole-v1" else preset.tuned
        listed += [(world, name) for name in dict.fromkeys(["dqn", *variants, "linear-sarsa"]) if fits(name, world)]
    return listed


def measure(world: str, algorithm: str) -> str:
    seeds = 10 if world == "CartPole-v1" or (world, algorithm) == ("Acrobot-v1", "dqn") else 3  # its seeds vary most
    rlcore.train(
        algorithm, world, steps=2, **({} if algorithm == "linear-sarsa" else {"learning_starts": 0, "train_every": 1})
    )
    began = process_time()  # with imports and compiling done
    run = rlcore.train(algorithm, world, seeds=range(FIRST_SEED, FIRST_SEED + seeds))
    seconds = (process_time() - began) / seeds
    scores = run.evaluate(EPISODES).mean(axis=1)
    goal = GOALS[world] if world in GOALS else best_score(world)
    reached = f"{(scores >= goal - 1e-9).sum()} of {seeds}"
    cells = [
        f"{run.experiment.budget.steps:,}",
        *(f"{value:.4g}".replace("-", "−") for value in (np.median(scores), scores.min(), goal)),
    ]
    return f"| {' | '.join([world, algorithm, *cells, reached, f'{seconds:.1f}'])} |"


def best_score(world: str) -> float:
    """What the exact policy earns; where chance plays a part, less two standard errors of a seed's score."""
    returns = rlcore.train("value-iteration", world).evaluate(10_000)
    return float(returns.mean() - 2 * returns.std() / EPISODES**0.5)


def write(world: str, algorithm: str, line: str) -> None:
    before, _, rest = PAGE.read_text().partition("\n".join(HEADER) + "\n")
    old = [each for each in rest.splitlines() if each.startswith("| ")]
    lines = {tuple(each[2:].split(" | ")[:2]): each for each in old} | {(world, algorithm): line}
    table = [*HEADER, *(lines[row] for row in rows() if row in lines)]
    PAGE.write_text(before + "\n".join(table + rest.splitlines()[len(old) :]) + "\n")


if __name__ == "__main__":
    known = {f"{world}:{algorithm}": (world, algorithm) for world, algorithm in rows()}
    for wanted in sys.argv[1:] or known:
        chosen = [row for name, row in known.items() if wanted in (name, row[0])]
        for row in chosen or sys.exit(f"There is no row {wanted!r}. Choose from: {', '.join(known)}."):
            line = measure(*row)
            print(line, flush=True)
            write(*row, line)
