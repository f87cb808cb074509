"""The Sweeps page's opening study, and `rlcore sweep` on one core against all of them. It needs Linux."""

import os
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

from rlcore.live.sweep_runner import SweepRunner
from rlcore.sweeps.sweep import Sweep
from rlcore.sweeps.varying import parse_varied
from rlui.sweeps.form import OPENING

COMMANDS = {
    "table": "q-learning,sarsa,expected-sarsa cliff --vary alpha=0.1..1:10 --seeds 800 --episodes 1000",
    "network": "dqn CartPole-v1 --vary learning_rate=1e-4..1e-2:8:log --seeds 4 --steps 9000",
}


def opening_study() -> float:
    """From the click to the last score, as the page runs it."""
    runner = SweepRunner(Sweep(base=OPENING, varied=[parse_varied("alpha=0.1..1:10")]))
    began = time.perf_counter()
    runner.start()
    while runner.running:
        time.sleep(0.01)
    return time.perf_counter() - began


def whole_command(arguments: str, cores: set[int]) -> tuple[float, bytes]:
    """Its seconds, with Python's start and that of its workers, and its table."""
    command = [sys.executable, "-m", "rlcore.cli", "sweep", *arguments.split(), "--quiet", "--csv", "-"]
    with tempfile.TemporaryDirectory() as folder:
        command += ["--journal", str(Path(folder, "journal"))]
        began = time.perf_counter()
        table = subprocess.check_output(command, preexec_fn=partial(os.sched_setaffinity, 0, cores))
    return time.perf_counter() - began, table


def main() -> None:
    first, again = opening_study(), opening_study()
    print(f"The α study, 6,000 runs: {first:.1f} s as a process's first work, then {again:.1f} s\n")
    cores = os.sched_getaffinity(0)
    print(f"| Sweep | One core, s | {len(cores)} cores, s | Ratio | Same table |\n| --- | --- | --- | --- | --- |")
    for name, arguments in COMMANDS.items():
        (alone, expected), (together, table) = (whole_command(arguments, each) for each in ({min(cores)}, cores))
        same = "yes" if table == expected else "NO"
        print(f"| {name} | {alone:.1f} | {together:.1f} | {alone / together:.2f}× | {same} |")


if __name__ == "__main__":
    main()
