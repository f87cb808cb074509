"""The replay, its n-step windows and its priorities."""

import gymnasium as gym
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import rlcore
from rlcore.core.experiment import Budget, Change
from rlcore.deep.buffers.priorities import Priorities, RankedPriorities, SumTree
from rlcore.storage.run_state import capture
from tests.deep.tiny import QUICK, Counter, learner, lockstep, weights


def windows(env, steps, n_step, **settings):
    """Each slot's (observation, reward, discount, next observation), with γ = 0.5."""
    subject = learner("dqn", env, steps=steps, **settings)
    subject.advance(steps)
    batch = subject.replay.batch(np.arange(min(steps, subject.replay.capacity))[None], n_step, 0.5)
    columns = batch.observations[0], batch.reward, batch.discount, batch.observations[1]
    return list(zip(*(column.ravel().tolist() for column in columns), strict=True))


def test_a_time_limit_bootstraps_from_the_true_final_observation_and_a_reset_is_no_step():
    assert windows(lambda: Counter(truncates={2}), 3, 1) == [(0.5, 1, 0.5, 1), (1, 2, 0.5, 2), (2.5, 3, 0.5, 3)]


def test_termination_wins_over_truncation():
    assert [window[2] for window in windows(lambda: Counter({1, 2}, {2, 3}), 3, 1)] == [0, 0, 0.5]


def test_short_windows_discount_by_their_real_length():
    assert windows(lambda: Counter(truncates={4}), 6, 3) == [
        (0.5, 1 + 1 + 0.75, 0.125, 3),
        (1, 2 + 1.5 + 1, 0.125, 4),
        (2, 3 + 2, 0.25, 4),
        (3, 4, 0.5, 4),
        (4.5, 5 + 3, 0.25, 6),
        (5, 6, 0.5, 6),
    ]


def test_a_window_stops_at_the_write_position_of_a_full_ring():
    assert windows(Counter, 5, 3, buffer_size=3) == [(3, 4 + 2.5, 0.25, 5), (4, 5, 0.5, 5), (2, 3 + 2 + 1.25, 0.125, 5)]


def test_clipping_changes_what_is_learned_but_not_what_is_reported():
    assert [window[1] for window in windows(Counter, 3, 1, clip_rewards=True)] == [1, 1, 1]
    run = rlcore.train("dqn", lambda: Counter({3}), steps=20, clip_rewards=True, **QUICK)
    assert run.episodes["return"].tolist() == [6]


def test_without_replay_each_step_is_learned_from_once(monkeypatch):
    subject, seen = learner("dqn", Counter, steps=12, replay=False, train_every=3, learning_starts=0), []
    original = subject.compute_gradient
    monkeypatch.setattr(
        subject, "compute_gradient", lambda batch, *rest: seen.extend(batch.reward.ravel()) or original(batch, *rest)
    )
    subject.advance(12)
    assert sorted(seen) == list(range(1, 13))


class Log(gym.Wrapper):
    def __init__(self, env, log):
        super().__init__(env)
        self.log = log

    def reset(self, **options):
        self.seen, info = super().reset(**options)
        return self.seen, info

    def step(self, action):
        before, (self.seen, *rest) = self.seen, super().step(action)
        self.log.append((before, self.seen, rest[1]))
        return self.seen, *rest


@pytest.mark.parametrize("limit", [6, 20])
def test_stacks_are_rebuilt_from_single_frames_exactly_as_gymnasium_made_them(limit):
    def stacked():
        flat = gym.wrappers.ReshapeObservation(rlcore.make("catch"), (10, 10))
        return gym.wrappers.FrameStackObservation(gym.wrappers.TimeLimit(flat, limit), 4)

    subject, log = learner("dqn", stacked, steps=50, buffer_size=20), []
    subject.collector.envs[0] = Log(subject.collector.envs[0], log)
    subject.collector.envs[0].seen = subject.collector.observations[0].copy()
    subject.advance(50)
    before, after = subject.replay.batch(np.arange(30, 50)[None] % 20, 1, 0.5).observations[:, 0]
    assert np.array_equal(before, [step[0] for step in log[30:]])
    assert all(np.array_equal(ours, true) for ours, (_, true, ended) in zip(after, log[30:], strict=True) if not ended)
    assert subject.replay._frames.nbytes == (20 + 4) * 100


@given(st.lists(st.tuples(st.integers(0, 10), st.integers(1, 1000)), min_size=1), st.integers(0, 1023))
def test_sum_tree_agrees_with_a_running_sum(changes, share):
    tree, naive = SumTree(2, 11), np.zeros(11)
    for slot, priority in changes:
        tree.set_one(1, slot, float(priority))
        naive[slot] = priority
    expected = naive.cumsum().searchsorted(share / 1024 * naive.sum(), side="right")
    assert tree.find(np.full((2, 1), share / 1024))[1, 0] == expected


