"""Each finding, on a real run that has the condition and on one that does not. `benchmarks/diagnosis` has many more."""

from contextlib import closing
from functools import cache

import gymnasium as gym
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.diagnosis.contradictions import contradictions
from benchmarks.diagnosis.environments import environment
from benchmarks.diagnosis.method import HALVES, plants, preset
from benchmarks.diagnosis.recording import moment_of
from rlcore.algorithms.pairing import fits
from rlcore.algorithms.presets import preset_budget, preset_settings
from rlcore.analysis.diagnosis.finding import Remedy
from rlcore.analysis.diagnosis.trend import Trend
from rlcore.core.algorithm import ALGORITHMS
from rlcore.core.experiment import Arm, Budget, Change, Experiment
from rlcore.core.grid import Grid
from rlcore.core.model import TrainingError
from rlcore.envs.catalogue import ENVIRONMENTS
from rlcore.lessons.course import COURSE_FOLDER, read_folder
from rlcore.live.commands import Paint, Seek
from rlcore.training.live_run import LiveRun
from tests.helpers import Script, experiment, started, tell

SMALL = {"hidden": (16,), "batch_size": 16, "learning_starts": 50}
CORRIDOR = Grid(rows=["S..G"], sideways=True)
# A goal worth 1 next door, and one worth 10 five steps away.
NEAR_OR_FAR = Grid(rows=["GS....G"], sideways=True, step_reward=0, goal_reward=1, cell_rewards=[((0, 6), 10)])


def arm(algorithm, world, **settings):
    return Arm(algorithm=algorithm, settings=preset_settings(algorithm, world).revised(**settings))


def plan(world, *arms, seeds=1, changes=(), **budget):
    env, grid = ("map", world) if isinstance(world, Grid) else (world, ENVIRONMENTS[world].grid)
    arms = [arm(name, env, **settings) for name, settings in arms]
    budget = Budget(**budget) if budget else preset_budget(arms[0].algorithm, env)
    return Experiment(env=env, grid=grid, arms=arms, seeds=range(seeds), budget=budget, changes=changes)


def ending(wanted):
    with closing(LiveRun(wanted, draws=False)) as run:
        while not run.finished:
            run.advance(20_000)
        return moment_of(run)


def by_topic(moment):
    """In the order in which they are shown. No test may pass on findings that contradict the run."""
    assert not list(contradictions(moment))
    return {found.topic: found for found in moment.findings}


def findings(*arguments, **options):
    return by_topic(ending(plan(*arguments, **options)))


def first(found):
    return next(iter(found.values()))


def lesson(name, part, seeds):
    return ending(read_folder(COURSE_FOLDER).find(name).parts[part].experiment(range(seeds)))


def shown(runner):
    return {found["topic"]: found for found in runner.snapshot.findings}


@pytest.mark.parametrize(
    ("world", "algorithm", "rate", "steps", "sign"),
    [
        ("CartPole-v1", "actor-critic", 0.05, 2500, "entropy has collapsed"),
        ("Pendulum-v1", "ddpg", 0.5, 3000, "learning rate is 0.5"),
        ("CartPole-v1", "ppo", 10, 4000, "entropy has collapsed"),
        ("CartPole-v1", "dqn", 10, 4000, "learning rate is 10"),
        ("CartPole-v1", "double-dqn", 1, 4000, "learning rate is 1,"),
    ],
)
def test_a_rate_that_is_far_too_high(world, algorithm, rate, steps, sign):
    found = findings(world, (algorithm, {"learning_rate": rate}), steps=steps)
    assert (first(found).kind, first(found).topic) == ("problem", "rate too high")
    assert sign in first(found).evidence
    assert first(found).remedy.settings["learning_rate"] <= rate / 10
    assert not any(words in str(found) for words in ("Double", "still improving", "budget to"))


def test_rewards_in_the_thousands_are_named_in_an_environment_with_no_preset():
    env, _ = environment("own steering", reward_scale=10_000)
    unscaled = arm("dqn", None, **SMALL, scale_rewards=False)
    wanted = Experiment(env=env, arms=[unscaled], seeds=[0], budget=Budget(steps=3000))
    found = first(by_topic(ending(wanted)))
    assert (found.topic, found.remedy) == ("reward scale", Remedy({"scale_rewards": True}))


