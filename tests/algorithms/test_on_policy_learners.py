"""Scaling, divergence and edge cases of the on-policy learners. `test_contract.py` has the rest."""

import gymnasium as gym
import numpy as np
import pytest
from gymnasium import spaces

import rlcore
from rlcore.algorithms.presets import preset_settings
from tests.deep.tiny import Strict, learners
from tests.deep.tiny_on_policy import GRADIENTS, finished, small, weights
from tests.helpers import LOPSIDED


def test_samples_and_density_are_in_the_environments_units():
    agent = small("ppo", lambda: Strict(spaces.Discrete(1), LOPSIDED), steps=1, initial_std=0.2).agent(0)
    assert agent.act(0).tolist() == [2.5, -5.5, 0, 0]
    drawn = np.array([agent.act(0, greedy=False) for _ in range(1000)])
    assert drawn.std(axis=0)[:3] == pytest.approx([0.1, 0.9, 0.2], rel=0.1)
    density = agent.explain([0])["density"][0]
    assert np.trapezoid(density[:2], np.linspace([2, -10], [3, -1], 41).T) == pytest.approx(1, abs=1e-4)


@pytest.mark.parametrize("algorithm", GRADIENTS)
def test_the_size_of_rewards_and_observations_does_not_matter(algorithm):
    def trained(size):
        def make():
            env = gym.wrappers.TransformReward(gym.make("CartPole-v1"), lambda reward: size * reward)
            return gym.wrappers.TransformObservation(env, lambda seen: size * seen, spaces.Box(-np.inf, np.inf, (4,)))

        options = {"reinforce": {}, "actor-critic": {"learning_rate": 1e-4}}.get(algorithm, {"entropy_bonus": 0.01})
        agent, seen = finished(small(algorithm, make, steps=64, **options)).agent(0), size * np.float32([0, 0.1, 0, 0])
        return [*agent.probabilities(seen), agent.value(seen) / size]

    assert trained(2.0**-20) == pytest.approx(trained(2.0**20), rel=0.02)


def test_observation_statistics_are_frozen_into_the_agent():
    subject, seen = (
        small("ppo", "CartPole-v1", steps=64, normalise_observations=True),
        np.float32([0.1, 0.5, 0.02, -0.3]),
    )
    subject.advance(32)
    agent = subject.agent(0)
    learned = learners(subject)[0].policy.parts(seen[None])["chances"][0]
    agent.play(3), finished(subject)
    assert agent.probabilities(seen) == pytest.approx(learned, abs=1e-6)
    assert subject.loops[0].statistics.observations[0].tolist() == [64] * 4


@pytest.mark.parametrize("sizes", [{"rollout_steps": 7, "batch_size": 6}, {"rollout_steps": 1}], ids=str)
def test_a_minibatch_or_rollout_of_one_step_still_learns(sizes):
    subject = finished(small("ppo", "CartPole-v1", steps=21, n_envs=1, normalise_advantages=True, **sizes))
    assert subject.notices == []
    assert 1e-4 < abs(subject.agent(0).probabilities(np.zeros(4))[0] - 0.5) <= 0.5


@pytest.mark.parametrize("algorithm", GRADIENTS)
def test_a_seed_that_diverges_is_stopped_and_the_others_go_on(algorithm):
    subject, twin = (small(algorithm, "puck", (0, 1), steps=80) for _ in range(2))
    policy = learners(subject)[0].policy
    policy.critic.weights[:], before = np.nan, policy.actor.weights.clone()
    finished(subject, watched=True), finished(twin)
    (notice,) = subject.notices
    assert "Seed 0 stopped" in notice
    assert "diverged" in notice
    assert policy.actor.weights.equal(before)
    assert np.array_equal(weights(subject)[1], weights(twin)[1])


def test_what_cannot_work_is_refused():
    with pytest.raises(ValueError, match="initial_chance needs two or more discrete"):
        rlcore.train("ppo", "puck", initial_chance=0.1)
    with pytest.raises(ValueError, match=r"Lower rollout_steps .* or n_envs"):
        rlcore.train("a2c", "catch", n_envs=256, rollout_steps=100_000, replay_rollouts=1000, steps=10**11)
    with pytest.raises(ValueError, match="no critic"):
        small("reinforce", "cliff", steps=1, baseline="mean").agent(0).value(0)


@pytest.mark.parametrize(("algorithm", "budget"), [("reinforce", {"episodes": 1}), ("ppo", {"steps": 16})])
def test_an_only_update_at_the_end_of_the_budget_still_learns(algorithm, budget):
    subject = small(algorithm, "CartPole-v1", **budget, **({"max_wait": 500} if "episodes" in budget else {}))
    actor = learners(subject)[0].policy.actor
    before = actor.weights.clone()
    assert finished(subject).updates == [1]
    assert not actor.weights.equal(before)


def test_a_std_that_a_bonus_drove_to_its_limit_can_still_learn():
    subject = small("a2c", "puck", steps=4000, entropy_bonus=100, learning_rate=0.1, initial_std=5, optimiser="adam")
    [ours] = learners(subject)
    subject.advance(320)
    assert ours.policy.actor.weights[-1] == 2
    subject.revise(subject.interface.environment, subject.settings.but(entropy_bonus=0), subject.budget)
    ours.actor_optimiser.mean.zero_()
    subject.advance(16)
    assert ours.actor_optimiser.mean[-1] != 0


def test_gamma_is_not_lost_on_a_preset_that_has_no_discount():
    preset = preset_settings("actor-critic", "jump-grid")
    assert preset.average_reward
    assert not preset.revised(gamma=0.5).average_reward
    assert preset.revised(gamma=0.5, average_reward=True).average_reward
