import numpy as np
import pytest
from scipy import stats

import rlcore
from rlcore.analysis.returns import Figure
from rlcore.analysis.scores import Record
from rlcore.analysis.statistics import holm, interquartile_mean, rank_test, significance_level
from rlcore.analysis.verdicts import Measure, judge
from rlcore.analysis.verdicts import tested_pairs as pairs_of
from rlcore.exports import compare
from rlcore.live.reopening import preview
from tests.analysis.made_up import made_up

RAMP = np.arange(100.0)


def samples(comparison, measure):
    return [each.samples.tolist() for each in comparison.verdicts[measure].measure.figures.values()]


def measure_of(name, by_arm, is_cost=False):
    return Measure(name, {arm: Figure(name, "", each, by_median=is_cost) for arm, each in by_arm.items()}, is_cost)


def test_the_interquartile_mean_ignores_a_quarter_at_each_end():
    assert interquartile_mean(np.array([1000, 3, 1, 4, -1000, 6, 5, 7])) == (3 + 4 + 5 + 6) / 4


def test_all_looks_together_keep_to_five_per_cent():
    assert 0.0499 < sum(map(significance_level, range(1000))) <= 0.05


@pytest.mark.parametrize("seeds", [3, 5, 10])
def test_intervals_cover_the_truth_with_few_seeds(seeds):
    found = [Figure("", "", each) for each in np.random.default_rng(seeds).normal(size=(300, seeds))]
    assert 0.92 <= np.mean([each.low <= 0 <= each.high for each in found]) <= 0.99


def test_the_chance_of_winning_counts_pairs_and_half_of_ties():
    assert rank_test(np.array([1, 2, 3]), np.array([2, 0]))[0] == (1 + 1.5 + 2) / 6
    assert rank_test(np.arange(5) + 5, np.arange(5)) == (1, pytest.approx(2 / 252))  # two of the ways to split ten
    assert rank_test(np.ones(100), np.ones(100)) == (0.5, 1)


def test_holm():
    assert holm([0.01, 0.04, 0.03, 0.005]) == pytest.approx([0.03, 0.06, 0.06, 0.02])


@pytest.mark.parametrize(("arms", "seeds"), [(2, 3), (2, 5), (2, 10), (2, 100), (4, 8)])
def test_equal_arms_are_seldom_called_different(arms, seeds):
    """One measure is bell-shaped. On the other a seed learns or fails, which misleads a t-test."""
    random, trials, alarms = np.random.default_rng(0), 400 // arms, 0
    for _ in range(trials):
        draws = {"bell": random.normal(size=(arms, seeds)), "coin": random.integers(2, size=(arms, seeds)) * 500.0}
        measures = [measure_of(name, dict(zip("abcd", each, strict=False))) for name, each in draws.items()]
        alarms += any(p_value <= 0.05 for _, p_value in pairs_of(measures).values())
    assert alarms <= stats.binom.ppf(0.95, trials, 0.05)


def test_real_equal_arms_on_different_seeds_are_seldom_called_different():
    def arm(first):
        return rlcore.train("sarsa", "cliff", seeds=range(first, first + 8), episodes=60, alpha=0.5)

    called = [compare([arm(first), arm(first + 8)]).pairs["wins"].any() for first in range(0, 320, 16)]
    assert sum(called) <= stats.binom.ppf(0.95, len(called), 0.05)


def test_scores_by_hand():
    found = compare(made_up([RAMP, 2 * RAMP, 0 * RAMP]), target=50)
    assert samples(found, "final") == [[94.5, 189, 0]]
    assert samples(found, "area") == [[49.5, 99, 0]]
    # Episodes 46 to 55 are the first ten to average 50, and twice episodes 21 to 30. Each has ten steps.
    assert samples(found, "steps") == [[560, 310, np.inf]]
    assert found.table.set_index("measure").loc["steps", ["value", "iqm", "unsolved"]].tolist() == [560, np.inf, 1]


def test_one_seeds_episodes_never_count_for_the_next():
    assert samples(compare(made_up([RAMP, -RAMP]), target=40), "steps") == [[460, np.inf]]


def test_rows_that_stand_for_several_episodes_weigh_as_many():
    rows = made_up([[1, 4]]).episodes.assign(episode=[994, 999])
    assert Record(rows, [0], "episode", 1000).final_scores() == pytest.approx((995 * 1 + 5 * 4) / 1000)


def test_runs_are_cut_at_the_shortest_and_go_by_steps_if_any_does():
    found = compare([made_up([RAMP], by_steps=True), made_up([RAMP], length=20)])
    assert samples(found, "final") == [[94.5], [47]]
    assert "1,000 steps" in found.html


def test_an_arm_that_diverges_keeps_its_last_score_and_does_not_cut_the_other_short(tmp_path):
    with pytest.warns(RuntimeWarning, match="diverged"):
        wild = rlcore.train("reinforce", "puck", steps=800, learning_rate=1.0, optimiser="sgd", scale_rewards=False)
    found = compare([wild, made_up([RAMP[:80]], env="puck", by_steps=True)])
    assert samples(found, "final") == [[wild.episodes["return"].iloc[-1]], [75.5]]
    assert "diverged" in found.notes[0]
    listed = compare([*preview(wild.save(tmp_path / "wild.rlrun")), found.run_set.members[1].run])  # on the Runs page
    assert (samples(listed, "final"), listed.notes) == (samples(found, "final"), found.notes)


