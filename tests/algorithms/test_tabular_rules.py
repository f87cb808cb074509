"""Each update rule against values worked out by hand, or against a plain Python twin fed the same transitions."""

import numpy as np
import pytest
from gymnasium.wrappers import TimeLimit
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx  # noqa: PT013

import rlcore
from rlcore.api.train import run_experiment
from rlcore.core.experiment import Change
from rlcore.envs.builtin.bandit import bandit
from rlcore.envs.table import TableEnv
from rlcore.tabular.memory.priority_queue import PriorityQueue, insert, new_queue, pop
from rlcore.training.lockstep import Lockstep
from tests.helpers import TABLE_LEARNERS, Recorder, Script, by_episode, experiment

CHAIN = (0, (1, 1, None), (2, 2, None), (4, 3, "terminated"))
LOOP = (0, (0, 1, None), (0, 0, None), (8, 3, "terminated"))


def values(algorithm, *episodes, **settings):
    settings = {"alpha": 0.5, "gamma": 0.5, "episodes": len(episodes)} | settings
    return rlcore.train(algorithm, lambda: Script(*episodes), **settings).v[0, :3]


@pytest.mark.parametrize("algorithm", ["q-learning", "sarsa", "expected-sarsa", "td-prediction"])
def test_one_step_updates(algorithm):
    assert values(algorithm, CHAIN) == approx([0.5, 1, 2])
    assert values(algorithm, CHAIN, CHAIN) == approx([1, 2, 3])


@pytest.mark.parametrize("algorithm", ["n-step-sarsa", "td-prediction"])
def test_n_step_windows_shorten_at_the_end(algorithm):
    # From 10: the targets are 1 + 1 + 10/4, 2 + 2, and 4.
    assert values(algorithm, CHAIN, n_step=2, initial_value=10) == approx([7.25, 7, 7])


@pytest.mark.parametrize("algorithm", ["n-step-sarsa", "td-prediction"])
def test_a_window_cut_by_a_time_limit_discounts_by_its_real_length(algorithm):
    cut = (0, (1, 1, None), (2, 2, "truncated"))
    assert values(algorithm, cut, n_step=5, initial_value=8, alpha=1) == approx([1 + 1 + 2, 2 + 4, 8])


@pytest.mark.parametrize("algorithm", ["sarsa-lambda", "q-lambda", "td-prediction"])
@pytest.mark.parametrize(("traces", "first_state"), [("replacing", 4), ("accumulating", 4.25)])
def test_traces(algorithm, traces, first_state):
    # The only error is the last, 8. Traces fade by γλ = 1/4 a step, and state 0 is visited twice.
    assert values(algorithm, LOOP, lam=0.5, traces=traces) == approx([first_state, 1, 0])


@pytest.mark.parametrize("algorithm", ["sarsa-lambda", "q-lambda", "td-prediction"])
def test_a_time_limit_cuts_traces(algorithm):
    assert values(algorithm, (0, (0, 1, "truncated")), (2, (8, 3, "terminated")), lam=1) == approx([0, 0, 4])


@pytest.mark.parametrize("algorithm", ["monte-carlo", "monte-carlo-prediction"])
@pytest.mark.parametrize(("visits", "first_state"), [("first", 2), ("every", 5)])
def test_monte_carlo_visits(algorithm, visits, first_state):
    assert values(algorithm, LOOP, sample_average=True, visits=visits) == approx([first_state, 4, 0])


@pytest.mark.parametrize("algorithm", TABLE_LEARNERS)
@pytest.mark.parametrize(("ending", "value"), [("truncated", 1 + 10 / 2), ("terminated", 1), ("both", 1)])
def test_only_a_time_limit_bootstraps_and_from_the_true_final_state(algorithm, ending, value):
    learned = values(algorithm, (0, (1, 1, ending)), initial_value=10, episodes=60)
    assert learned == approx([value, 10, 10], abs=0.01)  # state 1 never moves: a reset is not a transition


def test_planning_passes_a_reward_all_the_way_back():
    assert values("dyna-q", CHAIN, alpha=1, planning_steps=200) == approx([3, 4, 4])
    assert values("prioritized-sweeping", CHAIN, alpha=1, planning_steps=3) == approx([3, 4, 4])


def test_prioritized_sweeping_follows_a_model_that_changed():
    through_1, through_2 = (0, (0, 1, None), (4, 3, "terminated")), (0, (0, 2, None), (8, 3, "terminated"))
    assert values("prioritized-sweeping", through_1, through_2, alpha=1) == approx([4, 4, 8])


def next_value(algorithm, q, next_action, epsilon):
    if algorithm == "q-learning":
        return q.max()
    return q[next_action] if algorithm == "sarsa" else (1 - epsilon) * q.max() + epsilon * q.mean()


@pytest.mark.parametrize("algorithm", ["q-learning", "sarsa", "expected-sarsa"])
def test_twin_on_the_actions_really_taken_one_step_at_a_time(algorithm):
    """For SARSA this also shows that it takes the action it bootstrapped from, across every pause."""
    log = []
    lockstep = Lockstep(
        experiment(algorithm, env=lambda: Recorder(rlcore.make("cliff"), log), alpha=0.3, epsilon=0.4, episodes=5)
    )
    while not lockstep.finished:
        lockstep.advance(1)
    q = np.zeros((48, 4))
    for (state, action, reward, landing, done, _), following in zip(log, [*log[1:], log[0]], strict=True):
        target = reward + 0.99 * (not done) * next_value(algorithm, q[landing], following[1], 0.4)
        q[state, action] += 0.3 * (target - q[state, action])
    assert lockstep.learners[0].agent(0).q == approx(q)


