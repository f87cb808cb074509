"""What a watched run is said to take, against what it does, and that what it frees goes back to the system."""

import gc
import platform
import tracemalloc
from types import SimpleNamespace

import numpy as np
import psutil
import pytest
import torch

import rlcore
from rlcore.core.experiment import Budget, Change
from rlcore.deep.native.program import contents
from rlcore.live.registry import Registry
from rlcore.live.resources import freed_memory
from rlcore.live.views import rewind
from rlcore.tabular.explain import latest
from rlcore.training import memory
from rlcore.training.live_run import LiveRun
from rlcore.training.lockstep import Lockstep
from rlcore.training.memory import estimate
from tests.helpers import experiment, started, tell

CHECKPOINTS = 20


@pytest.fixture(autouse=True)
def short_timeline(monkeypatch):
    monkeypatch.setattr(rewind, "MAX_CHECKPOINTS", CHECKPOINTS)
    monkeypatch.setattr(memory, "TIMELINE_CHECKPOINTS", CHECKPOINTS)
    monkeypatch.setattr(memory, "_PAGE_BYTES", 0)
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
def test_a_tables_run_takes_what_was_counted_and_no_more_than_was_reserve(algorithm, allocated):
    grid = rlcore.Grid(rows=("S" + "." * 11, *["." * 12] * 10, "." * 11 + "G"))
    plan = experiment(algorithm, env="map", seeds=range(10), episodes=500).but(grid=grid)
    LiveRun(plan).advance(1)  # loads its kernels
    tracemalloc.start()
    run = LiveRun(plan)
    timeline = filled_timeline(run, 10)
    whole, counted = allocated(), timeline.bytes
    del timeline
    assert counted == pytest.approx(whole - allocated(), rel=0.25)
    assert whole < estimate(plan, watched=True).total < 3 * whole


@pytest.mark.parametrize(
    ("algorithm", "env", "settings"),
    [
        ("value-iteration", "FrozenLake-v1", {}),
        ("linear-sarsa", "MountainCar-v0", {}),
        ("dqn", "CartPole-v1", {"learning_starts": 100}),
    ],
)
def test_any_timeline_comes_to_about_what_was_foreseen(algorithm, env, settings):
    run = LiveRun(experiment(algorithm, env=env, **settings).but(budget=Budget(steps=10_000)))
    (arm,) = run.current.arms
    foreseen = CHECKPOINTS * memory._needs(arm, run.environment, 1, run.current.budget, watched=True).snapshot
    assert 1 < foreseen / filled_timeline(run, 2 if algorithm == "value-iteration" else 12).bytes < 4


def test_a_run_that_nobody_watches_needs_no_room_for_a_timeline():
    plan = experiment("sarsa")
    assert estimate(plan, watched=True).total - estimate(plan).total > filled_timeline(LiveRun(plan), 10).bytes


def held_by_warm_learner(plan):
    """Python traces NumPy's arrays, which the native engine works in, but not torch's."""
    tracemalloc.start()
    (learner,) = LiveRun(plan, draws=False).learners
    learner.warm_up()
    traced = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    storages = [tensor.untyped_storage() for loop in learner.loops for tensor in contents(loop.explainer)[0]]
    return traced + sum({each.data_ptr(): each.nbytes() for each in storages}.values())


@pytest.mark.parametrize(
    ("algorithm", "env", "settings"),
    [
        ("dqn", "CartPole-v1", {"hidden": (1024, 1024)}),
        ("dqn", "cliff", {"pixels": True, "batch_size": 2048}),
        ("c51", "CartPole-v1", {"atoms": 501, "batch_size": 1024}),
        ("sac", "Pendulum-v1", {"hidden": (256, 256), "batch_size": 2048}),
        ("ppo", "CartPole-v1", {"hidden": (256, 256), "rollout_steps": 512, "n_envs": 8}),
    ],
)
def test_the_estimate_covers_what_each_seed_keeps_in_the_native_engine(algorithm, env, settings):
    plan = experiment(algorithm, env=env, **settings).but(budget=Budget(steps=20_000))
    LiveRun(plan, draws=False).learners[0].warm_up()  # loads its loops
    one, two = plan.but(seeds=[0]), plan.but(seeds=[0, 1])
    measured = held_by_warm_learner(two) - held_by_warm_learner(one)
    assert 10e6 < measured < estimate(two).total - estimate(one).total < 2 * measured


