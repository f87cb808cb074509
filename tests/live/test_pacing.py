"""The automatic pace, played out on a simulated clock."""

import math
from types import SimpleNamespace

import numpy as np
import pytest

import rlcore
from rlcore.algorithms.presets import preset_budget
from rlcore.core.experiment import Budget
from rlcore.live.commands import SetSpeed
from rlcore.live.resources import pacing
from rlcore.live.resources.pacing import Pacer
from rlcore.training.live_run import LiveRun
from tests.helpers import experiment, started


def preset(*algorithms, env):
    return experiment(*algorithms, env=env).but(budget=preset_budget(algorithms[-1], env))


class Simulated:
    """As much of a run as the pacer reads, whose steps cost what `cost(clock)` says and do nothing."""

    def __init__(self, plan, cost, plays_alone=True):
        self.current, self.agent_views, self.learners = plan, SimpleNamespace(plays_alone=plays_alone), [self]
        self.unit, self.finished, self.progress, self.clock, self.seconds = "step", False, 0.0, 0, 0.0
        self.cost = cost

    def times(self):
        """The second at which each step is taken."""
        pacer, times = Pacer(), [0.0]
        for clock in range(self.current.budget.steps):
            self.clock, self.progress = clock, clock / self.current.budget.steps
            pacer.follow(self)
            self.seconds += self.cost(self.clock)
            times.append(times[-1] + max(1 / pacer.rate, self.cost(self.clock)))
        return times


@pytest.mark.parametrize(
    ("algorithms", "env", "failing_until", "competent_at"),
    [  # the steps are read off the presets' curves
        (["dqn"], "CartPole-v1", 1400, 11_200),
        (["ppo"], "CartPole-v1", 256, 7600),
        (["sac"], "Pendulum-v1", 1900, 2600),
        (["dqn", "ppo"], "CartPole-v1", 256, 7600),
        (["q-learning", "dqn"], "cliff", 8000, 8300),
    ],
)
def test_a_preset_fails_for_some_seconds_and_is_competent_after_about_twenty(
    algorithms, env, failing_until, competent_at
):
    times = Simulated(preset(*algorithms, env=env), lambda _: 5e-5, plays_alone=env != "cliff").times()
    assert times[failing_until] > 5
    assert 15 < times[competent_at] < 23
    assert times[-1] < 30


def test_the_first_moves_on_a_grid_can_be_followed():
    times = Simulated(preset("dqn", env="cliff"), lambda _: 5e-5, plays_alone=False).times()
    assert times[8] == pytest.approx(2)


@pytest.mark.parametrize("computing", [1, 10, 20])
def test_computing_counts_towards_the_time(computing):
    times = Simulated(preset("ppo", env="CartPole-v1"), lambda _: computing / 20_000).times()
    assert times[-1] == pytest.approx(27, abs=2)


@pytest.mark.parametrize("seconds", [30, 600])
def test_a_slow_run_is_not_slowed(seconds):
    assert Simulated(preset("ppo", env="CartPole-v1"), lambda _: seconds / 20_000).times()[-1] < seconds + 2


def test_cheap_steps_before_learning_do_not_hide_a_slow_run():
    plan = experiment("dqn", env="CartPole-v1", learning_starts=1000).but(budget=Budget(steps=3000))
    assert Simulated(plan, lambda clock: 0.02 if clock >= 1000 else 1e-4).times()[-1] < 3 + 40 + 2


def test_one_long_first_update_does_not_rush_the_opening():
    times = Simulated(preset("ppo", env="CartPole-v1"), lambda clock: 2 if clock == 3 else 5e-5).times()
    assert times[256] - times[4] > 4


def test_a_real_run_is_timed_and_a_new_one_starts_slowly_again():
    pacer, plan = Pacer(), preset("ppo", env="CartPole-v1")
    run = LiveRun(plan, draws=False)
    for _ in range(3):
        pacer.follow(run)
        run.advance(10)
        run.seconds += 1
    assert pacer.rate == math.inf
    run = LiveRun(plan, draws=False)
    run.advance(10)
    pacer.follow(run)
    assert pacer.rate < 20


def test_the_automatic_pace_changes_no_number(monkeypatch):
    monkeypatch.setattr(pacing, "_LEARNING_SECONDS", 1.0)
    plan = experiment("ppo", env="CartPole-v1").but(budget=Budget(steps=1000))
    paced = started(plan, SetSpeed(speed="auto"), "play").session.run.learners[0].agent(0)
    alone = rlcore.train("ppo", "CartPole-v1", steps=1000).agent(0)
    states = np.linspace(-0.1, 0.1, 20).reshape(5, 4)
    assert np.array_equal(paced.explain(states)["chances"], alone.explain(states)["chances"])
