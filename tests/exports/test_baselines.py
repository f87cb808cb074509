import gymnasium as gym
import numpy as np
import pytest
from pytest import approx  # noqa: PT013

import rlcore
from rlcore import cli
from rlcore.exports.run_set import RunSet
from rlcore.plugins.baselines import BASELINES
from rlcore.storage.documents import from_document
from rlcore.storage.sharing import from_link, to_link, to_python
from tests.plugins.conftest import catalogues_as_they_were, line_of, write  # noqa: F401

# ruff: noqa: F811
RULE = "def policy(obs):\n    return 0 if obs == 36 else 2 if obs == 35 else 1\n"


def along_the_edge(obs):
    return 0 if obs == 36 else 2 if obs == 35 else 1


@pytest.fixture(scope="module")
def runs():
    return [rlcore.train(name, "cliff", seeds=5, episodes=400) for name in ("q-learning", "sarsa")]


def test_baselines_change_nothing_for_the_algorithms(runs):
    alone, beside = rlcore.compare(runs), rlcore.compare([*runs, "random", along_the_edge])
    assert beside.table.query("measure != 'baselines'").equals(alone.table)
    assert beside.pairs.query("measure != 'baselines'").equals(alone.pairs)
    assert (beside.winner, beside.target, beside.notes) == (alone.winner, alone.target, alone.notes)
    assert beside.headline.startswith(alone.headline)
    assert "Q-learning and SARSA beat Random policy." in beside.sentences
    assert beside.table.query("arm == 'along_the_edge'")["value"].tolist() == [-13]


def test_one_algorithm_is_judged_against_its_baseline(runs):
    q_learning, sarsa = runs
    assert rlcore.compare([q_learning, "random"]).winner == "Q-learning"
    assert rlcore.compare([q_learning, along_the_edge]).headline == "No clear difference from along_the_edge."
    result = rlcore.compare({"<b>Mine": along_the_edge, "SARSA": sarsa})
    assert (result.winner, result.headline) == ("<b>Mine", "<b>Mine beats SARSA.")
    assert "<b>Mine" not in result.html


def test_a_level_line_spans_the_curves_and_a_poor_one_does_not_flatten_them(runs, tmp_path):
    compared = [*runs, along_the_edge, "random", lambda obs: 0]
    edge, random, looping = rlcore.plot(compared).data[-3:]
    assert (edge.name, edge.x, edge.y) == ("along_the_edge: −13", (0, 400), (-13, -13))
    assert random.name.endswith("below the chart")
    assert (looping.name, looping.y) == ("Your function: does not arrive", (None, None))
    low, high = RunSet.of(compared).chart("returns").y_range
    assert -1000 < low < -13 < high
    assert "along_the_edge: −13" in rlcore.export(compared, tmp_path / "report.html").read_text(encoding="utf-8")


def test_the_random_policy_is_exact_with_a_table_and_takes_only_actions_that_exist():
    rows = [("a", "x", "b", 1, 1), ("a", "y", "b", 1, 2), ("a", "z", "b", 1, 6), ("b", "x", "end", 1, 10)]
    rows.append(("b", "y", "end", 1, 20))
    env = from_document({"world": "mdp", "mdp": rows, "arms": [{"algorithm": "sarsa"}]}).env
    assert rlcore.baseline("random", env, seeds=3).greedy_return().samples == approx([3 + 15] * 3)


def test_a_function_is_exact_with_a_table_unless_it_varies():
    best = rlcore.solve("FrozenLake-v1", gamma=0.99).q.argmax(axis=1)
    exact = rlcore.baseline(lambda obs: best[obs], "FrozenLake-v1").greedy_return()
    assert exact.value == exact.low == approx(0.740, abs=0.001)  # the best policy's chance within 100 steps
    random = np.random.default_rng(0).random
    assert "20 episodes" in rlcore.baseline(lambda obs: random() < 0.01, "Blackjack-v1").greedy_return().notes


