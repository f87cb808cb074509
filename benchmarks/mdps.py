"""Reading and solving large MDPs, beside pymdptoolbox if that can be imported. All times are processor seconds.

pip install --no-deps --target toolbox pymdptoolbox && PYTHONPATH=toolbox python -m benchmarks.mdps
"""

import subprocess
import sys
import tempfile
import warnings
from collections.abc import Callable
from importlib.util import find_spec
from os import times
from pathlib import Path
from time import process_time
from typing import Any
from unittest.mock import patch

import numpy as np
import pyarrow as pa
from pyarrow import csv
from scipy import sparse

import rlcore

GAMMA, ACTIONS, OUTCOMES = 0.95, 20, 10
MOST_STATES_OF_TOOLBOX = 2000  # its check and its policy iteration make dense matrices


def random_arrays(states: int) -> tuple[list[sparse.csr_matrix], np.ndarray]:
    """Each action leads to a few states anywhere, which is the worst case for a sparse factorisation."""
    random, rows = np.random.default_rng(0), np.arange(states).repeat(OUTCOMES)

    def matrix() -> sparse.csr_matrix:
        probabilities = random.dirichlet(np.ones(OUTCOMES), states).ravel()
        return sparse.csr_matrix((probabilities, (rows, random.integers(states, size=len(rows)))), (states, states))

    return [matrix() for _ in range(ACTIONS)], random.normal(size=(states, ACTIONS))


def write_csv(mdp: rlcore.Mdp, path: Path) -> None:
    csv.write_csv(pa.table(mdp.rows._asdict()), path)


def toolbox_values(solver: str, transitions: Any, rewards: np.ndarray, **options: Any) -> np.ndarray:
    """Without its check of the input, or its bound on the iterations: on sparse matrices those take the longest."""
    from mdptoolbox import mdp

    with patch.object(mdp._util, "check"), patch.object(mdp.ValueIteration, "_boundIter"), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        solving = getattr(mdp, solver)(transitions, rewards, GAMMA, **options)
        solving.run()
    return np.array(solving.V)


def command_line(path: Path) -> np.ndarray:
    command = ["train", "value-iteration", str(path), "--gamma", str(GAMMA), "--csv", "-", "--quiet"]
    output = subprocess.run([sys.executable, "-m", "rlcore.cli", *command], capture_output=True, check=True, text=True)
    return np.loadtxt(output.stdout.splitlines(), delimiter=",", skiprows=1)[:, 1]


def report(states: int, path: Path) -> None:
    transitions, rewards = random_arrays(states)

    def from_arrays() -> rlcore.Mdp:
        return rlcore.Mdp.from_arrays(transitions, rewards)

    write_csv(from_arrays(), path)
    ways: dict[str, Callable[[], np.ndarray]] = {
        "`solve`, from arrays": lambda: rlcore.solve(from_arrays(), GAMMA).v,
        "`solve`, from CSV": lambda: rlcore.solve(path, GAMMA).v,
        "`train` with value iteration, from arrays": lambda: rlcore.train(
            "value-iteration", from_arrays(), gamma=GAMMA
        ).v[0],
        "`rlcore train value-iteration`, from CSV": lambda: command_line(path),
    }
    if find_spec("mdptoolbox"):
        ways["pymdptoolbox, value iteration"] = lambda: toolbox_values("ValueIteration", transitions, rewards)
        if states <= MOST_STATES_OF_TOOLBOX:
            ways["pymdptoolbox, policy iteration"] = lambda: toolbox_values("PolicyIteration", transitions, rewards)
    for name, way in ways.items():
        began = process_time() + sum(times()[2:4])
        values = way()
        seconds = process_time() + sum(times()[2:4]) - began
        backed_up = np.max([rewards[:, at] + GAMMA * each @ values for at, each in enumerate(transitions)], axis=0)
        print(f"| {states:,} | {name} | {seconds:.2f} | {np.abs(backed_up - values).max():.0e} |", flush=True)


def main() -> None:
    rlcore.train("value-iteration", "corner-grid")  # loads the libraries
    print("| States | Solver | Seconds | Largest Bellman error |\n| --- | --- | --- | --- |")
    with tempfile.TemporaryDirectory() as folder:
        for states in (2000, 10_000):
            report(states, Path(folder, "mdp.csv"))


if __name__ == "__main__":
    main()
