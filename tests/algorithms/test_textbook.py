"""Published results, from Sutton & Barto (2nd edition) unless a test says otherwise."""

import numpy as np
import pytest
from pytest import approx  # noqa: PT013

import rlcore
from tests.helpers import by_episode


def test_example_3_5_uniform_policy():
    run = rlcore.train("policy-evaluation", "jump-grid", gamma=0.9)
    assert run.v[0, :5] == approx([3.31, 8.79, 4.43, 5.32, 1.49], abs=0.005)


@pytest.mark.parametrize("planner", ["value-iteration", "policy-iteration"])
def test_example_3_5_optimal(planner):
    top_row = approx([21.98, 24.42, 21.98, 19.42, 17.48], abs=0.005)
    assert rlcore.train(planner, "jump-grid", gamma=0.9).v[0, :5] == top_row
    assert rlcore.solve("jump-grid", gamma=0.9).v[:5] == top_row


def test_figure_4_1_sweep_by_sweep():
    def after(sweeps):
        return rlcore.train("policy-evaluation", "corner-grid", gamma=1, steps=sweeps).v[0, :8]

    assert after(1) == approx([0, -1, -1, -1, -1, -1, -1, -1])
    assert after(2) == approx([0, -1.75, -2, -2, -1.75, -2, -2, -2])
    assert after(10) == approx([0, -6.1, -8.4, -9.0, -6.1, -7.7, -8.4, -8.4], abs=0.05)
    assert after(None) == approx([0, -14, -20, -22, -14, -18, -20, -20], abs=1e-5)


@pytest.mark.parametrize("cliff", ["cliff", "CliffWalking-v1"])
def test_example_6_6_cliff(cliff):
    settings = {"seeds": 300, "episodes": 500, "alpha": 0.5, "epsilon": 0.1, "gamma": 1.0}
    sarsa, q_learning = rlcore.train("sarsa", cliff, **settings), rlcore.train("q-learning", cliff, **settings)
    assert by_episode(sarsa)[:, -100:].mean() == approx(-27, abs=2)
    assert by_episode(q_learning)[:, -100:].mean() == approx(-50, abs=2.5)
    assert (q_learning.evaluate(1) == -13).all()
    greedy = sarsa.rollouts(1)
    assert greedy["return"].median() == -17
    assert 1 - greedy["arrived"].mean() == approx(1 / 6, abs=0.07)


def test_sarsa_finds_the_best_epsilon_greedy_path():
    best = rlcore.solve("cliff", gamma=1, epsilon=0.1)
    assert best.v[36] == approx(-20.71, abs=0.005)
    assert list(best.policy[[36, 24, 12, 18, 23]].argmax(axis=1)) == [0, 0, 1, 1, 2]  # up twice, along row 1, down
    run = rlcore.train("sarsa", "cliff", seeds=500)
    assert (run.evaluate(1) == -15).mean() == approx(0.87, abs=0.05)
    assert by_episode(run)[:, -200:].mean() == approx(-21.7, abs=0.4)


@pytest.mark.parametrize(
    ("algorithm", "means"),
    [("expected-sarsa", (-134, -56, -44)), ("sarsa", (-139.5, -71, -72)), ("q-learning", (-150, -80, -75))],
)
def test_figure_6_3_first_hundred_episodes(algorithm, means):
    runs = [rlcore.train(algorithm, "cliff", seeds=1000, episodes=100, alpha=alpha) for alpha in (0.1, 0.5, 1)]
    assert [by_episode(run).mean() for run in runs] == approx(means, abs=3)


def test_example_6_5_windy_grid():
    assert rlcore.solve("windy", gamma=1).v[30] == approx(-15)
    assert rlcore.train("q-learning", "windy", seeds=20, alpha=0.5).evaluate(1).ravel() == approx([-15] * 20)


def test_figure_6_5_maximisation_bias():
    def share_of_left(algorithm):
        run = rlcore.train(algorithm, "maximisation-bias", seeds=5000, episodes=300, alpha=0.1, gamma=1)
        return (by_episode(run, "length") == 2).mean(axis=0)

    single, double = share_of_left("q-learning"), share_of_left("double-q-learning")
    assert single.max() == approx(0.94, abs=0.02)
    assert single[-5:].mean() == approx(0.13, abs=0.02)
    assert double[0] == approx(0.5, abs=0.03)
    assert double[-5:].mean() == approx(0.07, abs=0.015)
    assert rlcore.solve("maximisation-bias", gamma=1, epsilon=0.1).policy[0, :2] == approx([0.05, 0.95])


