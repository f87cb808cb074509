"""The off-policy actor-critics learn, explore and keep within bounds. `test_contract.py` has the rest."""

from functools import partial

import gymnasium as gym
import numpy as np
import pytest

import rlcore
from rlcore.algorithms.presets import preset_settings
from rlcore.deep.policy import LEVELS
from rlcore.envs.catalogue import ENVIRONMENTS
from tests.deep.tiny import Strict, learners
from tests.deep.tiny_off_policy import ALGORITHMS, HIGH, LOW, Target, finished, learner, stored_actions, weights

ARMS = [("dpg", {"noise": "ornstein-uhlenbeck"}), ("ddpg", {"noise": "parameter"}), ("td3", {}), ("sac", {})]
every_arm = pytest.mark.parametrize(("algorithm", "settings"), ARMS, ids=ALGORITHMS)


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_it_finds_the_best_action_within_lopsided_bounds(algorithm):
    sizes = {"train_every": 4, "noise_scale": 0.4} if algorithm == "dpg" else {"batch_size": 64, "train_every": 1}
    sizes |= {"entropy_weight": 0.01} if algorithm == "sac" else {}
    rates = {"learning_rate": 0.01, "learning_rate_end": 0, "actor_rate": 0.2, "hidden": (32, 32)}
    steps = 2400 if algorithm == "dpg" else 500
    steady = partial(Target, gym.spaces.Box(0, 0, (1,), int))
    subject = finished(algorithm, steady, tuple(range(5)), steps=steps, learning_starts=200, **sizes, **rates)
    agents = [subject.agent(seed) for seed in range(5)]
    assert (np.median([abs(agent.act([0]) - Target.BEST) for agent in agents], axis=0) < 0.1 * (HIGH - LOW)).all()
    errors = [abs(agent.q_values([0], [Target.BEST, [2.2, 0.0]]) - [0, -2]) for agent in agents]
    assert np.median(errors, axis=0).max() < 0.4
    assert all(Target.action_space.contains(agent.act([0], greedy=False)) for agent in 4 * agents)


class Spoilable(Target):
    bonus = 0.0

    def step(self, action):
        observation, reward, *rest = super().step(action)
        return observation, reward + self.bonus, *rest


@every_arm
def test_a_seed_that_diverges_stops_and_spares_the_others(algorithm, settings):
    settings = settings | {"scale_rewards": False}  # or it would cope with that reward
    sound = finished(algorithm, Spoilable, (0, 1), steps=40, **settings)
    subject = learner(algorithm, Spoilable, (0, 1), steps=40, **settings)
    subject.advance(20)
    subject.loops[1].buffer.arrays.steps["reward"] = subject.loops[1].envs.envs[0].unwrapped.bonus = 1e38
    before = weights(subject)
    subject.advance(20)
    assert subject.finished
    assert "Seed 1 stopped at step 22: it diverged" in subject.notices[0]
    assert np.array_equal(weights(subject), [weights(sound)[0], before[1]])


@pytest.mark.parametrize("algorithm", ["ddpg", "sac"])
@pytest.mark.parametrize(
    "space",
    [
        gym.spaces.Discrete(3, start=5),
        gym.spaces.Box(0, 255, (6, 6, 3), np.uint8),
        gym.spaces.Dict({"at": gym.spaces.Box(-1, 1, (2,)), "kind": gym.spaces.Discrete(2)}),
    ],
    ids=["numbered", "picture", "dict"],
)
@pytest.mark.parametrize("hidden", [(), (8,)])
def test_any_kind_of_observation(algorithm, space, hidden):
    subject = learner(algorithm, lambda: Target(space), (0, 1), steps=14, hidden=hidden)
    before = weights(subject)
    subject.advance(14)
    assert (weights(subject) != before).any(axis=1).all()
    assert subject.agent(1).explain([space.sample()] * 3)["q_curve"].shape == (3, 2, len(LEVELS))


