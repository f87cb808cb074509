"""Measure some parts, or all, and put each in place of its section of the page."""

import argparse
import os
import platform
import re
import tempfile
from pathlib import Path
from time import perf_counter

import psutil

from benchmarks.scale import algorithms, commands, files, lessons, memory, pages

PAGE = Path(__file__).parents[1] / "results/scale.md"
PARTS = {
    "tables": ("Tabular methods and planners", algorithms.tables),
    "networks": ("Networks", algorithms.networks),
    "lessons": ("Lessons", lessons.measure),
    "files": ("Saving, loading and exports", files.measure),
    "commands": ("The command line", commands.measure),
    "pages": ("Pages", pages.measure),
    "memory": ("Memory of a live tabular run", memory.measure),
}
OPENING = """# Cost at ten times the size

Each job is timed at a usual size, and again with one thing ten times as large. Times are wall-clock milliseconds, with
the ratio to the usual time in brackets: at 10× or less, cost grows no faster than the job. A job of under a quarter of
a second is the best of up to five runs. Any other is run once, and so also pays for memory that the machine has never
touched, which can double it. So where a ratio is over 10×, both sizes are timed up to twice more, and the best time of
each counts. Commands and pages are always timed once.

`python -m benchmarks.scale` writes this page, and `python -m benchmarks.scale PART` one section of it. The parts, in
order: {parts}.
Measured on {hardware}, with a warm Numba cache.
"""


def hardware() -> str:
    listing = Path("/proc/cpuinfo")
    model = re.search("model name.*: (.*)", listing.read_text()) if listing.exists() else None
    return (
        f"{os.cpu_count()} cores ({model[1] if model else platform.machine()}), "
        f"{psutil.virtual_memory().total / 2**30:.0f} GiB, {platform.system()}, Python {platform.python_version()}"
    )


def write(title: str, lines: list[str]) -> None:
    found = PAGE.read_text(encoding="utf-8").split("\n## ")[1:] if PAGE.exists() else []
    sections = dict(section.split("\n\n", 1) for section in found) | {title: "\n".join(lines) + "\n"}
    opening = OPENING.format(parts=", ".join(f"`{name}`" for name in PARTS), hardware=hardware())
    ordered = [f"{title}\n\n{sections[title]}" for title, _ in PARTS.values() if title in sections]
    PAGE.write_text("\n## ".join([opening, *ordered]), encoding="utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.scale", description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"any of {', '.join(PARTS)} (default: all)")
    chosen = parser.parse_args().parts or list(PARTS)
    if strays := set(chosen) - set(PARTS):
        parser.error(f"there is no part called {min(strays)!r}: choose from {', '.join(PARTS)}")
    for name in chosen:
        (title, measure), lines, began = PARTS[name], [], perf_counter()
        with tempfile.TemporaryDirectory() as folder:
            os.environ["RLCORE_RUNS"] = folder  # parts keep their files here, away from the user's saved runs
            for line in measure():
                print(line, flush=True)
                lines.append(line)
        write(title, lines)
        print(f"\n{name} took {perf_counter() - began:.0f} s\n")


if __name__ == "__main__":
    main()