@pytest.mark.parametrize(("planning_steps", "earliest", "latest"), [(0, 23, 29), (5, 5, 6), (50, 3, 3)])
def test_figure_8_2_dyna_maze(planning_steps, earliest, latest):
    assert rlcore.solve("dyna-maze", gamma=0.95).v[18] == approx(0.95**13)
    run = rlcore.train("dyna-q", "dyna-maze", seeds=100, episodes=50, alpha=0.1, planning_steps=planning_steps)
    assert earliest <= np.argmax(by_episode(run, "length").mean(axis=0) < 25) + 1 <= latest


@pytest.mark.parametrize(("right", "value"), [(0.586, -11.66), (0.5, -12), (0.95, -44.2), (0.05, -82.1)])
def test_example_13_1_short_corridor(right, value):
    run = rlcore.train("monte-carlo-prediction", "short-corridor", seeds=20, episodes=5000, policy=[[1 - right, right]])
    assert by_episode(run).mean() == approx(value, rel=0.015)


@pytest.mark.parametrize(
    ("algorithm", "settings"),
    [
        ("td-prediction", {"alpha": 0.05, "alpha_end": 0.002}),
        ("td-prediction", {"alpha": 0.05, "alpha_end": 0.002, "n_step": 3}),
        ("td-prediction", {"alpha": 0.05, "alpha_end": 0.002, "lam": 0.8}),
        ("monte-carlo-prediction", {"visits": "first"}),
        ("monte-carlo-prediction", {"visits": "every"}),
    ],
)
def test_example_6_2_random_walk(algorithm, settings):
    run = rlcore.train(algorithm, "random-walk", seeds=30, episodes=2000, **settings)
    assert run.v.mean(axis=0)[1:6] == approx(np.arange(1, 6) / 6, abs=0.012)


@pytest.mark.parametrize("sampling", ["ordinary", "weighted"])
def test_importance_sampling_learns_the_policy_not_the_behaviour(sampling):
    policy = [[0.25, 0.75]] * 7
    gamblers_ruin = (1 - (1 / 3) ** np.arange(1, 6)) / (1 - (1 / 3) ** 6)
    run = rlcore.train(
        "monte-carlo-prediction", "random-walk", seeds=30, episodes=5000, policy=policy, importance_sampling=sampling
    )
    assert run.v.mean(axis=0)[1:6] == approx(gamblers_ruin, abs=0.02)
    assert by_episode(run).mean() < gamblers_ruin[2] - 0.1


def test_q_learning_keeps_to_one_of_three_routes():
    best = rlcore.solve("three-routes", gamma=0.9)
    assert best.v[0] == approx(0.9**3)
    assert best.policy[0] == approx([0, 0.5, 0.5, 0])
    assert (rlcore.train("q-learning", "three-routes", seeds=20).rollouts(1)["length"] == 4).all()


@pytest.mark.parametrize(
    ("env", "score", "margin"),
    [("FrozenLake-v1", 0.74, 0.02), ("FrozenLake8x8-v1", 0.86, 0.02), ("Taxi-v4", 7.93, 0.1)],
)
def test_gymnasium_scores(env, score, margin):
    assert rlcore.train("value-iteration", env, gamma=0.99).evaluate(20_000).mean() == approx(score, abs=margin)
    learned = rlcore.train("q-learning", env, seeds=10).evaluate(3000).mean(axis=1)
    assert np.median(learned) == approx(score, abs=margin)


def test_figure_5_2_blackjack_policy():
    sticks = rlcore.solve("Blackjack-v1", gamma=1).policy[:, 0].reshape(32, 11, 2) == 1
    lowest_stick = [[12 + int(np.argmax(sticks[12:22, card, ace])) for card in range(1, 11)] for ace in (0, 1)]
    assert lowest_stick == [[17, 13, 13, 12, 12, 12, 17, 17, 17, 17], [19, 18, 18, 18, 18, 18, 18, 18, 19, 19]]