@pytest.mark.parametrize("algorithm", ["sarsa-lambda", "q-lambda"])
def test_sparse_traces_against_a_dense_twin(algorithm):
    log = []
    settings = {"alpha": 0.2, "epsilon": 0.3, "gamma": 0.9, "lam": 0.8, "traces": "accumulating", "episodes": 8}
    run = rlcore.train(algorithm, lambda: Recorder(rlcore.make("maze"), log), **settings)
    q, trace = np.zeros((2, 40, 4))
    for (state, action, reward, landing, done, _), following in zip(log, [*log[1:], log[0]], strict=True):
        taken, best = q[landing, following[1]], q[landing].max()
        watkins = algorithm == "q-lambda"
        trace[state, action] += 1
        q += 0.2 * (reward + 0.9 * (not done) * (best if watkins else taken) - q[state, action]) * trace
        trace *= 0 if done or (watkins and taken < best) else 0.9 * 0.8
    assert run.q[0] == approx(q, abs=1e-6)


def test_dyna_q_plus_finds_a_shortcut_that_opens_and_dyna_q_does_not():
    """Sutton & Barto, Figure 8.5."""
    rows = ["........G", ".........", ".........", ".########", ".........", "...S....."]
    closed = rlcore.Grid(rows=rows, step_reward=0, goal_reward=1)
    opening = Change(step=3000, grid=closed.painted([(3, 8)], "."))

    def late_length(kappa):
        plan = experiment("dyna-q", seeds=range(20), episodes=500, alpha=1, gamma=0.95, planning_steps=20, kappa=kappa)
        return by_episode(run_experiment(plan.but(grid=closed, changes=[opening]))[0], "length")[:, -50:].mean()

    assert late_length(0.001) < 15 < 17 < late_length(0)


def pulls(episodes, means=(1.0, 2.0, 3.0), **settings):
    log, table = [], bandit(means, 0)
    run = rlcore.train("q-learning", lambda: Recorder(TableEnv(table), log), episodes=episodes, **settings)
    return run.agent(0), [action for _, action, *_ in log]


@pytest.mark.parametrize(
    ("settings", "probabilities"),
    [
        ({"epsilon": 0.3}, [0.1, 0.1, 0.8]),
        ({"exploration": "softmax", "temperature": 2}, np.exp([0.5, 1, 1.5]) / np.exp([0.5, 1, 1.5]).sum()),
    ],
)
def test_actions_are_taken_with_the_stated_probabilities(settings, probabilities):
    agent, actions = pulls(10_000, alpha=1, **settings)
    assert agent.probabilities(0) == approx(probabilities)
    assert np.bincount(actions) / len(actions) == approx(probabilities, abs=0.015)


def test_ucb_takes_the_highest_bound():
    _, actions = pulls(100, alpha=1, exploration="ucb", ucb_bonus=3)
    assert sorted(actions[:3]) == [0, 1, 2]
    for step in range(3, 100):
        bounds = np.array([1, 2, 3]) + 3 * np.sqrt(np.log(step) / np.bincount(actions[:step]))
        assert actions[step] == bounds.argmax()


def test_an_optimistic_start_tries_everything_without_randomness():
    _, actions = pulls(10, alpha=1, epsilon=0, initial_value=5)
    assert (sorted(actions[:3]), set(actions[3:])) == ([0, 1, 2], {2})


def test_ties_are_broken_at_random():
    _, actions = pulls(3000, means=(0.0, 0.0, 0.0), epsilon=0)
    assert np.bincount(actions) / 3000 == approx([1 / 3] * 3, abs=0.03)


def test_schedules_go_in_a_straight_line_and_then_hold():
    schedule = {"epsilon": 1, "epsilon_end": 0.2, "temperature": 5, "temperature_end": 1, "decay_share": 0.5}
    lockstep = Lockstep(experiment("q-learning", env="bandit", episodes=100, **schedule))
    for epsilon, temperature in [(0.6, 3), (0.2, 1), (0.2, 1)]:
        lockstep.advance(25)
        assert lockstep.learners[0].now[["epsilon", "temperature"]][0].item() == approx((epsilon, temperature))


@pytest.mark.parametrize("algorithm", TABLE_LEARNERS)
def test_the_table_and_the_real_environment_give_identical_numbers(algorithm):
    def make_env():
        return TimeLimit(rlcore.make("CliffWalking-v1"), 60)

    log = []
    simulated = rlcore.train(algorithm, make_env, seeds=2, episodes=30)
    stepped = rlcore.train(algorithm, lambda: Recorder(make_env(), log), seeds=2, episodes=30)
    assert len(log) == stepped.episodes["length"].sum()
    assert np.array_equal(simulated.v, stepped.v)
    assert simulated.episodes.equals(stepped.episodes)


@given(st.lists(st.none() | st.tuples(st.integers(0, 11), st.floats(0.1, 9)), max_size=80))
def test_heap_against_a_dictionary(operations):
    heap, twin = PriorityQueue(*(part[0] for part in new_queue(1, 12))), {}
    for operation in operations:
        if operation:
            insert(heap, *operation)
            twin[operation[0]] = max(twin.get(operation[0], 0), operation[1])
        elif twin:
            highest = max(twin.values())
            assert twin.pop(pop(heap)) == highest
        assert heap.size[0] == len(twin)
