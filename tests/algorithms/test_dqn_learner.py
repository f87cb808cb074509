"""Live settings, divergence, agents and views of DQN and linear SARSA. `test_contract.py` has the rest."""

import gymnasium as gym
import numpy as np
import pytest

import rlcore
from rlcore.core.experiment import Budget, Change
from rlcore.envs.playing import episode_seed, play
from tests.deep.tiny import ON_A_GRID, QUICK, Counter, learner, lockstep, weights


def test_an_extended_run_still_learns_after_its_rate_fell_to_zero():
    run = lockstep("dqn", "CartPole-v1", steps=100, learning_rate=0.002, learning_rate_end=0, **QUICK)
    run.advance(100)
    before = weights(run.learners[0])
    run.change(Change(step=100, budget=Budget(steps=200)))
    run.advance(100)
    assert weights(run.learners[0]) != pytest.approx(before, abs=1e-4)


def test_live_settings_take_effect_and_others_are_refused():
    run = lockstep("dqn", "CartPole-v1", steps=200, **QUICK)
    subject, arm = run.learners[0], run.experiment.arms[0]
    run.advance(50)
    before = weights(subject)
    run.change(Change(step=50, arms=[arm.but(settings=arm.settings.revised(learning_rate=1e-12, epsilon=0.5))]))
    run.advance(50)
    assert weights(subject) == pytest.approx(before, abs=1e-8)
    assert sorted(subject.agent(0).probabilities(np.zeros(4))) == [0.25, 0.75]
    with pytest.raises(ValueError, match="double cannot change"):
        run.change(Change(step=100, arms=[arm.but(settings=arm.settings.revised(double=True))]))


def spoiled(reward):
    """CartPole, in which the second environment that is stepped pays this reward from its 40th step on."""
    stepped = []

    class Spoiled(gym.RewardWrapper):
        count = 0

        def reward(self, paid):
            if not self.count:
                stepped.append(self)
            self.count += 1
            return reward if self.count >= 40 and stepped.index(self) == 1 else paid

    return lambda: Spoiled(gym.make("CartPole-v1"))


@pytest.mark.parametrize(
    ("algorithm", "reward", "cause"),
    [
        ("dqn", 1e35, "diverged"),
        ("prioritized-dqn", 1e300, "diverged"),
        ("linear-sarsa", 1e35, "diverged"),
        ("rainbow", np.nan, "environment returned a reward of nan"),
    ],
)
def test_a_diverged_seed_stops_with_its_history_and_the_others_go_on(algorithm, reward, cause):
    settings = {"seeds": [5, 6], "steps": 300} | ({} if algorithm == "linear-sarsa" else QUICK)
    settings |= {"scale_rewards": False} if algorithm == "dqn" else {}  # or it would cope with that reward
    healthy = rlcore.train(algorithm, spoiled(1.0), **settings)
    with pytest.warns(RuntimeWarning, match=f"Seed 6 stopped at step .*{cause}"):
        run = rlcore.train(algorithm, spoiled(reward), **settings)
    assert (len(run.notices), healthy.notices) == (1, [])
    assert 0 < run.episodes.query("seed == 6")["step"].max() < 150
    assert np.isfinite(run.agent(1).q_values(np.zeros(4))).all()
    assert np.array_equal(run.agent(0).q_values(np.zeros(4)), healthy.agent(0).q_values(np.zeros(4)))


def test_a_budget_of_episodes_that_never_end_is_given_up():
    with pytest.raises(rlcore.TrainingError, match="give a budget in steps"):
        rlcore.train("linear-sarsa", Counter, episodes=1)


def test_an_agent_is_a_frozen_copy_and_its_parts_add_up():
    subject, seen = learner("rainbow", "CartPole-v1", steps=100, **QUICK), np.linspace(-1, 1, 12).reshape(3, 4)
    subject.advance(50)
    agent = subject.agent(0)
    parts = agent.explain(seen)
    subject.advance(50)
    assert agent.q_values(seen[1]) == pytest.approx(parts["q"][1], rel=1e-5)
    assert parts["state_value"][:, None] + parts["advantage"] == pytest.approx(parts["q"], rel=1e-5)
    assert parts["distribution"] @ parts["atoms"] == pytest.approx(parts["q"], rel=1e-5)
    assert not np.allclose(subject.agent(0).explain(seen)["q"], parts["q"])


def test_side_by_side_evaluation_matches_one_episode_at_a_time():
    agent = rlcore.train("dqn", "CartPole-v1", seeds=[7], steps=300, **QUICK).agent()
    alone = [play(gym.make("CartPole-v1"), agent.act, episode_seed(7, n, "evaluation"), 500) for n in range(30)]
    assert np.array_equal(agent.play(30).T, alone)


def test_one_environment_cannot_serve_two_seeds_or_two_episodes_at_once():
    env = gym.make("CartPole-v1")
    shared, separate = (
        rlcore.train("dqn", make, steps=50, **QUICK) for make in (lambda: env, lambda: gym.make(env.spec))
    )
    assert np.array_equal(shared.evaluate(5), separate.evaluate(5))
    with pytest.raises(ValueError, match="cannot share one"):
        rlcore.train("dqn", lambda: env, seeds=2)


def test_curves_and_views_on_a_grid():
    subject = learner("dqn", "three-routes", (0, 1), steps=3000, epsilon=0.5, train_every=4, **ON_A_GRID)
    subject.watch({"exact": rlcore.solve("three-routes").q})
    subject.advance(3000)
    points, view = subject.points(), subject.look()
    last = points[0, -1]
    assert points["x"][0].tolist() == list(range(60, 3001, 60))
    assert last["error"] < 0.1 < points["error"][0, 0]
    assert (last["greedy_return"], last["arrived"], last["epsilon"]) == (1, 1, 0.5)
    assert last["obtained_value"] == pytest.approx(np.mean(0.9 ** np.arange(4)))
    assert last["predicted_value"] == pytest.approx(last["obtained_value"], abs=0.1)
    assert view["counters"] == {"episode": last["episode"], "step": 3000, "updates": (3000 - 500) // 4 + 1}
    assert view["target_updates"].tolist() == list(range(500, 3001, 50))
    assert view["visits"].sum() == 3000
    assert view["trail"].shape == (64 * 5,)
    assert view["policy"].max(axis=1) == pytest.approx(0.5 + 0.5 / 4)


def test_the_replay_view_goes_from_newest_to_oldest():
    subject = learner("prioritized-dqn", Counter, steps=200, buffer_size=128, **QUICK)
    assert subject.look()["replay"]["size"] == 0
    subject.advance(200)
    view = subject.look()["replay"]
    assert view["reward"].tolist() == [199.5 - 2 * age for age in range(64)]
    assert sorted(view["held"].ravel()) == list(range(72, 200))
    assert view["sampled"].sum() == pytest.approx(1)
    assert view["priority"].mean() == pytest.approx(view["held_priority"].mean())
    assert set(view["batch"].ravel()) <= set(view["held"].ravel())