def test_seeds_that_never_solve_lose_and_tie_among_themselves():
    steps = {"a": np.array([5, 6, 7, 8, 9, 10, 11, np.inf]), "b": np.full(8, np.inf)}
    verdict = judge([measure_of("steps", steps, is_cost=True)], 0.04)["steps"]
    assert verdict.win_probabilities["a", "b"] == 7.5 / 8
    assert (verdict.winner, *map(float, verdict.measure.figures.values())) == ("a", 8.5, np.inf)


def test_too_few_seeds_say_so_and_the_number_they_name_is_enough():
    def apart(seeds):
        spread = np.arange(seeds)[:, None]
        return compare({"high": made_up(RAMP + spread + 50), "low": made_up(RAMP + spread, first_seed=70)})

    assert (apart(4).winner, apart(4).seeds_needed) == (None, 5)
    assert apart(4).headline == "Too few seeds for a verdict: it takes 5, and there are 4."
    assert (apart(5).winner, apart(5).seeds_needed) == ("high", None)


def test_two_leaders_leave_no_clear_winner():
    scores = np.arange(10.0)
    verdict = judge([measure_of("final", {"a": scores + 20, "b": scores, "c": scores + 20.5})], 0.04)["final"]
    assert str(verdict) == "No clear winner; c beats b"


def test_on_the_cliff_sarsa_earns_more_and_q_learning_finds_the_shorter_path():
    runs = [rlcore.train(name, "cliff", seeds=30, episodes=500, alpha=0.5) for name in ("q-learning", "sarsa")]
    found = compare([*runs, rlcore.train("value-iteration", "cliff", seeds=30)])
    assert (found.winner, found.verdicts["greedy"].leaders) == ("SARSA", ["Q-learning", "Value iteration"])
    assert found.table["value"][:3].tolist() == pytest.approx([-50, -26, -13], abs=4)
    assert compare([runs[0], runs[0]]).headline == "No clear winner."


def test_the_target_is_the_environments_accepted_score_or_most_of_the_way():
    assert compare(made_up([RAMP], env="CartPole-v1")).target == 475
    assert compare(made_up([RAMP + 0.5])).target == 5 + 0.9 * (95 - 5)
    assert compare(made_up([-RAMP])).target is None


def test_a_weak_arm_does_not_move_the_target():
    good = [made_up([RAMP]), made_up([RAMP / 2], first_seed=1)]
    assert compare([*good, made_up([RAMP * 100 - 70_000], first_seed=2)]).target == compare(good).target


def test_an_arm_never_wins_with_the_lower_figure():
    scores = np.arange(20.0)
    verdict = judge([measure_of("final", {"a": np.r_[scores[1:] + 30, -1e6], "b": scores})], 0.04)["final"]
    assert verdict.p_values["a", "b"] < 0.001
    assert verdict.winner is None


def test_no_look_at_an_unfinished_run_names_a_winner_and_later_looks_are_stricter():
    arms = [{"algorithm": "q-learning"}, {"algorithm": "sarsa"}]
    plan = {"world": "cliff", "seeds": 5, "episodes": 500, "arms": arms}
    early = compare(rlcore.run(plan, stop_at=12_000))
    assert early.headline.startswith("No verdict yet")
    assert not early.pairs["wins"].any()
    assert compare(runs := rlcore.run(plan)).winner == "SARSA"
    assert compare(rlcore.resume(runs, episodes=100)).seeds_needed == 7  # 4 tests × 2 / C(14, 7) < 0.5 %


def test_the_figures_are_the_runs_own():
    runs = [rlcore.train(name, "CartPole-v1", seeds=2, steps=1200) for name in ("reinforce", "ppo")]
    table = compare(runs).table.set_index(["measure", "arm"])["value"]
    assert table["final"].tolist() == [run.training_return().value for run in runs]
    assert table["greedy"].tolist() == pytest.approx([run.evaluate().mean() for run in runs])


def test_it_lists_every_setting_in_which_the_arms_differ():
    changes = {"dqn": {}, "noisy-dqn": {"n_step": 5, "buffer_size": 3000, "learning_starts": 2000}}
    runs = [rlcore.train(name, "CartPole-v1", steps=2100, **changed) for name, changed in changes.items()]
    differences = compare(runs).differences
    assert sorted(differences.values()) == [["1", "5"], ["100,000", "3,000"], ["500", "2,000"], ["off", "on"]]


def test_a_seed_with_no_episode_leaves_the_others_curve():
    run = made_up([RAMP, RAMP + 2, RAMP])
    run.episodes = run.episodes[run.episodes["seed"] < 2]
    _band, line = rlcore.plot(run).data
    assert (line.name, line.y[0]) == ("SARSA (2 of 3 seeds)", 1)


def test_refusals():
    run = made_up([RAMP])
    for runs, target, words in [
        ([], None, "1 to 8 runs"),
        (["sarsa"], None, "1 to 8 runs"),
        ([run, made_up([RAMP], env="Taxi-v4")], None, "one environment"),
        (run, np.nan, "target = nan"),
    ]:
        with pytest.raises(ValueError, match=words):
            compare(runs, target)
