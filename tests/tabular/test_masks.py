"""Tabular methods and users' algorithms in environments that raise on an illegal action."""

import numpy as np
import pytest

import rlcore
from rlcore.envs.environment import open_environment
from rlcore.training.clip_recorder import ClipRecorder
from tests.envs.masked import Lottery, Offers, Shelves, ShelvesByMethod
from tests.helpers import CONTROL

INF = np.inf
OPTIMAL = [[5, 6, -INF, -INF], [-INF, 3, 4, -INF], [1, -INF, -INF, -INF]]  # without a discount


class MaskedQ:
    def __init__(self, n_states, n_actions, rng, alpha, gamma):
        self.q, self.rng, self.alpha, self.gamma = np.full((n_states, n_actions), 0.0), rng, alpha, gamma

    def act(self, state, mask):
        return self.rng.choice(np.flatnonzero(mask))

    def learn(self, state, action, reward, next_state, next_mask, terminated):
        target = reward + (0 if terminated else self.gamma * self.q[next_state, next_mask].max())
        self.q[state, action] += self.alpha * (target - self.q[state, action])


@pytest.mark.parametrize("algorithm", CONTROL)
def test_every_rule_keeps_to_the_masks(algorithm):
    """The first values are above any true one, so an illegal action in a target would keep them there."""
    settings = {"gamma": 1.0, "initial_value": 50, "alpha": 0.5, "epsilon": 0.5, "epsilon_end": 0.0}
    run = rlcore.train(algorithm, lambda: Shelves(start=3), episodes=150, seeds=2, curves=True, **settings)
    assert (run.evaluate(2) == 6).all()
    assert run.v[:, :3] == pytest.approx(np.array([[6, 4, 1]] * 2), abs=0.3)
    assert (run.q[:, :3] == -INF).tolist() == [(np.array(OPTIMAL) == -INF).tolist()] * 2
    rlcore.train(algorithm, Lottery, steps=60, curves=True)


@pytest.mark.parametrize("exploration", ["epsilon-greedy", "softmax", "ucb"])
def test_a_target_uses_the_mask_of_its_own_step(exploration):
    """Item 1 follows 0 and 2, and 0 follows 1: Q₁ = 2 + Q₀ / 2, Q₀ = 1 + Q₁ / 2 and Q₂ = 3 + Q₁ / 2."""
    run = rlcore.train("q-learning", Offers, episodes=200, gamma=0.5, alpha=1, initial_value=9, exploration=exploration)
    q0, q1, q2 = run.q[0, 0]
    assert (q1, q2) == pytest.approx((2 + q0 / 2, 3 + q1 / 2), abs=0.02)
    assert run.evaluate(1).item() == 5


@pytest.mark.parametrize("algorithm", ["td-prediction", "monte-carlo-prediction"])
def test_the_uniform_policy_is_uniform_over_the_legal_actions(algorithm):
    run = rlcore.train(algorithm, ShelvesByMethod, episodes=600, gamma=1.0, alpha=0.05)
    assert run.v[0, :3] == pytest.approx([5, 3.5, 1], abs=0.3)
    assert not rlcore.train(algorithm, Offers, episodes=20).notices


def test_an_agent_takes_a_mask():
    agent = rlcore.train("q-learning", Shelves, episodes=100, gamma=1.0, alpha=1, epsilon=0.5, epsilon_end=0.5).agent()
    assert agent.q[:3].tolist() == OPTIMAL
    assert (agent.act(0), agent.act(0, [1, 0, 0, 0]), agent.act(0, mask=[0, 0, 0, 1])) == (1, 0, 3)
    assert agent.probabilities(0, [1, 1, 0, 0]).tolist() == [0.25, 0.75, 0, 0]
    assert {agent.act(0, [1, 0, 0, 0], greedy=False) for _ in range(20)} == {0}
    assert (agent.value(0, [1, 0, 0, 0]), agent.q_values(1, [0, 1, 0, 0]).tolist()) == (5, [-INF, 3, -INF, -INF])
    with pytest.raises(ValueError, match="allows no action"):
        agent.act(0, [0] * 4)


def test_a_saved_run_keeps_its_masks_and_continues_exactly(tmp_path):
    run, path = rlcore.train("sarsa", Shelves, steps=100), tmp_path / "run.rlrun"
    loaded = rlcore.load(rlcore.save([run], path), env=Shelves)
    assert np.array_equal(loaded.q, run.q)
    assert np.array_equal(rlcore.resume([loaded], steps=50)[0].q, rlcore.resume([run], steps=50)[0].q)
    with pytest.warns(RuntimeWarning, match="new episodes"):
        (resumed,) = rlcore.resume([rlcore.train("sarsa", Lottery, steps=20, seeds=4)], steps=50)
    assert resumed.evaluate(1).tolist() == [[7]] * 4


def test_a_users_algorithm_is_given_the_masks():
    run = rlcore.train(MaskedQ, Shelves, episodes=60, alpha=1, gamma=1, curves=True)
    assert run.q[0, :3].tolist() == OPTIMAL
    assert (run.evaluate(2) == 6).all()
    assert rlcore.train(MaskedQ, "maximisation-bias", episodes=20).q[0, 0, 2] == -INF


def test_a_users_algorithm_that_ignores_the_masks_is_told_how_to_take_them():
    class Blind(MaskedQ):
        def act(self, state):
            return 3

    with pytest.raises(ValueError, match=r"Blind.act returned 3 .* write act\(self, state, mask\)"):
        rlcore.train(Blind, Shelves, episodes=1)


def test_a_clip_plays_and_shows_the_masks():
    class Greedy:
        def q_values(self, state):
            return [0, 1, 2, 3]

        def act(self, state, mask):
            return int(np.flatnonzero(mask)[-1])

        def learn(self):
            pass

    clip = ClipRecorder(open_environment(Shelves), 0).last_episode(rlcore.train(Greedy, Shelves, episodes=1).agent())
    assert clip["totals"] == [0, 2, 5, 6]
    assert clip["mask"][:3].tolist() == list(Shelves.LEGAL[:3])
