"""Sampling in compiled code, against Gymnasium's own lists of outcomes."""

from collections import Counter

import gymnasium as gym
import numpy as np
import pytest
from scipy.stats import chisquare

import rlcore
from rlcore.deep.envs.table import TableEnvs
from tests.deep.tiny import QUICK, learner


def table_envs(env):
    envs = learner("dqn", env, steps=1).loops[0].envs
    assert isinstance(envs, TableEnvs)
    return envs, envs.calls()


def assert_drawn_from(seen, probabilities):
    assert set(seen) == set(probabilities)
    expected = [seen.total() * probabilities[each] for each in seen]
    assert len(seen) == 1 or chisquare(list(seen.values()), expected).pvalue > 1e-5


def test_a_walk_on_the_slippery_lake_has_its_probabilities_rewards_and_endings():
    (envs, calls), random, seen = table_envs("FrozenLake-v1"), np.random.default_rng(0), {}
    obs, action, episodes, outcome = envs.arrays
    for chosen in random.integers(4, size=100_000).tolist():
        state, action[0] = int(obs.item()), chosen
        calls.step(0)
        seen.setdefault((state, chosen), Counter())[int(obs.item()), outcome[0], bool(outcome[1])] += 1
        if outcome[1]:
            episodes["number"] += 1
            calls.reset(0)
    listed = gym.make("FrozenLake-v1").unwrapped.P
    assert len(seen) == 11 * 4
    for (state, chosen), outcomes in seen.items():
        probabilities = Counter()
        for probability, *result in listed[state][chosen]:
            probabilities[tuple(result)] += probability
        assert_drawn_from(outcomes, probabilities)
        assert envs.visits[state, chosen] == outcomes.total()


def test_episodes_start_as_the_table_says():
    (envs, calls), seen = table_envs("Taxi-v4"), Counter()
    for episode in range(10_000):
        envs.arrays.episodes["number"] = episode
        calls.reset(0)
        seen[int(envs.arrays.obs.item())] += 1
    starts = gym.make("Taxi-v4").unwrapped.initial_state_distrib
    assert_drawn_from(seen, {state: each for state, each in enumerate(starts) if each})


def test_a_time_limit_truncates():
    run = rlcore.train("dqn", rlcore.Grid(rows=["S.."], time_limit=7), steps=30, **QUICK)
    assert run.episodes["length"].tolist() == [7] * 4
    assert run.episodes["return"].tolist() == pytest.approx([-7] * 4)