def peak_of_tensors(run, steps):
    """The most that torch has held at once, beyond what it held before."""
    run.learners[0].warm_up()
    with torch.profiler.profile(profile_memory=True) as profile:
        run.advance(steps)
    events = [each for each in profile.profiler.kineto_results.events() if each.name() == "[memory]"]
    return np.cumsum([each.nbytes() for each in sorted(events, key=lambda each: each.start_ns())]).max()


@pytest.mark.parametrize(
    ("algorithm", "env", "settings"),
    [
        ("dqn", "map", {"pixels": True, "batch_size": 2048}),
        ("c51", "Acrobot-v1", {"atoms": 501, "batch_size": 4096}),
        ("sac", "Pendulum-v1", {"hidden": (1100,), "batch_size": 4096}),
    ],
)
def test_the_estimate_covers_the_tensors_of_an_update_that_is_left_to_torch(algorithm, env, settings):
    plan = experiment(algorithm, env=env, seeds=(0, 1), learning_starts=2, train_every=2, **settings)
    grid = rlcore.Grid(rows=("S" + "." * 23, *["." * 24] * 22, "." * 23 + "G")) if env == "map" else None
    plan = plan.but(budget=Budget(steps=2), grid=grid)
    peak = peak_of_tensors(run := Lockstep(plan), 2)
    needs = memory._needs(plan.arms[0], run.environment, 2, plan.budget, watched=False)
    assert 10e6 < peak < sum(needs.temporary.values()) < 4 * peak


def test_python_refuses_a_batch_or_a_further_budget_that_the_free_memory_cannot_hold(monkeypatch):
    monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(available=3e9))
    grid = rlcore.Grid(rows=("S" + "." * 99, *["." * 100] * 98, "." * 99 + "G"))
    with pytest.raises(
        ValueError, match=r"memory, and 3\.0 GB is free\. Lower batch_size \(“Batch size”\), or use fewer"
    ):
        rlcore.train("dqn", grid, seeds=8, pixels=True, batch_size=4096)
    run = Lockstep(experiment("dqn", env="CartPole-v1", buffer_size=10**9).but(budget=Budget(steps=100)))
    with pytest.raises(ValueError, match=r"GB of memory more.*Lower buffer_size \(“[^”]+”\)\.$"):
        run.change(Change(step=0, budget=Budget(steps=10**9)))
    assert (run.experiment.changes, run.learners[0].budget.steps) == ((), 100)


@pytest.mark.parametrize("zeros", [np.zeros, torch.zeros])
def test_views_count_what_they_keep_alive_once(zeros):
    whole = zeros(1_000_000)
    assert sum(freed_memory.sizes_in({"views": [whole[:5], whole[5:]]}).values()) == pytest.approx(
        whole.nbytes, rel=0.01
    )


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="only glibc needs asking")
@pytest.mark.parametrize("occasion", [lambda runner: tell(runner, "play"), lambda runner: Registry().reclaim()])
def test_gaps_between_lasting_objects_go_back_to_the_system(occasion, monkeypatch):
    runner = started(experiment("sarsa", episodes=2), "step")
    monkeypatch.setattr(freed_memory, "_trim_due", float("inf"))
    lasting = [b"x" * 50_000 for _ in range(2000)]
    lasting = lasting[9::10]
    held = psutil.Process().memory_info().rss
    monkeypatch.setattr(freed_memory, "_trim_due", 0)
    occasion(runner)
    assert held - psutil.Process().memory_info().rss > 40e6
