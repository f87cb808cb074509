"""A3C, and the bookkeeping that both parallel learners share, with the workers in this process."""

import numpy as np
import pytest
import torch

from rlcore.algorithms.a3c import run as a3c
from rlcore.algorithms.presets import preset_settings
from rlcore.core.experiment import Budget, Change
from rlcore.deep.distributed.parameters import load_parameters, parameters_of
from rlcore.deep.distributed.worker_returns import WorkerReturns
from rlcore.deep.nn.heads import LOG_STD_RANGE
from rlcore.envs.catalogue import ENVIRONMENTS
from tests.deep.tiny import Fork, Treadmill, learner, lockstep
from tests.deep.tiny_distributed import SMALL, InlineWorkerPool, Spoiled, learned


@pytest.fixture(autouse=True)
def inline(monkeypatch):
    monkeypatch.setattr(a3c, "WorkerPool", InlineWorkerPool)


def played(subject):
    return np.sum([worker.clocks["steps"] for worker in subject.worker_pool.workers], axis=0).tolist()


def test_a_stale_gradient_is_that_of_the_old_copy_and_is_applied_to_the_shared_weights():
    plain = {"optimiser": "sgd", "max_gradient_norm": None, "critic_rate_factor": 1.0, "learning_rate_end": None}
    subject = learner("a3c", "CartPole-v1", steps=99, **SMALL | plain, normalise_observations=False)
    subject.watch({})
    start = subject.loops[0].learner.policy.actor.weights.clone()
    subject.warm_up()
    changes, workers = [], subject.worker_pool.workers
    for worker in workers:  # the same steps by A2C alone, from the same weights
        settings = {name: value for name, value in worker.settings if name not in ("workers", "entropy_spread")}
        alone = learner("a2c", "CartPole-v1", worker.seeds, steps=99, **settings)
        load_parameters(alone.loops[0], parameters_of(subject.loops[0]))
        if changes:  # its rewards are scaled by the first worker's returns too
            alone.loops[0].statistics.returns[:] = changes[0][1]
        alone.advance(10)
        changes.append((alone.loops[0].learner.policy.actor.weights - start, alone.loops[0].statistics.returns))
    subject.advance(20)
    first, second, shared = (each.loops[0].learner.policy.actor.weights for each in (*workers, subject))
    assert all(change.abs().max() > 1e-4 for change, _ in changes)
    torch.testing.assert_close(first, start + changes[0][0], atol=1e-7, rtol=1e-6)
    torch.testing.assert_close(shared, start + changes[0][0] + changes[1][0], atol=1e-7, rtol=1e-6)
    assert torch.equal(second, shared)
    assert [worker["staleness"] for worker in subject.look()["workers"]] == [0, 1]
    assert (subject.updates, subject.loops[0].statistics.returns[0, 0]) == ([2], 20)
    assert subject.last_update().lines[-1].name == "Policy loss"
    assert [each.__qualname__ for each in subject.update_code[:3:2]] == ["A3CLearner.update", "A2CLearner.update"]


def test_workers_that_take_turns_miss_one_update_of_each_other():
    subject = learner("a3c", "CartPole-v1", steps=300, **SMALL | {"workers": 3})
    subject.watch({})
    subject.advance(300)
    assert subject.points()["staleness"][0, -1] == 2


def test_a_shared_log_std_stays_in_its_range():
    subject = learner("a3c", "Pendulum-v1", steps=400, **SMALL | {"learning_rate": 1.0}, entropy_bonus=100.0)
    subject.advance(400)
    assert subject.loops[0].learner.policy.actor.arrays[-1].item() == pytest.approx(LOG_STD_RANGE[1])


def test_each_worker_explores_differently_and_follows_live_settings():
    run = lockstep("a3c", "CartPole-v1", steps=99, **SMALL | {"workers": 3}, entropy_bonus=0.02, entropy_spread=2)
    subject, arm = run.learners[0], run.current.arms[0]
    assert [each["note"] for each in subject.look()["workers"]] == [f"entropy bonus {b}" for b in (0.01, 0.02, 0.04)]
    assert subject.worker_pool is None
    run.advance(3)
    workers = subject.worker_pool.workers
    assert len({worker.loops[0].envs.arrays.obs.tobytes() for worker in workers}) == 3
    run.change(Change(step=3, arms=(arm.but(settings=arm.settings.but(entropy_bonus=1.0)),)))
    assert [worker.settings.entropy_bonus for worker in workers] == [0.5, 1, 2]


