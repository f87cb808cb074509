"""The `rlcore` command, each time in a new process."""

import subprocess
import sys
from collections.abc import Iterator
from functools import partial

from benchmarks.scale.algorithms import LARGE_MAP, SMALL_MAP
from benchmarks.scale.files import fill_store
from benchmarks.scale.timing import Row, once, row, table
from rlcore.envs.files.maps import format_map
from rlcore.storage import store

# N takes the usual value, then ten times that. Later commands read the files of earlier ones.
_COMMANDS = {
    "train sarsa cliff --seeds N --save N.rlrun": 100,
    "train sarsa cliff --episodes N --csv N.csv": 50_000,
    "train dyna-q N-cells.txt --steps 1000000": 1000,
    "continue N.rlrun --episodes 500 --save N-more.rlrun": 100,
    "export N.rlrun N.html": 100,
    "export N.rlrun N.csv": 100,
    "sweep sarsa cliff --vary alpha=0.1..1:N --seeds 100 --journal N.journal": 10,
    "lessons cliff --seeds N --first-seed 1000": 100,
}


def measure() -> Iterator[str]:
    yield "Whole commands, with Python's start. `N.rlrun` has N seeds, and `N-cells.txt` is the 32×32 or 100×100 map."
    yield from table(["`rlcore` …", "Usual", "N"], _rows())


def _rows() -> Iterator[Row]:
    for cells, grid in ((1000, SMALL_MAP), (10_000, LARGE_MAP)):
        (store.folder() / f"{cells}-cells.txt").write_text(format_map(grid))
    for command, usual in _COMMANDS.items():
        times = [_seconds(command.replace("N", str(size))) for size in (usual, 10 * usual)]
        yield row(f"`{command}`, N = {usual:,}", *times)
    times = []
    for count in (100, 1000):
        fill_store(count)
        times.append(_seconds("runs"))
    yield row("`runs`, with N = 100 saved", *times)


def _seconds(arguments: str) -> float:
    command = [sys.executable, "-m", "rlcore.cli", *arguments.split()]
    return once(partial(subprocess.run, command, cwd=store.folder(), check=True, capture_output=True))
