"""The two headline figures, against values worked out by hand and against Gymnasium."""

import gymnasium as gym
import numpy as np
import pytest
from scipy.stats import quantile_test

import rlcore
from rlcore.analysis.curves import mean_band, median_band
from rlcore.analysis.returns import greedy_return, training_return
from rlcore.api.train import run_experiment
from rlcore.core.experiment import ENVIRONMENT_EDITED, Budget, Change
from rlcore.core.history import History
from rlcore.envs.catalogue import ENVIRONMENTS
from rlcore.envs.playing import complete
from rlcore.exports.run_set import RunSet
from rlcore.storage.documents import from_document
from rlcore.training.lockstep import Lockstep


def started(algorithm, world, settings=None, **more):
    return Lockstep(from_document({"world": world, "arms": [{"algorithm": algorithm, **(settings or {})}], **more}))


def finished(*args, **more):
    run = started(*args, **more)
    while not run.finished:
        run.advance_for(0.1)
    return run


def greedy(run):
    learner = run.learners[0]
    return complete(greedy_return(run.environment, learner.agent, learner.history, len(run.current.seeds)))


def training(run):
    return complete(training_return(run.learners[0].history, run.experiment, run.clock))


def test_a_planners_greedy_return_is_what_gymnasiums_table_gives():
    run = finished("value-iteration", "FrozenLake-v1", {"gamma": 0.99}, seeds=3)
    agent, moves = run.learners[0].agent(0), gym.make("FrozenLake-v1").unwrapped.P
    values = np.zeros(16)
    for _ in range(100):  # the time limit
        values = [sum(p * (r + values[to] * (not ends)) for p, to, r, ends in moves[s][agent.act(s)]) for s in moves]
    figure = greedy(run)
    assert figure.value == pytest.approx(values[0]) == pytest.approx(0.74, abs=0.001)
    assert figure.low == pytest.approx(figure.high)
    assert figure.notes == ["10 % do not arrive"]


def test_a_slow_mdp_is_not_cut_off_early():
    rows = [["on", "wait", "on", 0.9995, 1], ["on", "wait", "off", 0.0005, 1]]
    figure = greedy(finished("value-iteration", "mdp", {"gamma": 0.9}, mdp=rows))
    assert figure.value == pytest.approx(2000)
    assert figure.notes == ["exact"]


def test_a_painted_trap_changes_the_greedy_return_and_withdraws_the_training_return():
    run = finished("q-learning", "cliff")
    assert repr(greedy(run)) == "−13 (in 13 steps)"
    assert training(run).value < -13
    run.change(Change(step=run.clock, grid=ENVIRONMENTS["cliff"].grid.painted({(2, 5)}, "X")))
    assert repr(greedy(run)) == "−105 (in 6 steps)"
    assert repr(training(run)) == "– (no episode since the change)"


def test_only_episodes_in_the_new_map_count_after_an_extension():
    run = finished("q-learning", "cliff", seeds=3, episodes=200)
    run.change(Change(step=run.clock, grid=ENVIRONMENTS["cliff"].grid.but(step_reward=-2)))
    run.change(Change(step=run.clock, budget=Budget(episodes=205)))
    run.advance(10_000)
    rewards = run.learners[0].history.rows["reward"]
    assert training(run).samples == pytest.approx(rewards[:, 200:205].mean(axis=1))


def test_the_training_return_leaves_out_a_seed_with_no_episode_and_says_so():
    history = History(3, 10)
    for seed, returns in enumerate([[0] * 8 + [2, 4], [0] * 8 + [6, 8]]):
        for episode, earned in enumerate(returns):
            history.add(seed, episode, 10, earned, 10 * episode + 10)
    experiment = started("sarsa", "cliff", seeds=3, steps=100).experiment
    figure = complete(training_return(history, experiment, 100))
    assert repr(figure) == "6 ± 25 (2 of 3 seeds)"  # t = 12.7, and the standard error is 2
    assert complete(training_return(history, experiment, 95)).value == 4


def test_a_policy_that_loops_has_no_return_to_show():
    figure = greedy(started("sarsa", "cliff", seeds=10))
    assert (figure.text, figure.notes) == ("does not arrive", [])


def test_without_a_table_the_episodes_are_those_of_evaluate():
    figure = greedy(finished("ppo", "CartPole-v1", steps=600))
    returns = rlcore.train("ppo", "CartPole-v1", steps=600).evaluate()[0]
    assert figure.value == pytest.approx(returns.mean())
    assert figure.high - figure.value == pytest.approx(2.093 * returns.std(ddof=1) / 20**0.5, rel=1e-3)
    assert figure.notes[-1] == "20 episodes"


@pytest.mark.parametrize("n", [6, 9, 20, 101])
def test_the_interval_of_a_median_is_scipys(n):
    samples = np.random.default_rng(n).normal(size=n)
    assert median_band(samples).tolist() == [np.median(samples), *quantile_test(samples).confidence_interval()]


def test_a_mean_leaves_out_what_was_not_measured():
    band = mean_band(np.array([[1, 5, np.nan], [3, np.nan, np.nan]]))
    np.testing.assert_allclose(band.T, [[2, 2 - 12.706, 2 + 12.706], [5, 5, 5], [np.nan] * 3], atol=1e-3)


