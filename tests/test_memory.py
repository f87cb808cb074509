"""What a watched run is said to take, against what it does, and that what it frees goes back to the system."""

import gc
import platform
import tracemalloc

import numpy as np
import psutil
import pytest
import torch

import rlcore
from rlcore.runs import heap, rewind
from rlcore.runs.lockstep import Lockstep
from rlcore.runs.memory import bytes_to_keep
from rlcore.runs.registry import Registry
from rlcore.runs.watched import WatchedRun
from rlcore.spec.experiment import Budget
from rlcore.tabular.worked import latest
from tests.helpers import experiment, started, tell

CHECKPOINTS = 20


@pytest.fixture(autouse=True)
def short_timeline(monkeypatch):
    monkeypatch.setattr(rewind, "MAX_CHECKPOINTS", CHECKPOINTS)
    monkeypatch.setattr(rewind, "_WIDEST_GAP", -1)  # every chance to keep one is taken
    monkeypatch.setattr(latest, "_LONGEST_REPLAY", -1)


@pytest.fixture
def allocated():
    def now():
        gc.collect()
        return tracemalloc.get_traced_memory()[0]

    gc.freeze()  # or each collection would walk through all the libraries
    yield now
    tracemalloc.stop()
    gc.unfreeze()


def filled_timeline(run, steps):
    timeline = rewind.Rewind(run)
    for _ in range(CHECKPOINTS + 5):
        run.advance(steps)
        timeline.keep()
    assert len(timeline.clocks) == CHECKPOINTS
    return timeline


@pytest.mark.parametrize("algorithm", ["sarsa", "q-lambda", "monte-carlo", "prioritized-sweeping"])
def test_a_tables_run_takes_what_was_counted_and_no_more_than_was_set_aside(algorithm, allocated):
    grid = rlcore.Grid(rows=("S" + "." * 11, *["." * 12] * 10, "." * 11 + "G"))
    plan = experiment(algorithm, env="map", seeds=range(10), episodes=500).but(grid=grid)
    WatchedRun(plan).advance(1)  # loads its kernels
    tracemalloc.start()
    run = WatchedRun(plan)
    estimate, timeline = bytes_to_keep(plan, run), filled_timeline(run, 10)
    whole, counted = allocated(), timeline.bytes
    del timeline
    assert counted == pytest.approx(whole - allocated(), rel=0.25)
    assert whole < estimate < 3 * whole


@pytest.mark.parametrize(
    ("algorithm", "env", "settings"),
    [
        ("value-iteration", "FrozenLake-v1", {}),
        ("linear-sarsa", "MountainCar-v0", {}),
        ("dqn", "CartPole-v1", {"learning_starts": 100}),
    ],
)
def test_any_timeline_comes_to_about_what_was_foreseen(algorithm, env, settings):
    run = WatchedRun(experiment(algorithm, env=env, **settings).but(budget=Budget(steps=10_000)))
    foreseen = rewind.bytes_when_full(run)
    assert 1 < foreseen / filled_timeline(run, 2 if algorithm == "value-iteration" else 12).bytes < 4


def test_a_run_that_nobody_watches_needs_no_room_for_a_timeline():
    plan = experiment("sarsa")
    watched = WatchedRun(plan)
    assert bytes_to_keep(plan, watched) - bytes_to_keep(plan, Lockstep(plan)) == rewind.bytes_when_full(watched) > 0


@pytest.mark.parametrize("zeros", [np.zeros, torch.zeros])
def test_views_count_what_they_keep_alive_once(zeros):
    whole = zeros(1_000_000)
    assert sum(heap.sizes_in({"views": [whole[:5], whole[5:]]}).values()) == pytest.approx(whole.nbytes, rel=0.01)


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="only glibc needs asking")
@pytest.mark.parametrize("occasion", [lambda runner: tell(runner, "play"), lambda runner: Registry().reclaim()])
def test_gaps_between_lasting_objects_go_back_to_the_system(occasion, monkeypatch):
    runner = started(experiment("sarsa", episodes=2), "step")
    monkeypatch.setattr(heap, "_trim_due", float("inf"))
    lasting = [b"x" * 50_000 for _ in range(2000)]
    lasting = lasting[9::10]
    held = psutil.Process().memory_info().rss
    monkeypatch.setattr(heap, "_trim_due", 0)
    occasion(runner)
    assert held - psutil.Process().memory_info().rss > 40e6
