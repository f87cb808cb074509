import numpy as np
import pytest

import rlcore
from rlcore import cli
from rlcore.storage.documents import to_document
from tests.helpers import same_numbers


def test_new_settings_take_effect_at_the_step_of_resuming_and_leave_the_first_run_alone():
    first = rlcore.train("q-learning", "cliff", seeds=2, episodes=500, epsilon=0.3, alpha=0.5)
    calm = first.resume(episodes=30, epsilon=0)
    assert calm.episodes.query("episode < 500").reset_index(drop=True).equals(first.episodes)
    assert set(calm.episodes.query("episode > 500")["return"]) == {-13}  # the shortest path, every time
    assert first.resume(episodes=30).episodes.query("episode > 500")["return"].mean() < -30
    assert (first.settings.epsilon, calm.settings.epsilon) == (0.3, 0)
    assert [(each.step, each.label) for each in calm.experiment.changes if each.arms] == [(first.steps, "ε = 0")]


@pytest.mark.parametrize(
    ("algorithm", "env", "budget", "first", "later"),
    [
        ("sarsa", "FrozenLake-v1", {"episodes": 50}, {}, {"alpha": 0.7, "gamma": 0.8}),
        ("dqn", "CartPole-v1", {"steps": 1200}, {}, {"learning_rate": 0.01, "epsilon": 0.5, "gamma": 0.9}),
        ("ppo", "CartPole-v1", {"steps": 600}, {}, {"learning_rate": 0.01}),
    ],
)
def test_they_replay_exactly_and_survive_saving(algorithm, env, budget, first, later, tmp_path):
    run = rlcore.train(algorithm, env, seeds=2, **budget, **first)
    changed = rlcore.load(run.save(tmp_path / "a.rlrun")).resume(**budget, **later)
    (replayed,) = rlcore.run(to_document(changed.experiment))
    assert replayed.episodes.equals(changed.episodes)
    assert not run.resume(**budget).episodes.equals(changed.episodes)
    again = rlcore.load(changed.save(tmp_path / "b.rlrun")).resume(**budget)
    assert again.episodes.equals(replayed.resume(**budget).episodes)


def test_a_change_that_is_still_to_come_keeps_them():
    arms = [{"algorithm": "sarsa", "alpha": 0.5, "epsilon": 0.1}]
    later = {"step": 900, "arms": [{"epsilon": 0.3}]}
    experiment = {"world": "cliff", "steps": 2000, "arms": arms}
    (stopped,) = rlcore.run(experiment | {"changes": [later]}, stop_at=400)
    (expected,) = rlcore.run(experiment | {"changes": [{"step": 400, "arms": [{"alpha": 0.2}]}, later]})
    assert same_numbers(stopped.resume(alpha=0.2), expected)


def test_a_planner_that_has_converged_goes_on_with_another_discount():
    run = rlcore.train("value-iteration", "FrozenLake-v1", gamma=0.9).resume(gamma=0.5)
    assert np.allclose(run.v[0], rlcore.solve("FrozenLake-v1", gamma=0.5).v, atol=1e-4)


def test_each_algorithm_takes_those_that_it_has():
    arms = [{"algorithm": "sarsa"}, {"algorithm": "value-iteration"}]
    sarsa, planner = rlcore.resume(rlcore.run({"world": "cliff", "episodes": 5, "arms": arms}), episodes=5, alpha=0.3)
    assert sarsa.settings.alpha == 0.3
    assert not hasattr(planner.settings, "alpha")


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"n_step": 9}, "n_step cannot change during a run: what .* These can: gamma, alpha"),
        ({"alpah": 0.1}, "Did you mean 'alpha'"),
        ({"alpha": 7}, "alpha = 7 is not allowed"),
    ],
)
def test_what_cannot_change_is_refused_with_the_cause(given, message):
    run = rlcore.train("n-step-sarsa", "cliff", episodes=3, n_step=2)
    with pytest.raises(ValueError, match=message):
        run.resume(episodes=3, **given)
    assert same_numbers(run.resume(episodes=3, n_step=2), run.resume(episodes=3))


def test_the_command_takes_them_as_flags(tmp_path, capsys):
    run = rlcore.train("sarsa", "cliff", episodes=20)
    path, result = str(run.save(tmp_path / "a.rlrun")), str(tmp_path / "b.rlrun")
    assert cli.main(["continue", path, "--episodes", "20", "--alpha", "0.25", "--save", result]) == 0
    assert same_numbers(rlcore.load(result), run.resume(episodes=20, alpha=0.25))
    assert cli.main(["continue", path, "--episodes", "20", "--initial-value", "3"]) == 2
    assert "initial_value cannot change during a run" in capsys.readouterr().err
