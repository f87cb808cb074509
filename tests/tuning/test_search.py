"""Which trials are tried, which wins and what mattered, on made-up scores whose truth is known."""

from dataclasses import replace

import numpy as np
import pytest

from rlcore.algorithms.presets import preset_settings
from rlcore.core.algorithm import ALGORITHMS
from rlcore.envs.environment import identify
from rlcore.sweeps.jobs import Outcome
from rlcore.tuning.importance import importances
from rlcore.tuning.results import what_mattered
from rlcore.tuning.search import Search
from rlcore.tuning.trial import Trial, TrialOutcome
from rlcore.tuning.tuning import Tuning


def search_of(env="FrozenLake-v1", algorithms=None, seconds=60, **fixed):
    return Search(Tuning.of(identify(env), algorithms, fixed, seconds=seconds))


def play(search, score, seconds=1.0):
    """Every trial takes these seconds. Returns their allowances."""
    allowances = []
    while asked := search.next_task(cores=1):
        trial, task = asked
        search.elapsed += seconds
        search.record(
            trial, TrialOutcome((score(trial),) * 3, "", "complete", trial.experiment.budget, seconds, seconds)
        )
        allowances.append(task.args[1])
    return allowances


def settings_of(trial):
    return trial.experiment.arms[0].settings


@pytest.mark.parametrize(
    ("env", "expected"),
    [("FrozenLake-v1", ["q-learning", "value-iteration", "dqn", "ppo"]), ("Pendulum-v1", ["dqn", "ppo", "sac"])],
)
def test_the_presets_come_first_and_the_best_algorithm_gets_most_trials(env, expected):
    search = search_of(env, seconds=40)
    play(search, lambda trial: float(trial.algorithm == "ppo"))
    first = search.trials[: len(expected)]
    assert [trial.algorithm for trial in first] == expected
    assert [settings_of(trial) for trial in first] == [preset_settings(name, env) for name in expected]
    assert sum(trial.algorithm == "ppo" for trial in search.searched) > len(search.searched) / 2
    assert len({trial.experiment for trial in search.trials}) == len(search.trials)
    assert search.winner() is first[expected.index("ppo")]  # of equals, the preset


def test_it_finds_the_peak_and_what_mattered():
    search = search_of("cliff", "sarsa", seconds=70)
    play(search, lambda trial: -abs(np.log(settings_of(trial).alpha / 0.2)) + 1e-3 * (trial.number % 3))
    assert settings_of(search.winner()).alpha == 0.2
    found, verdict = what_mattered(search)
    assert found[0].setting == "alpha"
    assert found[0].importance > 0.5
    assert verdict.startswith("What clearly mattered")


def test_noise_is_seldom_said_to_matter():
    (space,), random, alarms = search_of("CartPole-v1", "ppo").spaces.values(), np.random.default_rng(0), 0
    points = [{name: int(random.integers(len(each))) for name, each in space.values.items()} for _ in range(50)]
    trials = [Trial(number, space.experiment(point)) for number, point in enumerate(points)]
    for _ in range(100):
        scored = [replace(trial, outcome=TrialOutcome((random.normal(),), state="complete")) for trial in trials]
        alarms += any(each.clear for each in importances(space, scored))
    assert alarms <= 10
    assert importances(space, scored[: len(space.values)]) == []


def test_a_lucky_trial_loses_the_playoff():
    def score(trial):
        original = trial.repeats if trial.round else trial.number
        return 10.0 if trial.number == 4 else 8.0 if original == 7 else 5.0

    play(search := search_of("cliff", "sarsa"), score)
    assert search.winner().number == 7
    seeds = {trial.experiment.seeds[0] for trial in search.trials}
    assert len(seeds) == 4
    assert not seeds & set(search.tuning.final_seeds)


def test_a_trial_must_match_the_median_of_those_before():
    allowances = play(search_of("cliff", "sarsa", seconds=15), lambda trial: float(trial.number**2))
    assert [each.thresholds for each in allowances[:5]] == [(), (), (), (1, 1), (2.5, 2.5)]


def test_what_is_given_stays_fixed_and_a_variant_stays_itself():
    search = search_of("CartPole-v1", "double-dqn,ppo", seconds=30, gamma=0.7, clip=0.15)
    play(search, lambda trial: float(trial.number % 5))
    assert {settings_of(trial).gamma for trial in search.trials} == {0.7}
    assert {settings_of(trial).clip for trial in search.trials if trial.algorithm == "ppo"} == {0.15}
    assert {settings_of(trial).double for trial in search.trials if trial.algorithm != "ppo"} == {True}


@pytest.mark.parametrize("name", ALGORITHMS)
def test_every_declared_value_is_allowed(name):
    settings = preset_settings(name, None)
    for setting in type(settings).model_fields:
        for value in settings.hints(setting)["search"]:
            assert getattr(settings.but(**{setting: value}), setting) == value


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"algorithms": "sac"}, "needs bounded continuous actions"),
        ({"algorithms": "dqm"}, "Did you mean 'dqn'"),
        ({"gama": 0.9}, "Did you mean 'gamma'"),
        ({"gamma": 2}, "at most 1"),
        ({"seconds": 0}, "at least 1"),
        ({"seconds": float("nan")}, "finite"),
    ],
)
def test_mistakes_are_refused_before_any_work(options, message):
    with pytest.raises(ValueError, match=message):
        search_of(**options)


def test_it_gives_up_at_once_if_every_algorithm_fails():
    search = search_of("cliff", "sarsa,q-learning")
    search.record(search.next_task(1)[0], Outcome((), "step() raised."))
    with pytest.raises(ValueError, match=r"Every algorithm failed. step\(\) raised"):
        search.record(search.next_task(1)[0], Outcome((), "step() raised."))