@pytest.mark.parametrize("planner", ["value-iteration", "policy-iteration"])
def test_without_a_discount_ties_are_broken_towards_ending(planner):
    run = rlcore.train(planner, "frozen-lake-8x8-firm", gamma=1)
    assert run.v[0, 0] == pytest.approx(1)
    assert run.rollouts()[["return", "length"]].mean().tolist() == [1, 14]


def test_so_they_are_in_the_exact_solution():
    policy, env = rlcore.solve("frozen-lake-8x8-firm", gamma=1).policy, gym.make("FrozenLake8x8-v1", is_slippery=False)
    random, (state, _) = np.random.default_rng(0), env.reset(seed=0)
    for _ in range(14):
        state, reward, *_ = env.step(random.choice(4, p=policy[state]))
    assert reward == 1


def atoms(run):
    return run.learners[0].loops[0].learner.support.atoms[[0, -1]].tolist()


def test_c51s_range_follows_the_rewards_unless_it_was_given():
    costly = {"grid": {"step_reward": -10}}
    assert atoms(started("c51", "windy")) == [-20, 0]
    assert atoms(started("c51", "windy", {"v_min": -50}, **costly)) == [-50, 0]
    deepest = rlcore.solve(ENVIRONMENTS["windy"].grid.but(step_reward=-10), gamma=0.99).q.min()
    run = started("c51", "windy", {"gamma": 0.99})
    run.change(Change(step=0, grid=ENVIRONMENTS["windy"].grid.but(step_reward=-10)))
    assert atoms(run) == atoms(started("c51", "windy", {"gamma": 0.99}, **costly))
    assert 1.3 * deepest < atoms(run)[0] < deepest


def test_it_does_so_without_a_table_too():
    def tenfold():
        return gym.wrappers.TransformReward(gym.make("CartPole-v1"), lambda reward: 10 * reward)

    runs = [rlcore.train("c51", env, steps=520) for env in ("CartPole-v1", tenfold)]
    ranges = [run._learner.loops[0].learner.support.atoms.max() for run in runs]
    assert ranges[0] == 100
    assert ranges[1] >= 256


@pytest.mark.parametrize("algorithm", ["q-learning", "dqn"])
@pytest.mark.parametrize(("letter", "reward"), [("X", -7), ("C", -100)])
def test_a_trap_or_cliff_painted_under_the_agent_is_paid_for(algorithm, letter, reward):
    run = started(algorithm, "map", grid={"rows": ["S....", ".....", "....G"], "step_reward": 0, "trap_reward": -7})
    while (cell := run.learners[0].look()["position"]) == 0:
        run.advance(1)
    run.change(Change(step=run.clock, grid=run.current.grid.painted({divmod(cell, 5)}, letter)))
    run.advance(1)
    assert run.learners[0].history.rows[0, 0][["episodes", "reward"]].item() == (1, reward)


@pytest.mark.parametrize("step", [900, 1000])
def test_a_comparison_does_not_mix_two_maps(step):
    rows = ENVIRONMENTS["cliff"].grid.painted([(0, 5)], "#").rows
    plan = {"world": "cliff", "seeds": 3, "steps": 1000, "arms": [{"algorithm": "sarsa"}, {"algorithm": "dyna-q"}]}
    change = Change(step=step, label="map", grid=ENVIRONMENTS["cliff"].grid.but(rows=rows))
    runs = run_experiment(from_document(plan).but(changes=[change]))
    comparison = rlcore.compare(runs)
    assert list(comparison.verdicts) == ["final", "greedy"][step == 1000 :]
    assert "The environment changed" in comparison.notes[0]
    assert RunSet.of(runs).chart("returns").marks == ((step, "environment edited"),)


def test_episodes_from_before_the_environments_code_was_edited_do_not_count():
    run = finished("sarsa", "cliff", steps=3000)
    edited = run.experiment.but(changes=[Change(step=3000, label=ENVIRONMENT_EDITED)])
    assert complete(training_return(run.learners[0].history, run.experiment, 3000)).measured.size == 1
    assert complete(training_return(run.learners[0].history, edited, 3000)).measured.size == 0


def test_a_change_that_repeats_the_map_keeps_the_training_return():
    run = finished("sarsa", "cliff", steps=3000)
    moved = run.experiment.but(changes=[Change(step=3000, arms=run.experiment.arms, grid=run.experiment.grid)])
    before, after = (complete(training_return(run.learners[0].history, each, 3000)) for each in (run.experiment, moved))
    assert (after.value, after.definition) == (before.value, before.definition)


class Endless(gym.Env):
    observation_space = action_space = gym.spaces.Discrete(2)

    def __init__(self, truncates_at):
        self.truncates_at = truncates_at

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.steps = 0
        return 0, {}

    def step(self, action):
        self.steps += 1
        return 0, 1.0, False, self.steps == self.truncates_at, {}


@pytest.mark.parametrize(("truncates_at", "is_noted"), [(30, False), (None, True)])
def test_an_environments_own_truncation_is_a_time_limit_and_no_failure(truncates_at, is_noted):
    run = rlcore.train("q-learning", lambda: Endless(truncates_at), steps=60)
    assert ("100 % do not arrive" in run.greedy_return().notes) == is_noted