@pytest.mark.parametrize(
    ("world", "algorithm", "cause"),
    [
        ("cliff", "sarsa", "rate too high"),
        ("FrozenLake-v1", "q-learning", "rate too high"),
        ("cliff", "q-learning", "rate too low"),
        ("FrozenLake-v1", "q-learning", "too little exploration"),
        ("FrozenLake-v1", "q-learning", "discount too short"),
        ("cliff", "sarsa", "budget too small"),
    ],
)
def test_following_the_advice_mends_a_planted_fault(world, algorithm, cause):
    faulty = plants(preset(world, algorithm, 0), strong=True)[cause]
    before = ending(faulty.experiment)
    found = first(by_topic(before))
    remedy = found.remedy
    after = ending(faulty.changed(remedy.settings, remedy.budget_factor).experiment)
    assert found.topic == cause
    assert after.figures[0][0].value > max(-70 if world == "cliff" else 0.3, before.figures[0][0].value)


def test_a_clamped_range_and_a_missing_target_network():
    clamped = first(findings("CartPole-v1", ("c51", SMALL | {"v_min": 0, "v_max": 1}), steps=1500))
    assert (clamped.topic, clamped.advice[:42]) == ("value range", "set “Fit the range to the rewards” to on, ")
    unsteady = [found for found in lesson("8", 1, seeds=2).findings if found.kind == "problem"]
    assert [(found.arm, found.topic) for found in unsteady] == [(2, "no target network")]


def test_an_unusual_setting_is_no_fault_in_a_run_that_does_well():
    found = findings("cliff", ("q-learning", {"epsilon": 0.0, "alpha": 1.0, "gamma": 0.8}))
    assert list(found) == ["solved"]
    assert "optimal for γ = 0.98 earns −13" in found["solved"].evidence


@pytest.mark.parametrize("algorithm", ["ppo", "reinforce"])
def test_a_rise_from_minus_thousands_is_a_gain(algorithm):
    moment = ending(plan("cliff", (algorithm, {})))
    found = first(by_topic(moment))
    assert found.topic in ("level", "rose", "improving", "solved")
    assert f"training return is {moment.figures[0][0].text}" in found.evidence


@pytest.mark.parametrize("algorithm", ["dqn", "ppo"])
def test_the_defaults_solve_cartpole(algorithm):
    found = findings("CartPole-v1", (algorithm, {}))
    assert (first(found).headline, first(found).advice) == ("It has solved this environment.", "")
    assert ("loss rises" if algorithm == "dqn" else "negative loss") in found


@pytest.mark.parametrize("name", ["5", "6"])
def test_where_every_episode_earns_the_same_learning_shows_in_the_length(name):
    assert [found.topic for found in lesson(name, 0, seeds=20).findings if found.kind == "progress"] == 3 * ["shorter"]


@pytest.mark.parametrize(("name", "part"), [("7", 1), ("9", 0)])
def test_returns_that_are_equal_by_construction_are_not_compared(name, part):
    found = by_topic(lesson(name, part, seeds=4))
    assert "random" in found
    assert not {"no gain", "flat", "budget too small"} & set(found)


def test_lesson_11_is_told_what_its_curves_show():
    found = by_topic(lesson("11", 0, seeds=12))
    assert not {"collapse", "flat"} & set(found)


def scripted(*returns):
    """An episode of one step for each return."""
    return Script(*([0, (float(each), 1, "terminated")] for each in returns))


def test_one_seeds_collapse_is_said_to_be_that():
    rise = np.minimum(np.arange(100), 30)
    fall = np.where(np.arange(100) < 70, rise, 0)

    class BySeed(gym.Wrapper):
        """The first environment to take a step in training is the first seed's."""

        stepped = 0

        def step(self, action):
            if self.env.resets == 1:
                self.env.episodes = scripted(*(rise if BySeed.stepped else fall)).episodes
                BySeed.stepped += 1
            return super().step(action)

    found = by_topic(ending(experiment("q-learning", env=lambda: BySeed(scripted(0)), seeds=range(5), episodes=100)))
    assert found["seed collapse"].headline == "One seed of 5 learned, then got worse."
    assert "collapse" not in found
    alone = by_topic(ending(experiment("q-learning", env=lambda: scripted(*fall), episodes=100)))
    assert "the training return was 30" in alone["collapse"].evidence


