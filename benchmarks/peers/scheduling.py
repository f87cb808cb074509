"""Runs the heats. A heat is one contest on one seed, in which the libraries take turns on one core."""

import multiprocessing
import os
import platform
import re
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from importlib.metadata import version
from pathlib import Path
from queue import SimpleQueue

from benchmarks.peers.contests import CONTESTS, Solve
from benchmarks.peers.results import Results
from benchmarks.peers.turn import take_turn

_CORES = sorted(os.sched_getaffinity(0))[:2]
_PACKAGES = ("stable-baselines3", "sb3-contrib", "sbx-rl", "rejax", "gymnax", "jax", "torch", "numpy", "gymnasium")


def describe_setup() -> str:
    models = re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text()) or [platform.machine()]
    versions = ", ".join(f"{package} {version(package)}" for package in _PACKAGES)
    machine = f"{len(_CORES)} of {os.cpu_count()} cores ({models[0]}) and no GPU"
    return f"{machine}, with Python {platform.python_version()}, {versions}"


def run_heats(names: Sequence[str], results: Results) -> None:
    """Take the turns that these contests still lack."""
    os.environ |= {"OMP_NUM_THREADS": "1", "JAX_PLATFORMS": "cpu"}
    # JAX starts its threads on first use, not on import, so a fork taken between the two is sound.
    forks = multiprocessing.get_context("forkserver")
    forks.set_forkserver_preload([take_turn.__module__])
    free: SimpleQueue[int] = SimpleQueue()
    for core in _CORES:
        free.put(core)

    def run_heat(heat: tuple[str, int]) -> None:
        name, seed = heat
        contest, part, turns, core = CONTESTS[name], results.parts[name], {}, free.get()
        try:
            for entry in part.still_to_run(contest, seed):
                with ProcessPoolExecutor(1, forks) as process:
                    turns[entry.name] = process.submit(take_turn, contest, entry, seed, part.limit, core).result()
                print(f"{name:13} seed {seed:<5} {entry.name:18} {turns[entry.name]}", flush=True)
        finally:
            free.put(core)
        results.add(name, seed, turns)  # whole heats only, so that an interruption splits no ratio

    heats = [(name, seed) for name in names for seed in results.parts[name].seeds]
    long = [heat for heat in heats if isinstance(CONTESTS[heat[0]], Solve)]
    with ThreadPoolExecutor(len(_CORES)) as pool:
        list(pool.map(run_heat, long))
    for heat in heats:
        if heat not in long:  # its turns last about a second, and load on the other core can add 50 %
            run_heat(heat)
