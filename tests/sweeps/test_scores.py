"""A sweep's numbers, against the textbook and against `train`."""

import threading

import gymnasium as gym
import numpy as np
import pytest
from scipy import stats

import rlcore
from rlcore.live.resources.quotas import Allocation, Limits, Quotas
from rlcore.live.sweep_runner import SweepRunner
from rlcore.sweeps.composing import base_experiment
from rlcore.sweeps.jobs import Outcome, Plan
from rlcore.sweeps.results import Results
from rlcore.sweeps.running import run_sweep, sweep
from rlcore.sweeps.sweep import Sweep
from rlcore.sweeps.varying import parse_varied
from rlcore.training.lockstep import Lockstep
from rlui.sweeps.form import OPENING
from tests.browser.driving import wait_until

# The mean of the first 100 episodes at α = 0.1, 0.5 and 1, from an independent simulation: ±3 over 200 seeds.
ALPHA_STUDY = {"Q-learning": [-150, -80, -75], "SARSA": [-139.5, -71, -72], "Expected SARSA": [-134, -56, -44]}


def small(text="alpha=0.2,0.6", **budget):
    base = base_experiment("sarsa,q-learning", "cliff", ["alpha"], {}, 5, **budget or {"episodes": 20})
    return Sweep(base=base, varied=[parse_varied(text)])


def test_the_page_opens_on_the_cliffs_study_of_step_sizes():
    table = run_sweep(Plan(Sweep(base=OPENING, varied=[parse_varied("alpha=0.1,0.5,1")]))).table()
    for arm, expected in ALPHA_STUDY.items():
        assert table[table["arm"] == arm]["score"].tolist() == pytest.approx(expected, abs=3)


@pytest.mark.parametrize("score", ["mean", "final", "greedy"])
def test_scores_are_those_of_train(score):
    """The lake's preset has a schedule for α, which a value given alone ends."""
    options = {"seeds": [3, 9, 4, 70], "episodes": 2000, "gamma": 0.95}
    vary = {"alpha": [0.1, 0.4], "epsilon": [0.5]}
    runs = sweep("q-learning", "FrozenLake-v1", vary=vary, score=score, by_seed=True, **options)
    run = rlcore.train("q-learning", "FrozenLake-v1", alpha=0.4, epsilon=0.5, **options)
    returns = run.episodes["return"].to_numpy().reshape(4, 2000)
    moves, greedy = gym.make("FrozenLake-v1").unwrapped.P, np.zeros((4, 16))
    for _ in range(100):  # the time limit
        greedy = [
            [sum(p * (r + values[to] * (not ends)) for p, to, r, ends in moves[s][q[s].argmax()]) for s in moves]
            for q, values in zip(run.q, greedy, strict=True)
        ]
    expected = {"mean": returns, "final": returns[:, 1800:], "greedy": np.array(greedy)[:, :1]}[score].mean(axis=1)
    assert expected.any()
    assert runs[runs["alpha"] == 0.4][["seed", "score"]].to_numpy() == pytest.approx(np.c_[options["seeds"], expected])
    row = sweep("q-learning", "FrozenLake-v1", vary=vary, score=score, **options).iloc[1]
    assert [row["low"], row["high"]] == pytest.approx(stats.t.interval(0.95, 3, expected.mean(), stats.sem(expected)))


def test_a_budget_of_steps_ends_with_its_last_tenth_of_steps():
    episodes = rlcore.train("sarsa", "cliff", alpha=0.5, steps=5000).episodes
    table = sweep("sarsa", "cliff", vary={"alpha": [0.5]}, seeds=1, steps=5000, score="final")
    assert table["score"][0] == pytest.approx(episodes[episodes["step"] > 4500]["return"].mean())


def test_a_schedule_that_is_asked_for_stays():
    options = {"seeds": 1, "episodes": 50, "alpha_end": 0.01}
    expected = rlcore.train("sarsa", "cliff", alpha=0.9, **options).episodes["return"].mean()
    assert sweep("sarsa", "cliff", vary={"alpha": [0.9]}, **options)["score"][0] == pytest.approx(expected)


def test_neither_cores_nor_order_matter():
    plan = Plan(small())
    results, backwards = run_sweep(plan, cores=3), Results(plan)
    for number in sorted(results.outcomes, reverse=True):
        backwards.add(number, results.outcomes[number])
    assert results.table().equals(backwards.table())
    assert results.table().equals(run_sweep(plan, cores=1).table())


def test_a_seed_that_diverges_has_no_score_and_its_point_cannot_win():
    options = {"seeds": 100, "steps": 800, "lam": 1.0, "traces": "accumulating"}
    with pytest.warns(RuntimeWarning, match="grew to infinity"):
        stopped = len(rlcore.train("sarsa-lambda", "cliff", alpha=1.0, **options).notices)
    with pytest.warns(RuntimeWarning, match="grew to infinity"):
        row = sweep("sarsa-lambda", "cliff", vary={"alpha": [1.0]}, score="greedy", **options).iloc[0]
    assert row["failed"] == stopped < 100
    assert row["seeds"] + row["failed"] == 100

    results = Results(Plan(small()))
    for number, job in enumerate(results.plan.jobs):
        results.add(number, Outcome((None,), "gone") if number == 0 else Outcome((-1.0 - job.point,)))
    assert results.best() == [1, 0]