@pytest.mark.parametrize("world", ["cliff", "FrozenLake-v1", "bandit", "maximisation-bias", "Blackjack-v1"])
def test_noise_is_not_a_collapse(world):
    assert not {"collapse", "seed collapse"} & set(findings(world, ("q-learning", {}), seeds=8, episodes=2000))


def test_a_fall_after_a_change_of_settings_names_the_change():
    reckless = Change(step=9000, arms=[arm("q-learning", "frozen-lake-firm", epsilon=0.9)])
    found = findings("frozen-lake-firm", ("q-learning", {"epsilon": 0.1}), changes=[reckless])
    assert "The settings were changed at step 9,000" in found["collapse"].evidence


def test_a_problem_stands_until_new_settings_have_trained():
    wanted = plan("maze", ("q-learning", {"alpha": 0.001}), episodes=60)
    runner = started(wanted, "play")
    assert shown(runner)["rate too low"]["kind"] == "problem"
    for alpha in (0.1, 0.3):
        tell(runner, wanted.but(arms=[arm("q-learning", "maze", alpha=alpha)]))
    assert "have changed since" in shown(runner)["rate too low"]["evidence"]
    assert "rate too low" not in shown(tell(runner, "extend"))


def test_a_run_that_an_error_stopped_is_diagnosed():
    runner = started(plan("cliff", ("sarsa-lambda", {"alpha": 1.0, "lam": 1.0})), "play")
    assert runner.snapshot.status["error"]
    assert list(shown(runner)) == ["rate too high"]


def test_the_best_possible_return_is_not_told_to_run_longer():
    found = findings(ENVIRONMENTS["cliff"].grid.but(step_reward=1, time_limit=100), ("q-learning", {"gamma": 1.0}))
    assert first(found).headline == "Its greedy return is optimal."


def test_large_rewards_on_a_map_are_named_only_if_they_are_not_scaled():
    cliff = ENVIRONMENTS["cliff"].grid.but(step_reward=-1000, goal_reward=-1000, cliff_reward=-100_000)
    unscaled, scaled = (findings(cliff, ("dqn", SMALL | {"scale_rewards": each}), steps=1500) for each in (False, True))
    assert unscaled["reward scale"].remedy == Remedy({"scale_rewards": True})
    assert "reward scale" not in scaled


def test_a_harder_map_is_not_a_collapse():
    costly = Change(step=8000, grid=ENVIRONMENTS["cliff"].grid.but(step_reward=-10, goal_reward=-10))
    found = findings("cliff", ("q-learning", {"alpha": 0.5, "epsilon": 0.0}), changes=[costly])
    assert list(found) == ["solved"]
    assert "The optimal policy earns −130" in found["solved"].evidence


def test_a_map_painted_after_the_end_leaves_no_old_return_in_the_findings():
    runner = started(experiment("q-learning", episodes=1000), "play")
    assert "greedy return is −13" in shown(runner)["solved"]["evidence"]
    found = shown(tell(runner, Paint(cells=[(2, 5)], letter="X")))
    assert list(found) == ["too early"]
    assert "No episode has ended since the map changed. The greedy return is −105" in found["too early"]["evidence"]


def test_a_rewound_view_says_that_the_findings_are_about_the_whole_run():
    runner = started(experiment("q-learning", episodes=1000), "play")
    present, end = shown(runner), runner.snapshot.status["clock"]
    past = shown(tell(runner, Seek(clock=100)))
    assert all(found["headline"].startswith("The whole run, not this moment") for found in past.values())
    assert past["solved"]["evidence"] == present["solved"]["evidence"]
    assert shown(tell(runner, Seek(clock=end))) == present


