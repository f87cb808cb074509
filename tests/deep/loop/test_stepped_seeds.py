"""A seed's numbers depend on nothing but the seed, and a run uses threads and memory as it should."""

import copy
import gc
import threading
import weakref

import gymnasium as gym
import numpy as np
import pytest

import rlcore
from rlcore.algorithms.a2c.a2c import A2CLearner
from rlcore.core import cores
from rlcore.core.experiment import Budget, Change
from rlcore.core.state_io import StateIO
from rlcore.deep.loop import programs, stepped_seeds, threads
from rlcore.training.live_run import LiveRun
from rlcore.training.lockstep import Lockstep
from tests.storage.cases import small, to_the_end

STEPS = 260
ENVS = {"twin": "CartPole-v1", "table": "FrozenLake-v1", "python": lambda: gym.make("CartPole-v1")}


@pytest.fixture
def two_cores(monkeypatch):
    """Even on one core, and however little work there is."""
    for module in (cores, stepped_seeds, threads):
        monkeypatch.setattr(module, "core_count", lambda: 2)
        monkeypatch.setattr(module, "WORTH_A_THREAD", 1e-9)


def numbers(run, position):
    """All that one seed would save, and its episodes."""
    (learner,), io = run.learners, StateIO()
    io.of_seeds([learner.loops[position].declare_state])
    episodes = learner.history.columns(learner.seeds)
    return io.arrays, {name: each[episodes["seed"] == learner.seeds[position]] for name, each in episodes.items()}


@pytest.mark.parametrize(
    ("algorithm", "env"),
    [(name, env) for name in ("rainbow", "ppo", "reinforce") for env in ENVS] + [("sac", "Pendulum-v1")],
)
def test_a_seed_gives_the_same_numbers_however_it_is_run(algorithm, env, monkeypatch, request):
    def plan(*seeds):
        return small(algorithm, seeds=seeds, steps=STEPS).but(env=ENVS.get(env, env))

    monkeypatch.setenv("RLCORE_CORES", "1")
    alone = numbers(to_the_end(Lockstep(plan(7))), 0)
    among = to_the_end(Lockstep(plan(3, 7, 9)))
    np.testing.assert_equal(numbers(among, 1), alone)
    assert not np.array_equal(*(numbers(among, each)[0]["episode/observation"] for each in (0, 1))) or env == "table"

    request.getfixturevalue("two_cores")
    for kind in (Lockstep, LiveRun):
        run, random = kind(plan(3, 9, 7)), np.random.default_rng(0)
        while not run.finished:
            run.advance(int(random.integers(1, 30)))
            run.advance_for(1.0, at_most=20, to_episode_end=True)
            run.learners[0].look()
        np.testing.assert_equal(numbers(run, 2), alone)
        run.close()


@pytest.mark.usefixtures("two_cores")
@pytest.mark.parametrize("algorithm", ["dqn", "ppo"])
def test_a_users_environment_stays_on_the_calling_thread_while_updates_use_another(algorithm, monkeypatch):
    callers, updaters, both_have_work = set(), set(), threading.Barrier(2, timeout=30)

    class Noting(gym.Wrapper):
        def __getattribute__(self, name):
            if name in ("reset", "step", "close"):
                callers.add(threading.get_ident())
            return super().__getattribute__(name)

    def in_parallel(tasks):
        def noted():
            updaters.add(threading.get_ident())
            both_have_work.wait()
            tasks[0]()

        cores.in_parallel([noted] * 2 if len(tasks) == 2 else tasks)

    monkeypatch.setattr(threads, "in_parallel", in_parallel)
    experiment = small(algorithm, seeds=(0, 1)).but(env=lambda: Noting(gym.make("CartPole-v1")))
    to_the_end(LiveRun(experiment.but(arms=experiment.arms * 2, changes=()), draws=False)).close()
    assert callers == {threading.get_ident()}
    assert updaters > callers


@pytest.mark.parametrize(
    ("algorithm", "changes"),
    [
        ("dqn", {"gamma": 0.5, "learning_rate": 0.01, "epsilon": 0.3}),
        ("ppo", {"gamma": 0.5, "learning_rate": 0.01, "clip": 0.3}),
        ("sac", {"gamma": 0.5, "tau": 0.3}),
    ],
)
def test_live_settings_and_a_larger_budget_take_effect_without_recording_again(algorithm, changes, monkeypatch):
    changed, unchanged = (LiveRun(small(algorithm, changes=[], seeds=[0]), draws=False) for _ in range(2))
    for run in (changed, unchanged):
        run.advance(100)
    monkeypatch.setattr(programs, "Program", lambda *_: pytest.fail("it recorded again"))
    (arm,) = changed.current.arms
    changed.change(Change(step=100, arms=[arm.but(settings=arm.settings.revised(**changes))], budget=Budget(steps=400)))
    for run in (changed, unchanged):
        run.advance(100)
    first, second = (numbers(run, 0)[0] for run in (changed, unchanged))
    name = "network/0/weight" if algorithm == "dqn" else "critic/0/weight"
    assert not np.array_equal(first[name], second[name])


@pytest.mark.usefixtures("two_cores")
@pytest.mark.parametrize("closes", [True, False], ids=["closed", "dropped"])
@pytest.mark.parametrize(
    ("algorithm", "env", "settings"),
    [("rainbow", "table", {"priority": "rank"}), ("dqn", "python", {}), ("ppo", "twin", {}), ("genetic", "twin", {})],
)
def test_a_run_is_freed_without_the_cycle_collector(algorithm, env, settings, closes):
    run = Lockstep(small(algorithm, **settings).but(env=ENVS[env]))
    run.learners[0].watch({})
    gc.disable()
    try:
        run.advance(120)
        loop = run.learners[0].loops[0]
        stored = loop.buffer.arrays.steps if hasattr(loop.buffer, "arrays") else loop.buffer.steps.obs
        parts = {"seeds": run.learners[0], "loop": loop, "learner": loop.learner, "envs": loop.envs, "steps": stored}
        parts["weights"] = next(each.weights for each in loop.learner.modules() if hasattr(each, "weights"))
        alive = weakref.WeakValueDictionary(parts)
        if closes:
            run.close()
        del run, loop, stored, parts
        assert list(alive) == []
    finally:
        gc.enable()


@pytest.mark.parametrize("env", ["CartPole-v1", "catch"])
def test_a_copy_of_a_finished_run_trains_on_as_the_run_does(env):
    run = rlcore.train("dqn", env, steps=300, learning_starts=100, hidden=(8,))
    copied = copy.deepcopy(run)
    assert copied.resume(steps=200).episodes.equals(run.resume(steps=200).episodes)


@pytest.mark.parametrize("env", ["CartPole-v1", "FrozenLake-v1"])
def test_an_action_that_the_environment_lacks_is_an_error(env, monkeypatch):
    monkeypatch.setattr(A2CLearner, "act", lambda self, obs, step: step + 1e6)
    with pytest.raises(IndexError, match="does not have"):
        rlcore.train("a2c", env, steps=100)