@pytest.mark.parametrize("algorithm", ["td3", "sac"])
def test_the_curves_over_actions_are_in_the_environments_units(algorithm):
    subject = learner(algorithm, Target, steps=9)
    if algorithm == "sac":
        learners(subject)[0].policy.network.weights[-2:] = -1.0  # a std that keeps clear of the bounds
    agent = subject.agent(0)
    shown, samples = agent.explain([0]), np.array([agent.act(0, greedy=False) for _ in range(1000)])
    for at in range(2):
        levels, density = np.linspace(LOW[at], HIGH[at], len(LEVELS)), shown["density"][0, at]
        assert np.trapezoid(density, levels) == pytest.approx(1, abs=0.01)
        std = np.trapezoid(density * (levels - samples[:, at].mean()) ** 2, levels) ** 0.5
        assert std == pytest.approx(samples[:, at].std(), rel=0.07)
        trials = np.where(np.arange(2) == at, levels[:, None], agent.act(0))
        np.testing.assert_allclose(shown["q_curve"][0, at], agent.q_values(0, trials), atol=1e-5)


@pytest.mark.parametrize(("noise", "memory"), [("gaussian", 0.0), ("ornstein-uhlenbeck", 0.85)])
def test_action_noise_has_its_std_and_its_memory(noise, memory):
    settings = {"learning_starts": 0, "train_every": 9999, "noise": noise, "noise_scale": 0.2, "noise_pull": 0.15}
    subject = finished("ddpg", "Pendulum-v1", steps=4000, **settings)
    greedy = learners(subject)[0].policy.greedy_actions(subject.loops[0].buffer.frames[:4000])
    added = (stored_actions(subject) - greedy).ravel()
    assert added.std() == pytest.approx(0.2, rel=0.12)
    assert np.corrcoef(added[1:], added[:-1])[0, 1] == pytest.approx(memory, abs=0.06)
    assert "ended before its first update" in subject.notices[0]


def test_parameter_noise_adapts_until_it_moves_actions_by_noise_scale():
    slow = {"learning_rate": 1e-9, "train_every": 1, "noise": "parameter", "noise_scale": 0.4}
    subject = finished("ddpg", Target, steps=400, **slow)
    moved = stored_actions(subject)[300:] - learners(subject)[0].policy.greedy_actions(np.zeros(1, int))
    assert np.sqrt((moved**2).mean()) == pytest.approx(0.4, 0.3)


def test_unbounded_actions_are_refused_with_the_algorithms_that_fit():
    def unbounded():
        return gym.wrappers.TransformAction(Target(), np.tanh, gym.spaces.Box(-np.inf, np.inf, (2,)))

    with pytest.raises(ValueError, match=r"needs bounded continuous actions.*ppo"):
        rlcore.train("sac", unbounded)


def test_every_preset_is_valid_and_train_every_alone_means_one_update():
    for env in [None, *(name for name, entry in ENVIRONMENTS.items() if entry.continuous)]:
        for algorithm in ALGORITHMS[1:]:
            assert preset_settings(algorithm, env).but(gradient_steps=4).revised(train_every=7).gradient_steps == 1
        assert preset_settings("dpg", env).actor_rate < 1


def test_the_critic_prices_nested_actions_and_those_that_cannot_move():
    def trained(actions):
        return finished("td3", lambda: Strict(gym.spaces.Discrete(1), actions), steps=14).agent(0)

    agent = trained(gym.spaces.Dict(a=gym.spaces.Box(0, 4), b=Target.action_space))
    assert agent.q_values(0, [agent.act(0)] * 2) == pytest.approx([agent.value(0)] * 2, abs=1e-5)
    pinned = trained(gym.spaces.Box(np.float32([1, -1]), np.float32([1, 3])))
    assert np.isfinite(pinned.q_values(0, [[1, 2]])).all()
    with pytest.raises(ValueError, match="Give a list of actions"):
        pinned.q_values(0, [1, 2, 3])