@pytest.mark.parametrize("switch", ["double", "dueling", "prioritized"])
def test_a_switch_is_judged_only_against_an_arm_without_it(switch):
    quick = SMALL | {"train_every": 20, "epsilon": 0.9, "epsilon_end": None}
    without, switched = ("dqn", quick), ("dqn", quick | {switch: True})
    runner = started(plan(CORRIDOR, without, steps=400), "play", plan(CORRIDOR, switched, steps=400), "play")
    assert shown(runner)
    assert not {"no gain", "one seed"} & set(shown(runner))
    assert findings(CORRIDOR, without, switched, steps=400)["one seed"].arm == 1
    assert findings(CORRIDOR, without, switched, seeds=20, steps=400)["no gain"].headline.lower().startswith(switch)


def test_arms_that_differ_in_more_than_the_switch_are_not_compared():
    arms = ("dqn", SMALL | {"epsilon": 0.9}), ("dqn", SMALL | {"double": True, "epsilon": 0.89})
    assert "no gain" not in findings(CORRIDOR, *arms, seeds=4, steps=300)


def test_dqn_without_a_reward_is_not_told_of_optimistic_values():
    found = findings("FrozenLake8x8-v1", ("dqn", SMALL), steps=1500)
    assert "no reward" in found
    assert "optimistic" not in str(found).lower()


def test_a_diverged_run_says_so():
    unclipped = {"learning_rate": 10, "optimiser": "sgd", "max_gradient_norm": None}
    found = first(findings("Pendulum-v1", ("ppo", unclipped), steps=8000))
    assert (found.kind, found.headline[:12]) == ("problem", "It diverged.")
    assert found.remedy.settings == {"learning_rate": 1}


@pytest.mark.parametrize("algorithm", ["q-learning", "td-prediction", "value-iteration", "dqn", "ppo", "genetic"])
def test_a_run_that_ends_before_any_episode_does_still_gets_a_finding(algorithm):
    assert findings("cliff", (algorithm, {}), seeds=2, steps=5)


def test_a_run_that_has_hardly_begun_is_not_judged():
    run = LiveRun(plan("cliff", ("q-learning", {"alpha": 0.001})))
    run.advance(500)
    assert moment_of(run).findings == []


def test_sarsas_longer_path_is_explained_and_q_learnings_needs_no_excuse():
    assert "13 would do" in findings("cliff", ("sarsa", {}))["on-policy"].evidence
    assert "on-policy" not in findings("cliff", ("q-learning", {}))
    assert "on-policy" not in findings("four-rooms", ("sarsa", {}))


def test_training_and_greedy_returns_that_disagree():
    assert "against −13" in findings("cliff", ("q-learning", {}))["exploration costs"].evidence
    assert "randomness helps" in findings("short-corridor", ("monte-carlo", {}))


def test_a_table_of_zeros():
    minefield = Grid(rows=["S" + "." * 20 + "G", "X" * 22], step_reward=0, trap_reward=0, goal_reward=1)
    assert "all zero" in findings(minefield, ("q-learning", {}), episodes=30)["no reward"].headline
    assert "no reward" not in findings("FrozenLake-v1", ("q-learning", {}))


def test_arrows_on_ice():
    found = findings("FrozenLake-v1", ("q-learning", {}))["slippery"]
    assert "(1, 0), heading for the goal ends in a fall 33 % of the time, and the arrow's way 0 %" in found.evidence
    assert "slippery" not in findings("frozen-lake-firm", ("q-learning", {}))


def test_mountain_car_stuck_and_unstuck():
    found = findings("MountainCar-v0", ("dqn", SMALL | {"random_hold": 1}), steps=2400)
    assert "−200" in found["time limit"].headline
    assert first(found).remedy.settings["random_hold"] == 20
    assert "time limit" not in findings(CORRIDOR.but(time_limit=5), ("q-learning", {}), episodes=200)
    assert "time limit" not in findings("jump-grid", ("q-learning", {}))


def test_seeds_that_disagree():
    assert "luck" in findings("cliff", ("sarsa", {"alpha": 0.5}), seeds=60, episodes=500)
    assert "luck" not in findings("cliff", ("q-learning", {}), seeds=60)
    assert "luck" not in findings("FrozenLake-v1", ("q-learning", {}), seeds=5)