def test_an_endless_episode_is_noticed_at_the_same_step_whatever_the_chunks():
    """Here steps pay and the goal costs."""
    env = rlcore.Grid(rows=["S.G"], step_reward=1, goal_reward=-1)
    base = base_experiment("q-learning", env, [], {"epsilon": 0, "gamma": 0.5}, 1, 1000)
    lengths = set()
    for chunk in (70_000, 10**6):
        lockstep = Lockstep(base)
        with pytest.raises(rlcore.TrainingError, match="gone on for over 256,000 steps"):
            list(map(lockstep.advance, [chunk] * 10))
        lengths.add(int(lockstep.learners[0].now["length"][0]))
    assert lengths == {256_001}


def test_a_label_stays_text_in_the_csv():
    plain = small()
    labelled = plain.but(base=plain.base.but(arms=[plain.base.arms[0].but(label='=1+1,"x"')]))
    assert set(Results(Plan(labelled)).sheet()["arm"]) == {'\'=1+1,"x"'}


@pytest.mark.parametrize(
    ("arguments", "options", "message"),
    [
        (("sarsa", "cliff"), {"alpha": 0.3}, "both varied and given"),
        (("sarsa",), {}, "algorithms and an environment"),
        (("sarsa", "Pendulum-v1"), {}, "Tables need discrete actions"),
        (("sarsa", "cliff"), {"cores": 0}, "cores = 0 is not allowed"),
        (("sarsa", "cliff"), {"score": "best"}, "score = 'best' is not allowed"),
        (("sarsa", lambda: gym.make("Taxi-v4")), {"journal": "never-made"}, "cannot tell whether a function"),
    ],
)
def test_mistakes_are_refused_before_any_work(arguments, options, message):
    with pytest.raises(ValueError, match=message):
        sweep(*arguments, vary={"alpha": [0.1]}, **options)


def test_a_pages_sweep_waits_for_memory_and_loses_no_job():
    other = Allocation("other", quotas := Quotas(Limits(memory=1e9)))
    quotas.reserve(other, 10**9)
    runner = SweepRunner(small(), lambda: Allocation("me", quotas))
    runner.start()
    wait_until(lambda: runner.waiting == "Waiting for memory, which other runs hold.")
    other.bytes = 0
    wait_until(lambda: not runner.running)
    assert runner.results.table().equals(run_sweep(Plan(small())).table())


def test_a_pages_sweep_gives_up_its_place_while_it_waits_for_memory():
    allocation = Allocation("me", quotas := Quotas(Limits(tables=1, memory=1)))
    assert allocation.waiting() is None  # as after a job
    runner = SweepRunner(small(), lambda: allocation)
    runner.start()
    wait_until(lambda: runner.waiting == "Waiting for memory, which other runs hold.")
    others_wait = Allocation("other", quotas).waiting()
    runner.stop()
    wait_until(lambda: "rlcore-sweep" not in [thread.name for thread in threading.enumerate()])
    assert others_wait is None


def test_a_pages_sweep_waits_its_turn_stops_and_carries_on():
    other = Allocation("other", quotas := Quotas(Limits(tables=1)))
    other.waiting()
    runner = SweepRunner(small(), lambda: Allocation("me", quotas))
    runner.start()
    wait_until(lambda: runner.waiting == "Waiting for a turn: yours is next.")
    runner.stop()
    wait_until(lambda: "rlcore-sweep" not in [thread.name for thread in threading.enumerate()])
    assert runner.progress == 0
    other.rest()
    runner.start()
    wait_until(lambda: not runner.running)
    assert runner.results.table().equals(run_sweep(Plan(small())).table())

    runner.configure(small("alpha=0.3"))
    assert runner.progress == 0
    runner.configure(small())
    assert runner.progress == 1


def test_the_highest_of_equal_points_is_seldom_called_the_best():
    random, results, clear, covered = (
        np.random.default_rng(0),
        Results(Plan(small("alpha=0.1,0.2,0.3,0.4,0.5,0.6,0.7,0.8"))),
        0,
        0,
    )
    results.tried[:] = True
    for _ in range(200):
        results.scores[:] = random.normal(size=results.scores.shape)
        results.bands[..., 0] = results.scores.mean(axis=2)
        clear += results.caveat(0).endswith("clearly the best")
        mean, margin = results.caveat(0).partition(",")[0].replace("−", "-").split(" ± ")
        covered += abs(float(mean)) <= float(margin)
    assert clear <= 10
    assert covered >= 185
    results.scores[0, 3] += 10
    results.bands[0, 3, 0] += 10
    assert results.contenders(0) == [3]
