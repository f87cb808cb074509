"""On a page, workers exist only while their run needs them, and the next ones go on exactly where they were."""

import os
import time
from contextlib import closing

import gymnasium as gym
import numpy as np
import pytest

from rlcore.live import inbox, run_thread
from rlcore.live.commands import Keep, Press, RunTo, SetSpeed
from rlcore.live.resources.quotas import Allocation, Limits, Quotas
from rlcore.live.runner import Runner
from rlcore.storage.run_state import capture
from rlcore.training import lockstep
from rlcore.training.live_run import LiveRun
from tests.browser.driving import wait_until
from tests.helpers import tell
from tests.storage.cases import small, to_the_end


def page(plan, quotas):
    return tell(Runner(Allocation("me", quotas)), plan, SetSpeed(speed="max"))


def worker_pool(runner):
    return runner.session.run.learners[0].worker_pool


@pytest.mark.parametrize("algorithm", ["dppo", "a3c"])
def test_workers_go_when_their_run_waits_or_finishes_and_come_back_exactly(algorithm):
    plan, quotas = (
        small(algorithm, steps=200, workers=1, learning_rate_end=None),
        Quotas(Limits(workers=1, time_slice=60)),
    )
    runner, other = page(plan, quotas), Allocation("other", quotas)
    other.kind, gone = "workers", []

    def lose_the_place():
        if worker_pool(runner) and runner.session.run.clock >= 40 and not gone:
            gone.extend(worker_pool(runner).processes)
            other.waiting()
            runner.allocation.since -= 1000

    runner.listeners.add(lose_the_place)
    for command in (SetSpeed(speed=100), Press(kind="play")):
        runner.send(command)
    wait_until(lambda: gone and not runner.allocation.has_workers)
    assert (worker_pool(runner), [process.poll() for process in gone]) == (None, [0])
    other.rest()
    assert tell(runner, SetSpeed(speed="max")).snapshot.status["state"] == "finished"
    assert (worker_pool(runner), runner.allocation.has_workers) == (None, False)
    with closing(to_the_end(LiveRun(plan))) as whole:
        found, expected = capture(runner.session.run).arrays, capture(whole).arrays
    # A3C's curves are measured with the weights of its latest order, wherever that ended.
    for name in [name for name in expected if algorithm == "dppo" or "/curves/" not in name]:
        np.testing.assert_equal(found[name], expected[name], name)


def test_workers_stay_through_a_pause_on_ones_own_machine_and_go_when_the_page_is_left(monkeypatch):
    for module, name in ((inbox, "GRACE_SECONDS"), (lockstep, "LONG_STEP_SECONDS"), (run_thread, "LONG_STEP_SECONDS")):
        monkeypatch.setattr(module, name, 0)
    plan = small("dppo", steps=10**6, workers=1, n_envs=1, rollout_steps=300, epochs=1000, batch_size=1, changes=[])
    runner = tell(page(plan, Quotas()), RunTo(clock=299))
    (process,), before = (
        worker_pool(runner).processes,
        {name: each.copy() for name, each in capture(runner.session.run).arrays.items()},
    )
    runner.send(Press(kind="play"))
    wait_until(lambda: runner.session.run.mid_step and (runner.session.run.learners[0].clocks["steps"] == 300).all())
    assert tell(runner, "pause").snapshot.status["waiting"] == "Paused in the middle of a step."
    assert process.poll() is None
    tell(runner, Keep())
    assert (process.poll(), worker_pool(runner), runner.session.run.mid_step) == (0, None, False)
    np.testing.assert_equal(capture(runner.session.run).arrays, before)


def test_an_environment_that_is_stuck_in_a_worker_ends_its_run_in_a_classroom():
    class Stuck(gym.Wrapper):
        def step(self, action):
            if os.environ.get("RLCORE_WORKER"):
                time.sleep(600)
            return super().step(action)

    plan = small("a3c", workers=1, changes=[]).but(env=lambda: Stuck(gym.make("CartPole-v1")))
    runner = tell(page(plan, quotas := Quotas(Limits(workers=1, stall=1.5))), "play")
    assert "because the environment's step()" in runner.snapshot.status["error"]
    assert (worker_pool(runner).processes[0].poll() is not None, quotas.training, runner.allocation.has_workers) == (
        True,
        0,
        False,
    )
