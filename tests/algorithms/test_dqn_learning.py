"""Whole learners on tiny problems with known answers. `benchmarks/presets.py` has the long runs."""

from itertools import product

import gymnasium as gym
import numpy as np
import pytest

import rlcore
from tests.deep.tiny import ON_A_GRID, QUICK, Counter, Fork, Treadmill, learner, learners, weights

EXACT = {"gamma": 0.8, "hidden": (16,), "learning_rate": 0.03, "learning_rate_end": 0, "learning_starts": 50}
EXACT |= {"steps": 700, "train_every": 2, "target_every": 10, "batch_size": 32}
VARIANTS = [
    {},
    {"tau": 0.2, "target_update": "soft", "loss": "huber"},
    {"target_network": False, "double": True, "dueling": True},
    {"prioritized": True},
    {"prioritized": True, "priority": "rank", "noisy": True},
    {"categorical": True},
    {"replay": False, "train_every": 4, "steps": 2000, "epsilon": 1.0},
]


@pytest.mark.parametrize("variant", VARIANTS, ids=str)
def test_learns_the_values_of_a_fork(variant):
    agent = rlcore.train("dqn", Fork, **EXACT | variant).agent()
    assert agent.explain([0, 1])["q"] == pytest.approx(np.array([[0.5, 0.8], [1, -1]]), abs=0.05)


@pytest.mark.parametrize("variant", [{}, {"n_step": 3}, {"categorical": True, "n_step": 2, "dueling": True}], ids=str)
def test_looks_past_a_time_limit(variant):
    agent = rlcore.train("dqn", Treadmill, **EXACT | variant).agent()
    assert [agent.value(0), agent.value(1)] == pytest.approx([4, 5], abs=0.1)


def test_linear_sarsa_looks_past_a_time_limit():
    agent = rlcore.train("linear-sarsa", Treadmill, steps=1000, gamma=0.8).agent()
    assert [agent.value(0), agent.value(1)] == pytest.approx([4, 5], abs=0.01)


def test_linear_sarsa_learns_the_values_of_the_policy_it_follows():
    """With ε = 0.5, state 1 is worth 0.75 × 1 + 0.25 × −1."""
    run = rlcore.train("linear-sarsa", Fork, steps=10_000, gamma=0.8, epsilon=0.5, alpha=0.1, alpha_end=0.001)
    assert run.agent().explain([0, 1])["q"] == pytest.approx(np.array([[0.5, 0.4], [1, -1]]), abs=0.08)


def test_linear_sarsa_takes_the_action_that_it_bootstrapped_from():
    subject = learner("linear-sarsa", "cliff", steps=60, epsilon=0.7, alpha=0.5, gamma=0.9)
    for _ in range(60):
        subject.advance(1)
    moves, q = subject.look()["trail"].reshape(-1, 5), np.zeros((48, 4))
    for (state, action, reward, after, _), next_action in zip(moves.astype(int), moves[1:, 1], strict=False):
        q[state, action] += 0.5 * (reward + 0.9 * q[after, int(next_action)] - q[state, action])
    last = tuple(moves[-1, :2].astype(int))
    q[last] = subject.agent(0).q[last]
    assert subject.agent(0).q == pytest.approx(q)


def test_one_update_spreads_to_the_neighbours_that_share_tiles():
    """The first step, from 0.5, pays 1. Tiles are 4 / 4 wide here."""
    tiles = {"tilings": 4, "tiles": 4, "normalise_observations": False}
    agent = rlcore.train("linear-sarsa", lambda: Counter({1}), steps=1, alpha=0.5, **tiles).agent()
    assert [agent.value([x]) for x in (0.5, 0.75, 1.0, 1.5)] == [0.5, 0.375, 0.25, 0]


def test_c51_learns_both_outcomes_of_a_gamble():
    def gamble():
        random = np.random.default_rng(0)
        return gym.wrappers.TransformReward(Counter(range(10**6)), lambda _: 2.0 if random.random() < 0.25 else -1.0)

    def blind():
        return gym.wrappers.TransformObservation(gamble(), lambda _: 0, gym.spaces.Discrete(1))

    run = rlcore.train("c51", blind, **EXACT, atoms=4, v_min=-1, v_max=2, epsilon=1.0)
    parts = run.agent().explain([0])
    assert parts["atoms"].tolist() == [-1, 0, 1, 2]
    assert parts["distribution"][0].mean(axis=0) == pytest.approx([0.75, 0, 0, 0.25], abs=0.06)


@pytest.mark.parametrize("target", ["none", "hard", "soft"])
@pytest.mark.parametrize("replay", ["none", "even", "proportional", "rank"])
def test_every_combination_of_switches_takes_finite_steps(replay, target, monkeypatch):
    monkeypatch.setenv("RLCORE_EAGER", "1")  # five steps take less time than recording them
    memory = {"replay": replay != "none", "prioritized": replay != "even", "buffer_size": 50}
    memory |= {"priority": "rank"} if replay == "rank" else {}
    lag = {"target_network": False} if target == "none" else {"target_update": target}
    for double, dueling, noisy, categorical, n_step, loss in product(*[(False, True)] * 4, (1, 3), ("mse", "huber")):
        switches = {"double": double, "dueling": dueling, "noisy": noisy, "categorical": categorical, "loss": loss}
        settings = QUICK | memory | lag | switches | {"n_step": n_step, "learning_starts": 0, "target_every": 2}
        subject = learner("dqn", "CartPole-v1", steps=5, gradient_steps=1, **settings)
        before = weights(subject)
        subject.advance(5)
        assert subject.updates == [2], switches
        assert np.isfinite(weights(subject)).all()
        assert (weights(subject) != before).any(axis=1).all()


def test_hard_and_soft_target_updates():
    hard, soft = (learner("dqn", Fork, steps=99, **QUICK, target_update=kind, tau=0.25) for kind in ("hard", "soft"))
    first = weights(hard)
    hard.advance(20)
    copied = weights(hard)
    hard.advance(9)
    assert np.array_equal(learners(hard)[0].target.weights, copied[0])
    assert not np.array_equal(weights(hard), copied)
    soft.advance(20)
    [blend] = 0.75 * first + 0.25 * weights(soft)
    assert learners(soft)[0].target.weights.numpy() == pytest.approx(blend, abs=1e-6)


@pytest.mark.parametrize("pixels", [False, True])
def test_approaches_the_exact_values_of_a_grid(pixels):
    run = rlcore.train("dqn", "three-routes", steps=3000, epsilon=1.0, train_every=2, pixels=pixels, **ON_A_GRID)
    assert run.q[0, :6] == pytest.approx(rlcore.solve("three-routes").q[:6], abs=0.05)
    assert run.evaluate(2).tolist() == [[1, 1]]


def test_catch_is_learned_from_pixels():
    assert rlcore.train("dqn", "catch").evaluate(200).mean() >= 0.9


def test_defaults_learn_an_environment_without_a_preset():
    assert rlcore.train("dqn", lambda: gym.make("CartPole-v1"), steps=8000).evaluate(10).mean() > 100  # random gets 22
