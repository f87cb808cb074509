"""On a page, workers exist only while their run needs them, and the next ones go on exactly where they were."""

import os
import time
from contextlib import closing

import gymnasium as gym
import numpy as np
import pytest

from rlcore.runs import inbox, lockstep, run_thread
from rlcore.runs.commands import Keep, Press, RunTo, SetSpeed
from rlcore.runs.room import Limits, Room, Seat
from rlcore.runs.runner import Runner
from rlcore.runs.storage.state import capture
from rlcore.runs.watched import WatchedRun
from tests.browser.driving import wait_until
from tests.helpers import tell
from tests.saving.cases import small, to_the_end


def page(plan, room):
    return tell(Runner(Seat("me", room)), plan, SetSpeed(speed="max"))


def crew(runner):
    return runner.bench.run.learners[0].crew


@pytest.mark.parametrize("algorithm", ["dppo", "a3c"])
def test_workers_go_when_their_run_waits_or_finishes_and_come_back_exactly(algorithm):
    plan, room = small(algorithm, steps=200, workers=1, learning_rate_end=None), Room(Limits(workers=1, stint=60))
    runner, other = page(plan, room), Seat("other", room)
    other.kind, gone = "workers", []

    def lose_the_place():
        if crew(runner) and runner.bench.run.clock >= 40 and not gone:
            gone.extend(crew(runner).processes)
            other.waiting()
            runner.seat.since -= 1000

    runner.listeners.add(lose_the_place)
    for command in (SetSpeed(speed=100), Press(kind="play")):
        runner.send(command)
    wait_until(lambda: gone and not runner.seat.has_workers)
    assert (crew(runner), [process.poll() for process in gone]) == (None, [0])
    other.rest()
    assert tell(runner, SetSpeed(speed="max")).snapshot.status["state"] == "finished"
    assert (crew(runner), runner.seat.has_workers) == (None, False)
    with closing(to_the_end(WatchedRun(plan))) as whole:
        found, expected = capture(runner.bench.run).arrays, capture(whole).arrays
    # A3C's curves are measured with the weights of its latest order, wherever that ended.
    for name in [name for name in expected if algorithm == "dppo" or "/curves/" not in name]:
        np.testing.assert_equal(found[name], expected[name], name)


def test_workers_stay_through_a_pause_on_ones_own_machine_and_go_when_the_page_is_left(monkeypatch):
    for module, name in ((inbox, "GRACE_SECONDS"), (lockstep, "LONG_STEP_SECONDS"), (run_thread, "LONG_STEP_SECONDS")):
        monkeypatch.setattr(module, name, 0)
    plan = small("dppo", steps=10**6, workers=1, n_envs=1, rollout_steps=300, epochs=1000, batch_size=1, changes=[])
    runner = tell(page(plan, Room()), RunTo(clock=299))
    (process,), before = (
        crew(runner).processes,
        {name: each.copy() for name, each in capture(runner.bench.run).arrays.items()},
    )
    runner.send(Press(kind="play"))
    wait_until(lambda: runner.bench.run.mid_step and runner.bench.run.learners[0].collector.steps == [300, 300])
    assert tell(runner, "pause").snapshot.status["waiting"] == "Paused in the middle of a step."
    assert process.poll() is None
    tell(runner, Keep())
    assert (process.poll(), crew(runner), runner.bench.run.mid_step) == (0, None, False)
    np.testing.assert_equal(capture(runner.bench.run).arrays, before)


def test_an_environment_that_is_stuck_in_a_worker_ends_its_run_in_a_classroom():
    class Stuck(gym.Wrapper):
        def step(self, action):
            if os.environ.get("RLCORE_WORKER"):
                time.sleep(600)
            return super().step(action)

    plan = small("a3c", workers=1, changes=[]).but(env=lambda: Stuck(gym.make("CartPole-v1")))
    runner = tell(page(plan, room := Room(Limits(workers=1, stall=1.5))), "play")
    assert "because the environment's step()" in runner.snapshot.status["error"]
    assert (crew(runner).processes[0].poll() is not None, room.training, runner.seat.has_workers) == (True, 0, False)