def test_a_discount_that_changes_nothing_and_one_that_does():
    arms = ("q-learning", {"gamma": 0.9}), ("q-learning", {"gamma": 0.3})
    assert findings(CORRIDOR, *arms, episodes=100)["discount"].arm == 1
    assert "discount" not in findings(NEAR_OR_FAR, *arms, episodes=100)
    runner = started(
        experiment("q-learning", episodes=1000), "play", experiment("q-learning", episodes=1000, gamma=0.9)
    )
    assert "γ = 0.9 and γ = 1" in shown(runner)["discount"]["evidence"]


def test_a_negative_policy_loss():
    plain = {"baseline": "none", "scale_rewards": False}
    assert "negative loss" in findings(CORRIDOR, ("reinforce", plain), steps=1000)
    assert "negative loss" not in findings(NEAR_OR_FAR, ("reinforce", plain | {"entropy_bonus": 0.0}), steps=1000)


def test_a_return_that_has_reached_its_ceiling_is_not_said_to_be_improving():
    rise = experiment("q-learning", env=lambda: scripted(*(np.arange(100) >= 75)), episodes=100)
    assert first(by_topic(ending(rise))).topic == "ceiling"


def test_noise_alone_seldom_looks_like_a_trend():
    trends = [Trend(np.arange(150), each) for each in np.random.default_rng(0).normal(size=(500, 150))]
    assert np.mean([trend.rose for trend in trends]) < 0.02
    assert not any(trend.peak for trend in trends)


def test_the_halves_of_the_benchmark_share_no_environment_and_leave_out_only_atari():
    tuning, held_out = HALVES.values()
    assert not set(tuning) & set(held_out)
    assert set(ENVIRONMENTS) - set(tuning) - set(held_out) == {"ALE/Pong-v5"}


EXTREMES = {
    "gamma": [0.0, 0.3, 1.0],
    "alpha": [1e-4, 1.0],
    "learning_rate": [1e-6, 10.0],
    "max_kl": [1e-5, 10.0],
    "clip": [1000.0],
    "epsilon": [0.0, 1.0],
    "exploration": ["softmax", "ucb"],
    "noisy": [True],
    "noise_scale": [0.001],
    "entropy_weight": [1e-4],
    "learn_entropy_weight": [False],
    "initial_std": [0.001],
    "optimiser": ["sgd"],
    "scale_rewards": [False],
    "target_network": [False],
    "tau": [1.0],
    "v_max": [0.5],
    "random_hold": [1],
}
TINY = SMALL | {"n_envs": 2, "rollout_steps": 8, "epochs": 2, "train_every": 8, "population": 4, "planning_steps": 1}


@cache
def pairings():
    names = [name for name, each in ALGORITHMS.items() if each.family not in ("parallel", "own")]
    return [(name, world) for name in names for world in ("maze", "CartPole-v1", "puck") if fits(name, world)]


@settings(max_examples=60, deadline=None, derandomize=True, database=None)
@given(st.data())
def test_advice_names_only_settings_that_the_algorithm_has_and_values_that_it_takes(data):
    algorithm, world = data.draw(st.sampled_from(pairings()))
    fields = ALGORITHMS[algorithm].settings.model_fields
    choices = {name: st.sampled_from(values) for name, values in EXTREMES.items() if name in fields}
    given = {name: value for name, value in TINY.items() if name in fields}
    given |= data.draw(st.fixed_dictionaries({}, optional=choices))
    wanted = plan(world, (algorithm, given), steps=400)
    try:
        moment = ending(wanted)
    except TrainingError:  # such as a discount of 1 where values are infinite
        return
    others = {field.title for each in ALGORITHMS.values() for field in each.settings.model_fields.values()}
    lacking = others - {field.title for field in fields.values()}
    assert by_topic(moment)
    for found in moment.findings:
        assert bool(found.advice) == bool(found.remedy)
        assert not [title for title in lacking if f"“{title}”" in found.advice]
        if found.remedy:
            advised = wanted.arms[0].settings.but(**found.remedy.settings)
            assert all(advised.matters(name) for name in found.remedy.settings)
