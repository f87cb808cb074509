"""One contestant, in a process that has imported every library and has done nothing else."""

import gc
import os
import sys
from collections.abc import Callable, Sequence
from importlib import import_module
from multiprocessing.connection import Connection
from time import perf_counter
from typing import Any

import jax.monitoring
import numba
from numba.core import event

from benchmarks.peers.contests import (
    CONTRIB,
    LIMIT,
    OURS,
    REJAX,
    SB3,
    SBX,
    SEEDS,
    WARM_UP,
    Contest,
    Entry,
    Solve,
    Speed,
)
from benchmarks.peers.drivers import baselines, pure_jax
from benchmarks.peers.referees import SolveReferee, SpeedReferee, Turn
from benchmarks.peers.stopwatch import Stopwatch

_PEERS = {SB3: baselines.train, CONTRIB: baselines.train, SBX: baselines.train, REJAX: pure_jax.train}

# Imports that the libraries would otherwise leave until the clock is running.
_LATE = ("torch._dynamo", "jaxlib.mlir.dialects.builtin", "jaxlib.mlir.dialects.mhlo")
for _module in _LATE:
    import_module(_module)


def take_turns(contest: Contest, entry: Entry, seed: int, cores: Sequence[int], cache: str, pipe: Connection) -> None:
    """Wait for a message on the pipe before each turn, and answer it with the `Turn`."""

    def report(turn: Turn) -> None:
        pipe.send(turn)
        pipe.recv()

    os.sched_setaffinity(0, cores[: entry.cores])
    jax.config.update("jax_enable_compilation_cache", False)
    train = _import_ours(cache) if entry.library == OURS else _PEERS[entry.library]
    gc.freeze()  # or the collector would walk through every other library's objects
    pipe.recv()
    if isinstance(contest, Solve):
        referee = SolveReferee(contest, seed, LIMIT)
    else:
        rounds = WARM_UP + len(SEEDS) if isinstance(contest, Speed) else 1
        referee = SpeedReferee(entry.steps // rounds, entry.seeds, report)
    _report_compiling(referee.stopwatch)
    train(entry, seed, referee)
    if isinstance(referee, SolveReferee):
        report(referee.turn)


def _import_ours(cache: str) -> Callable[..., None]:
    """Numba settles where a function is cached as it is defined, so all of rlcore is imported anew."""
    os.environ["NUMBA_CACHE_DIR"] = cache
    numba.config.reload_config()
    for name in [name for name in sys.modules if name.partition(".")[0] == "rlcore"]:
        del sys.modules[name]
    return import_module("benchmarks.peers.drivers.ours").train


class _NumbaListener(event.Listener):
    def __init__(self, stopwatch: Stopwatch) -> None:
        self._stopwatch, self._starts = stopwatch, []

    def on_start(self, _: event.Event) -> None:
        self._starts.append(perf_counter())

    def on_end(self, _: event.Event) -> None:
        self._stopwatch.note_compilation(perf_counter() - self._starts.pop())


def _report_compiling(stopwatch: Stopwatch) -> None:
    def on_jax_event(name: str, duration: float, **_: Any) -> None:
        if name.startswith("/jax/core/compile/"):  # tracing, lowering and XLA
            stopwatch.note_compilation(duration)

    jax.monitoring.register_event_duration_secs_listener(on_jax_event)
    for kind in ("numba:compile", "numba:run_pass"):  # a `cfunc` has only the second; loading from the cache, neither
        event.register(kind, _NumbaListener(stopwatch))