@pytest.mark.parametrize("budget", [{"steps": 203}, {"episodes": 7}], ids=str)
def test_a_budget_is_kept_exactly_and_can_be_extended(budget):
    run = lockstep("a3c", "CartPole-v1", (0, 1), **budget, **SMALL)
    subject, ((unit, size),) = run.learners[0], budget.items()
    for times in 1, 2:
        run.change(Change(step=run.clock, budget=Budget(**{unit: times * size})))
        run.advance(10**4)
        assert subject.finished
        assert subject.clocks[unit].tolist() == [times * size] * 2
        assert played(subject) == subject.clocks["steps"].tolist()
    rows = subject.history.columns((0, 1))
    theirs = [worker.history.columns((0, 1)) for worker in subject.worker_pool.workers]
    assert sorted(rows["length"]) == sorted(np.concatenate([each["length"] for each in theirs]))
    for rank, (own, shown) in enumerate(zip(theirs, subject.look()["workers"], strict=True)):
        assert shown["returns"].tolist() == own["return"][own["seed"] == 0].tolist()
        assert shown["x"].tolist() == (2 * own["step"][own["seed"] == 0] - 1 + rank).tolist()


def test_it_stops_at_the_end_of_an_episode_when_asked():
    subject = learner("a3c", "CartPole-v1", steps=999, **SMALL)
    steps, ended = subject.advance_episode(999)
    assert ended
    assert subject.history.columns((0,))["step"].tolist() == [steps] == played(subject)


def test_a_painted_grid_reaches_the_workers_at_once():
    run = lockstep("a3c", "three-routes", steps=999, **SMALL | {"n_envs": 1})
    run.advance(100)
    before, walled = run.learners[0].look()["visits"], [(0, 2)]
    assert (before.sum(), before[2] > 0) == (100, True)
    run.change(Change(step=100, grid=run.current.grid.painted(walled, "#")))
    run.advance(20)  # so that whoever stood there has left
    left = run.learners[0].look()["visits"][2]
    run.advance(300)
    assert run.learners[0].look()["visits"][2] == left


def test_it_learns_the_best_policy_and_looks_past_a_time_limit():
    settings = SMALL | {"gamma": 0.5, "learning_rate": 0.03, "learning_rate_end": 0.0}
    treadmill = learner("a3c", Treadmill, steps=2500, **settings)
    fork = learner("a3c", Fork, steps=1500, **settings | {"gamma": 1.0, "hidden": ()})
    for subject in treadmill, fork:
        subject.advance(10**4)
        subject.close()
    assert [treadmill.agent(0).value(state) for state in (0, 1)] == pytest.approx([1, 2], abs=0.1)
    assert [fork.agent(0).act(state) for state in (0, 1)] == [1, 0]


def test_a_seed_whose_environment_returns_nan_stops_with_a_notice():
    subject = learner("a3c", lambda: Spoiled(60), (7,), steps=299, **SMALL)
    subject.advance(299)
    (notice,) = subject.notices
    assert notice.startswith("Seed 7 stopped at step 236: its environment returned a reward of nan")
    assert np.isfinite(learned(subject)).all()


def test_a_workers_returns_stay_bounded():
    returns = WorkerReturns()
    for steps in np.split(np.arange(5000), [1, 150, 200, 3000]):
        returns.add(steps, 2.0 * steps)
    shown = returns.look()
    assert 100 <= len(shown["x"]) <= 200
    assert shown["x"][-1] > 4950
    np.testing.assert_allclose(shown["returns"], 2 * shown["x"])


def test_every_preset_is_valid():
    assert all(preset_settings(name, world).workers > 1 for name in ("a3c", "dppo") for world in [None, *ENVIRONMENTS])
