"""What the on-policy learners promise: independent seeds, the same numbers however they are run, and any spaces."""

import gymnasium as gym
import numpy as np
import pytest
from gymnasium import spaces

import rlcore
from rlcore.algorithms.presets import preset_settings
from rlcore.api.train import run_experiment
from rlcore.core.experiment import Budget, Change
from tests.deep.tiny import Strict, lockstep
from tests.deep.tiny_on_policy import GRADIENTS, every_algorithm, finished, quick, small, weights

LOPSIDED = spaces.Box(np.float32([2, -10, -np.inf, 0]), np.float32([3, -1, np.inf, np.inf]))


@every_algorithm
def test_a_seed_is_not_influenced_by_its_companions(algorithm):
    alone, *joined = (finished(small(algorithm, "CartPole-v1", seeds, episodes=4)) for seeds in [(3,), (3, 4), (5, 3)])
    for subject, position in zip(joined, (0, 1), strict=True):
        np.testing.assert_allclose(weights(subject)[position], weights(alone)[0], atol=2e-3)
        assert np.array_equal(subject.history.rows[position], alone.history.rows[0])
    assert alone.updates[0] > 0


@every_algorithm
def test_chunks_and_watching_change_nothing(algorithm):
    plain, whole, pieces = (small(algorithm, "puck", (0, 1), steps=70) for _ in range(3))
    finished(plain), finished(whole, watched=True), pieces.watch({})
    while not pieces.finished:
        pieces.advance(3)
        pieces.advance_episode(4)
        pieces.look(), pieces.last_update(), pieces.agent(0).act(np.zeros(2), greedy=False)
    assert np.array_equal(weights(plain), weights(pieces))
    assert pieces.points().tobytes() == whole.points().tobytes()
    assert (pieces.clock, pieces.collector.steps, plain.last_update()) == (70, [70, 70], None)


@pytest.mark.parametrize("algorithm", ["reinforce", "ppo", "genetic"])
def test_an_extended_budget_leaves_seeds_out_of_step_and_replays(algorithm):
    run = lockstep(algorithm, "CartPole-v1", (0, 1, 2), episodes=3, **quick(algorithm))
    run.advance(1000)
    run.change(Change(step=run.clock, budget=Budget(episodes=6)))
    run.advance(5000)
    replayed = run_experiment(run.experiment)[0]
    assert replayed.episodes.groupby("seed").size().tolist() == [6, 6, 6]
    assert np.array_equal(weights(replayed._learner), weights(run.learners[0]))


@every_algorithm
@pytest.mark.parametrize(
    ("observations", "actions"),
    [
        (spaces.Discrete(3, start=5), spaces.Discrete(2, start=-7)),
        (spaces.Discrete(3), LOPSIDED),
        (spaces.Box(0, 255, (6, 6, 3), np.uint8), spaces.Box(-2, 5, (2, 2))),
        (spaces.Dict(a=spaces.Discrete(2), b=spaces.Box(-np.inf, np.inf, (2,))), spaces.MultiDiscrete([2, 3])),
    ],
    ids=["offset", "lopsided", "pictures", "nested"],
)
def test_any_spaces(algorithm, observations, actions):
    settings = quick(algorithm, hidden=())
    run = rlcore.train(algorithm, lambda: Strict(observations, actions), steps=17, initial_std=3, **settings)
    assert run.evaluate(2).tolist() == [[1, 1]]
    assert actions.contains(run.agent(0).act(observations.sample(), greedy=False))


def test_samples_and_density_are_in_the_environments_units():
    agent = small("ppo", lambda: Strict(spaces.Discrete(1), LOPSIDED), steps=1, initial_std=0.2).agent(0)
    assert agent.act(0).tolist() == [2.5, -5.5, 0, 0]
    drawn = np.array([agent.act(0, greedy=False) for _ in range(1000)])
    assert drawn.std(axis=0)[:3] == pytest.approx([0.1, 0.9, 0.2], rel=0.1)
    density = agent.explain([0])["density"][0]
    assert np.trapezoid(density[:2], np.linspace([2, -10], [3, -1], 41).T) == pytest.approx(1, abs=1e-4)