def test_sum_tree_never_drifts_onto_an_empty_slot():
    tree, random = SumTree(1, 100), np.random.default_rng(0)
    tree.set(0, random.integers(37, size=200_000), 10 ** random.uniform(-8, 12, 200_000))
    tree.set(0, np.arange(37), np.full(37, 1e-8))
    assert tree.find(np.array([[0, 0.5, 1 - 1e-16, 1]])).tolist() == [[0, 18, 36, 36]]


def filled(kind, errors, alpha):
    priorities = kind(1, 10, alpha)
    for slot in range(len(errors)):
        priorities.add(0, slot)
    priorities.update(0, np.arange(len(errors)), np.array(errors))
    return priorities


def test_proportional_chances_and_importance_weights():
    slots, weighed = filled(Priorities, [1.0, -9, 36], 0.5).sample(np.full((1, 1000), 0.5), beta=[0.5])
    assert np.bincount(slots[0]).tolist() == [100, 300, 600]
    unscaled = (3 * np.array([0.1, 0.3, 0.6])) ** -0.5
    assert weighed.ravel() == pytest.approx((unscaled / unscaled.max())[slots[0]], rel=1e-5)


def test_a_new_step_gets_the_highest_priority():
    priorities = filled(Priorities, [1.0, 9, 36], 0.5)
    priorities.add(0, 3)
    assert priorities.tree.priorities[0, 3] == pytest.approx(6)


def test_ranked_priorities_depend_on_order_alone():
    priorities = filled(RankedPriorities, [5.0, -1e9, 0.1], 1.0)
    assert priorities.tree.priorities[0, :4] == pytest.approx([1 / 2, 1, 1 / 3, 0])
    priorities.update(0, np.array([2]), np.array([7.0]))
    assert priorities.tree.priorities[0, 2] == 1 / 2


def test_priorities_come_from_unweighted_errors():
    """With γ = 0 and a network that stays at 0, a step's error is its reward."""
    still = {"gamma": 0, "learning_rate": 1e-20, "priority_alpha": 1, "priority_beta": 1, "batch_size": 2000}
    subject = learner("prioritized-dqn", Counter, steps=30, **QUICK | still)
    subject.policy.network.flat.zero_()
    subject.advance(30)
    assert subject.priorities.tree.priorities[0, :30] == pytest.approx(np.arange(1, 31), rel=1e-4)


def test_even_priorities_weigh_nothing_and_uneven_ones_do():
    def trained(alpha, beta):
        subject = learner("prioritized-dqn", "CartPole-v1", steps=60, priority_alpha=alpha, priority_beta=beta, **QUICK)
        subject.advance(60)
        return weights(subject)

    assert np.array_equal(trained(0, 0), trained(0, 1))
    assert not np.array_equal(trained(1, 0), trained(1, 1))


def test_a_replay_that_cannot_fit_is_refused():
    with pytest.raises(ValueError, match=r"GB of memory.*buffer_size"):
        rlcore.train("dqn", "catch", buffer_size=10**12, steps=10**12)


@pytest.mark.parametrize(
    ("algorithm", "env", "settings"),
    [
        ("rainbow", "CartPole-v1", {"n_step": 5}),
        ("prioritized-dqn", "cliff", {"priority": "rank"}),
        ("sac", "Pendulum-v1", {"n_step": 3}),
    ],
)
def test_a_buffer_has_the_slots_that_its_budget_can_fill_and_grows_without_changing_a_number(algorithm, env, settings):
    settings |= {"hidden": (8,), "learning_starts": 10, "batch_size": 4, "buffer_size": 100}
    growing, whole = (lockstep(algorithm, env, (0, 1), steps=30, **settings) for _ in range(2))
    whole.learners[0].replay.reserve(100)
    for budget, slots in ((30, 30), (70, 70), (160, 100)):
        for run in (growing, whole):
            run.change(Change(step=run.clock, budget=Budget(steps=budget)))
            run.advance(budget - run.clock)
        assert growing.learners[0].replay.steps.shape == (2, slots)
        assert growing.learners[0].look()["replay"]["capacity"] == 100
        np.testing.assert_equal(capture(growing).arrays, capture(whole).arrays)


def test_a_buffer_grows_when_episodes_that_were_given_up_outlast_its_budget():
    subject = learner("dqn", lambda: Counter(), steps=20, **QUICK)
    subject.budget = Budget(steps=50)
    subject.advance(50)
    assert subject.replay.steps["reward"][0, :50].tolist() == list(range(1, 51))


def test_a_rollout_takes_memory_only_as_it_fills():
    subject = learner("reinforce", "CartPole-v1", steps=100, batch_episodes=1000, max_wait=10**6)
    subject.advance(100)
    assert 100 < subject.rollout.steps.reward.shape[1] <= 200
