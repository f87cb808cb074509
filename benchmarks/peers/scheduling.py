"""Runs the heats. A heat is one contest on one seed or in one round, in which the libraries take turns on one core."""

import multiprocessing
import os
import platform
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from importlib.metadata import version
from pathlib import Path
from queue import SimpleQueue
from tempfile import TemporaryDirectory

from benchmarks.peers.contests import CONTESTS, WARM_UP, Compile, Entry, Solve, Speed
from benchmarks.peers.referees import Turn
from benchmarks.peers.results import Results
from benchmarks.peers.turn import take_turns

# JAX starts its threads on first use, not on import, so a fork taken between the two is sound.
_FORKS = multiprocessing.get_context("forkserver")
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
    _FORKS.set_forkserver_preload([take_turns.__module__])
    lacking = [name for name in names if results.parts[name].lacking(CONTESTS[name])]
    with TemporaryDirectory() as cache:  # Numba's. It is empty for the first contest, which is that of compiling.
        for name in lacking:
            if isinstance(CONTESTS[name], Compile):
                _time_compiling(name, results, cache)
            elif isinstance(CONTESTS[name], Speed):
                _time_rounds(name, results, cache)
        _time_solving([name for name in lacking if isinstance(CONTESTS[name], Solve)], results, cache)


def _time_compiling(name: str, results: Results, cache: str) -> None:
    (seed,) = results.parts[name].seeds
    _keep(name, seed, {entry.name: _one_turn(name, entry, seed, cache) for entry in CONTESTS[name].entries}, results)


def _time_rounds(name: str, results: Results, cache: str) -> None:
    """One contestant runs at a time, since load on the other core can add 50 %. The others wait in their processes."""
    contest, part = CONTESTS[name], results.parts[name]
    with ExitStack() as processes:
        next_turn = {}
        for entry in part.lacking(contest):
            next_turn[entry.name] = processes.enter_context(_contestant(name, entry, part.seeds[0], cache, _CORES))
            for _ in range(WARM_UP):
                next_turn[entry.name]()
        for seed in part.seeds:
            _keep(name, seed, {each.name: next_turn[each.name]() for each in part.still_to_run(contest, seed)}, results)


def _time_solving(names: Sequence[str], results: Results, cache: str) -> None:
    free: SimpleQueue[int] = SimpleQueue()
    for core in _CORES:
        free.put(core)

    def run_heat(heat: tuple[int, str]) -> None:
        seed, name = heat
        core = free.get()
        try:
            entries = results.parts[name].still_to_run(CONTESTS[name], seed)
            _keep(name, seed, {each.name: _one_turn(name, each, seed, cache, [core]) for each in entries}, results)
        finally:
            free.put(core)

    for name in names:
        _one_turn(name, CONTESTS[name].warm, 0, cache)  # to fill the cache
    with ThreadPoolExecutor(len(_CORES)) as pool:
        list(pool.map(run_heat, sorted((seed, name) for name in names for seed in results.parts[name].seeds)))


def _keep(name: str, seed: int, heat: Mapping[str, Turn], results: Results) -> None:
    """Whole heats only, so that an interruption splits no ratio."""
    results.add(name, seed, heat)
    for contestant, turn in heat.items():
        print(f"{name:14} {seed:<5} {contestant:40} {turn}", flush=True)


def _one_turn(name: str, entry: Entry, seed: int, cache: str, cores: Sequence[int] = _CORES) -> Turn:
    with TemporaryDirectory() as empty, _contestant(name, entry, seed, empty if entry.cold else cache, cores) as turn:
        return turn()


@contextmanager
def _contestant(name: str, entry: Entry, seed: int, cache: str, cores: Sequence[int]) -> Iterator[Callable[[], Turn]]:
    """Starts its process, and gives the function that has it take its next turn."""
    pipe, other_end = _FORKS.Pipe()
    process = _FORKS.Process(target=take_turns, args=(CONTESTS[name], entry, seed, cores, cache, other_end))
    process.start()
    other_end.close()  # so that a contestant's error ends the wait

    def next_turn() -> Turn:
        pipe.send(None)
        return pipe.recv()

    try:
        yield next_turn
    finally:
        process.kill()
        process.join()
