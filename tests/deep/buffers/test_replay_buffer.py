"""The replay, its n-step windows and its priorities."""

from unittest.mock import patch

import gymnasium as gym
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import rlcore
from rlcore.core.experiment import Budget, Change
from rlcore.core.jit import compiled
from rlcore.deep.binding import bind
from rlcore.deep.buffers import priorities as prioritized
from rlcore.deep.buffers.priorities import Priorities, add_priority, sample_by_priority, set_priorities
from rlcore.deep.buffers.replay_buffer import BatchArrays, fill_batch
from rlcore.storage.run_state import capture
from tests.deep.tiny import QUICK, Counter, learner, lockstep, weights


@compiled
def _fill(n_step, replay, slots, batch):
    fill_batch(replay, slots, n_step, 0.5, batch)
    return 0


def batch_of(subject, slots, n_step):
    """With γ = 0.5."""
    batch = BatchArrays.empty(subject.interface, len(slots))
    bind(_fill, subject.loops[0].buffer.arrays, slots, batch)(n_step)
    return batch


def windows(env, steps, n_step, **settings):
    """Each slot's (observation, reward, discount, next observation), with γ = 0.5."""
    subject = learner("dqn", env, steps=steps, **settings)
    subject.advance(steps)
    batch = batch_of(subject, np.arange(subject.loops[0].buffer.size), n_step)
    columns = batch.obs, batch.reward, batch.discount, batch.next_obs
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


def test_without_replay_each_step_is_learned_from_once():
    subject, seen = learner("dqn", Counter, steps=12, replay=False, train_every=3, learning_starts=0, n_step=1), []
    for updates in range(1, 5):
        subject.advance(3)
        assert subject.updates == [updates]
        seen += subject.loops[0].batch.reward.tolist()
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
    envs = subject.loops[0].envs
    envs.envs[0] = Log(envs.envs[0], log)
    envs.reset(0)
    subject.advance(50)
    batch = batch_of(subject, np.arange(30, 50) % 20, 1)
    before, after = batch.obs.reshape(20, 4, 10, 10), batch.next_obs.reshape(20, 4, 10, 10)
    assert np.array_equal(before, [step[0] for step in log[30:]])
    assert all(np.array_equal(ours, true) for ours, (_, true, ended) in zip(after, log[30:], strict=True) if not ended)
    assert subject.loops[0].buffer.frames.nbytes < 2 * 20 * 100, "whole stacks would take four times that of frames"


@compiled
def _add(slot, priorities):
    add_priority(priorities, slot)
    return 0


@compiled
def _set(_, priorities, slots, errors):
    return set_priorities(priorities, slots, errors)


def set_errors(priorities, slots, errors):
    bind(_set, priorities.arrays(), np.array(slots), np.array(errors, np.float32))()


def filled(kind, errors, alpha, capacity=10):
    priorities = Priorities(kind, alpha)
    priorities.reserve(capacity)
    for slot in range(len(errors)):
        bind(_add, priorities.arrays())(slot)
    set_errors(priorities, range(len(errors)), errors)
    return priorities


def sample(priorities, count, draw, beta=1.0):
    """The slots and their weights, if every random number is `draw`."""
    slots, weights = np.zeros(count, int), np.zeros(count)
    with patch.object(prioritized, "uniform", lambda *_: draw):
        sample_by_priority(priorities.arrays(), None, beta, slots, weights)
    return slots, weights


@given(st.lists(st.tuples(st.integers(0, 10), st.integers(1, 1000)), min_size=1), st.integers(0, 1023))
def test_sum_tree_agrees_with_a_running_sum(changes, share):
    priorities, naive = Priorities("proportional", 1.0), np.zeros(11)
    priorities.reserve(11)
    for slot, priority in changes:
        set_errors(priorities, [slot], [priority * 2.0**40])  # so large that adding the floor changes nothing
        naive[slot] = priority
    expected = naive.cumsum().searchsorted(share / 1024 * naive.sum(), side="right")
    assert sample(priorities, 1, share / 1024)[0] == [expected]


def test_sum_tree_never_drifts_onto_an_empty_slot():
    priorities, random = filled("proportional", [1.0], 1.0, capacity=100), np.random.default_rng(0)
    set_errors(priorities, random.integers(37, size=200_000), 10 ** random.uniform(-8, 12, 200_000))
    set_errors(priorities, range(37), np.full(37, 1e-8))
    assert [sample(priorities, 1, draw)[0].item() for draw in (0, 0.5, 1 - 1e-16, 1)] == [0, 18, 36, 36]


def test_proportional_chances_and_importance_weights():
    slots, weighed = sample(filled("proportional", [1.0, -9, 36], 0.5), 1000, 0.5, beta=0.5)
    assert np.bincount(slots).tolist() == [100, 300, 600]
    unscaled = (3 * np.array([0.1, 0.3, 0.6])) ** -0.5
    assert weighed == pytest.approx((unscaled / unscaled.max())[slots], rel=1e-5)


def test_a_new_step_gets_the_highest_priority():
    priorities = filled("proportional", [1.0, 9, 36], 0.5)
    bind(_add, priorities.arrays())(3)
    assert priorities.leaves[3] == pytest.approx(6)


def test_ranked_priorities_depend_on_order_alone():
    priorities = filled("rank", [5.0, -1e9, 0.1], 1.0)
    assert priorities.leaves[:4] == pytest.approx([1 / 2, 1, 1 / 3, 0])
    set_errors(priorities, [2], [7.0])
    assert priorities.leaves[2] == 1 / 2


def test_priorities_come_from_unweighted_errors():
    """With γ = 0 and a network that stays at 0, a step's error is its reward."""
    still = {"gamma": 0, "learning_rate": 1e-20, "priority_alpha": 1, "priority_beta": 1, "batch_size": 2000}
    subject = learner("prioritized-dqn", Counter, steps=30, **QUICK | still, scale_rewards=False)
    subject.loops[0].learner.online.weights.detach().zero_()
    subject.advance(30)
    assert subject.loops[0].priorities.leaves[:30] == pytest.approx(np.arange(1, 31), rel=1e-4)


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
    for loop in whole.learners[0].loops:
        loop.make_room(100)
    for budget, slots in ((30, 30), (70, 70), (160, 100)):
        for run in (growing, whole):
            run.change(Change(step=run.clock, budget=Budget(steps=budget)))
            run.advance(budget - run.clock)
        assert [loop.buffer.capacity for loop in growing.learners[0].loops] == [slots, slots]
        assert growing.learners[0].look()["replay"]["capacity"] == 100
        np.testing.assert_equal(capture(growing).arrays, capture(whole).arrays)


def test_a_buffer_grows_when_episodes_that_were_given_up_outlast_its_budget():
    subject = learner("dqn", lambda: Counter(), steps=20, **QUICK)
    subject.warm_up()
    subject.budget = Budget(steps=50)
    subject.advance(50)
    assert subject.loops[0].buffer.arrays.steps["reward"][:50].tolist() == list(range(1, 51))


def test_a_rollout_takes_memory_only_as_it_fills():
    subject = learner("reinforce", "CartPole-v1", steps=1000, batch_episodes=1000, max_wait=10**6)
    subject.advance(1000)
    assert 1000 <= len(subject.loops[0].buffer.steps.reward) <= 2000