@every_algorithm
def test_illegal_actions_are_never_taken(algorithm):
    subject = finished(small(algorithm, "maximisation-bias", steps=60), watched=True)
    assert subject.collector.visit_counts.visits[0, 0, 2:].sum() == 0 == subject.look()["policy"][0, 2:].sum()
    assert np.isfinite(weights(subject)).all()
    assert subject.notices == []


@pytest.mark.parametrize(("algorithm", "pixels"), [("ppo", True), ("reinforce", False), ("genetic", True)])
def test_a_painted_wall_stops_the_agent(algorithm, pixels):
    run = lockstep(algorithm, rlcore.Grid(rows=("S....", "....G")), steps=120, **quick(algorithm, pixels=pixels))
    run.change(Change(step=0, grid=run.current.grid.painted([(1, 0)], "#")))
    run.advance(120)
    visits = run.learners[0].look()["visits"]
    assert visits[5] == 0 < visits[1]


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
    learned = np.exp(subject.player.look_at(seen[None, None]))[0, 0]
    agent.play(3), finished(subject)
    assert agent.probabilities(seen) == pytest.approx(learned, abs=1e-6)
    assert subject.player.observations.totals[0, 0].tolist() == [64] * 4


@pytest.mark.parametrize("sizes", [{"rollout_steps": 7, "batch_size": 6}, {"rollout_steps": 1}], ids=str)
def test_a_minibatch_or_rollout_of_one_step_still_learns(sizes):
    subject = finished(small("ppo", "CartPole-v1", steps=21, n_envs=1, normalise_advantages=True, **sizes))
    assert subject.notices == []
    assert 1e-4 < abs(subject.agent(0).probabilities(np.zeros(4))[0] - 0.5) <= 0.5


@pytest.mark.parametrize("algorithm", GRADIENTS)
def test_a_seed_that_diverges_is_stopped_and_the_others_go_on(algorithm):
    subject, twin = (small(algorithm, "puck", (0, 1), steps=80) for _ in range(2))
    subject.player.critic.flat[0] = float("nan")
    before = subject.player.actor.flat[0].clone()
    finished(subject, watched=True), finished(twin)
    (notice,) = subject.notices
    assert "Seed 0 stopped" in notice
    assert "diverged" in notice
    assert subject.player.actor.flat[0].equal(before)
    np.testing.assert_allclose(weights(subject)[1], weights(twin)[1], atol=2e-3)


@pytest.mark.parametrize("algorithm", ["reinforce", "a2c", "trpo", "genetic"])
def test_a_run_that_ends_before_its_first_update_says_so(algorithm):
    with pytest.warns(RuntimeWarning, match="ended before its first update"):
        rlcore.train(algorithm, "CartPole-v1", steps=5)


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
    before = subject.player.actor.flat.clone()
    assert finished(subject).updates == [1]
    assert not subject.player.actor.flat.equal(before)


def test_a_spread_that_a_bonus_drove_to_its_limit_can_still_learn():
    subject = small("a2c", "puck", steps=4000, entropy_bonus=100, learning_rate=0.1, initial_std=5)
    actor = subject.player.actor
    subject.advance(320)
    assert actor.views[-1][-1].item() == 2
    subject.revise(subject.interface.environment, subject.settings.but(entropy_bonus=0), subject.budget)
    subject.advance(16)
    assert actor._split(actor.gradient)[-1][-1].item() != 0


def test_gamma_is_not_lost_on_a_preset_that_has_no_discount():
    preset = preset_settings("actor-critic", "jump-grid")
    assert preset.average_reward
    assert not preset.revised(gamma=0.5).average_reward
    assert preset.revised(gamma=0.5, average_reward=True).average_reward