def test_the_random_policy_earns_what_gymnasium_gives_and_repeats():
    baseline = rlcore.baseline("random", "CartPole-v1", seeds=2)
    assert baseline.evaluate(200).mean() == approx(22.2, abs=1.5)
    assert np.array_equal(baseline.evaluate(5), baseline.evaluate(5))


def test_a_function_plays_the_episodes_that_score_an_agent():
    run = rlcore.train("sarsa", "CartPole-v1", episodes=30)
    assert np.array_equal(rlcore.baseline(run.agent().act, "CartPole-v1").evaluate(6), run.evaluate(6))


@pytest.mark.parametrize("torque", [9, [9.0], np.array([[2.0]])])
def test_a_continuous_action_is_shaped_and_clipped(torque):
    strict = lambda: gym.wrappers.TransformAction(gym.make("Pendulum-v1"), lambda a: 2 / a[:1] * 2, None)  # noqa: E731
    expected = rlcore.baseline(lambda obs: np.float32([2]), "Pendulum-v1").evaluate(1)
    assert rlcore.baseline(lambda obs: torque, strict).evaluate(1) == approx(expected)


@pytest.mark.parametrize(
    ("policy", "message"),
    [
        (lambda obs: 7, r"returned 7, which is no action of Discrete\(4\)"),
        (lambda obs: None, "returned None, which is no action"),
        (lambda obs: 1 / 0, r"raised ZeroDivisionError.*test_baselines.py, line"),
        ("ppo", "'ppo' is no baseline"),
        ("rule.py", "has not been loaded"),
    ],
)
def test_a_wrong_baseline_is_refused_with_the_cause(runs, policy, message):
    with pytest.raises(ValueError, match=message):
        rlcore.compare([*runs, policy])


def test_the_command_loads_a_function_and_saves_only_its_name(write, tmp_path, capsys):
    rule, saved = write("rule.py", text=RULE), str(tmp_path / "a.rlrun")
    command = ["train", "--compare-with", rule, "sarsa", "cliff", "--episodes", "20", "--compare-with", "random"]
    assert cli.main([*command, "--save", saved]) == 0
    assert "rule.py earns −13" in capsys.readouterr().out
    run = rlcore.load(saved)
    assert run.experiment.baselines == from_link(to_link(run.experiment)).baselines == ("rule.py", "random")
    assert rlcore.compare(run).table.query("arm == 'rule.py'")["value"].tolist() == [-13]
    exec(to_python(run.experiment), {})
    assert "rule.py" in capsys.readouterr().out

    BASELINES.clear()
    assert "rule.py has not been loaded" in rlcore.compare(rlcore.load(saved)).notes[0]
    assert (
        cli.main(["export", saved, str(table := tmp_path / "a.csv"), "--kind=statistics", "--compare-with", rule]) == 0
    )
    assert "baselines,rule.py,-13" in table.read_text(encoding="utf-8-sig")


def test_naming_a_file_in_an_experiment_never_runs_it(write, tmp_path, monkeypatch):
    rule = write("rule.py", text=f"open('ran', 'w')\n{RULE}")
    monkeypatch.chdir(tmp_path)
    experiment = {"world": "cliff", "episodes": 3, "arms": [{"algorithm": "sarsa"}], "baselines": [rule, "rule.py"]}
    assert len(rlcore.compare(rlcore.run(experiment)).notes) >= 2
    assert not (tmp_path / "ran").exists()
    with pytest.raises(ValueError, match="no baseline called 'os:getcwd'"):
        from_document(experiment | {"baselines": ["os:getcwd"]})


def test_a_mistake_in_the_file_stops_the_command_before_it_trains(write, capsys, empty_store):
    rule = write("rule.py", text="def cautious(obs):\n    return obs[0]\n")
    assert cli.main(["train", "sarsa", "cliff", "--compare-with", rule, "--save"]) == 2
    assert line_of(rule, "obs[0]") in capsys.readouterr().err
    assert not list(empty_store.glob("*.rlrun"))
    assert cli.main(["list", "--compare-with", "random"]) == 2
