"""The worked example of a table's latest update, against what really happened to the table."""

import inspect
import re
from pathlib import Path

import numpy as np
import pytest
from pytest import approx  # noqa: PT013

from rlcore.algorithms.q_learning import q_learning
from rlcore.algorithms.sarsa import explain as sarsa_explain
from rlcore.core.update import line as worked_line
from rlcore.tabular.compiling import HASHED_FILES
from rlcore.training.live_run import LiveRun
from tests.helpers import TABLE_LEARNERS, experiment, family, started

VARIANTS = [
    ("sarsa", {"exploration": "ucb"}),
    ("expected-sarsa", {"exploration": "softmax"}),
    ("double-q-learning", {"sample_average": True}),
    ("sarsa-lambda", {"traces": "accumulating"}),
    ("monte-carlo", {"visits": "every", "max_wait": 7, "alpha": 0.3}),
    ("td-prediction", {"n_step": 3}),
    ("td-prediction", {"lam": 0.7}),
    ("monte-carlo-prediction", {"importance_sampling": "ordinary", "policy": "optimal", "max_wait": 5}),
    ("monte-carlo-prediction", {"importance_sampling": "weighted", "policy": "optimal", "visits": "every"}),
]


def watched(algorithm, env="cliff", **settings):
    run = LiveRun(experiment(algorithm, env=env, seeds=(3, 4), **settings))
    return run, run.learners[0]


def require_sound_arithmetic(update):
    """What is printed, worked out as a reader would, gives the value that is printed beside it."""
    for line in (*update.lines, *update.alternatives):
        if line.numbers and "…" not in line.numbers:
            scale = max(abs(float(each)) for each in re.findall(r"[\d.]+", line.numbers))
            written = line.numbers.translate(str.maketrans("−×[]", "-*()")).replace("max(", "max(-9e9, ")
            assert eval(written) == approx(line.value, abs=2e-3 * scale + 1e-9), line


@pytest.mark.parametrize("env", ["maze", "FrozenLake-v1"])
@pytest.mark.parametrize(("algorithm", "settings"), [(name, {}) for name in TABLE_LEARNERS] + VARIANTS)
def test_the_example_is_the_real_change_of_the_table(algorithm, settings, env):
    run, learner = watched(algorithm, env, initial_value=0.5, gamma=0.9, **settings)
    changes = 0
    for _ in range(120):
        before = learner.agents.q[0].copy()
        run.advance(1)
        after, update = learner.agents.q[0], learner.last_update()
        if update is None or update.age:
            assert np.array_equal(before, after)
            continue
        pair = update.experience.state, 0 if learner.predicts else update.experience.action
        assert (update.lines[0].value, (*update.lines, *update.later)[-1].value) == approx((before[pair], after[pair]))
        assert {pair, *update.also_moved} == {pair, *map(tuple, np.argwhere(before != after).tolist())}
        assert (
            not update.later
            or algorithm in ("dyna-q", "prioritized-sweeping")
            or "n_step" in dict(run.current.arms[0].settings)
            or settings.get("visits")
        )
        require_sound_arithmetic(update)
        changes += before[pair] != after[pair]
    assert changes or "importance_sampling" in settings


@pytest.mark.parametrize(
    ("algorithm", "env"),
    [
        ("sarsa", "MountainCar-v0"),
        ("monte-carlo", "CartPole-v1"),
        ("n-step-sarsa", "jump-grid"),
        ("sarsa", "short-corridor"),
    ],
)
def test_the_example_does_not_depend_on_how_the_steps_were_split(algorithm, env):
    (leaping, first), (stepping, second) = watched(algorithm, env), watched(algorithm, env)
    for steps in (197, 3, 2):  # the second ends on a time limit
        leaping.advance(steps)
        for _ in range(steps):
            stepping.advance(1)
        assert first.last_update() == second.last_update() is not None
        experience = first.last_update().experience
        assert (
            first.last_update().lines[-1].value == approx(first.agents.q[0, experience.state, experience.action])
            or first.last_update().later
        )


def test_a_fall_by_hand():
    run, learner = watched("q-learning", alpha=0.5, gamma=1)
    learner.steer(run.environment.table.expected_reward[36].argmin())
    run.advance(1)
    update = learner.last_update()
    assert update.experience[:4] == (36, 1, -100, 36)
    assert [(line.symbols, line.numbers, line.value) for line in update.lines] == [
        ("Q(s, a)", "", 0),
        ("r + γ max Q(s′, ·)", "(−100) + 1 × 0", -100),
        ("δ = target − Q(s, a)", "(−100) − 0", -100),
        ("Q(s, a) + α δ", "0 + 0.5 × (−100)", -50),
    ]


def test_a_rule_without_an_example_still_shows_its_effect(monkeypatch):
    monkeypatch.delattr(sarsa_explain, "explain")
    run, learner = watched("sarsa", alpha=0.5)
    run.advance(1)
    assert [line.value for line in learner.last_update().lines] == [0, learner.last_update().experience.reward / 2]


def test_the_example_shows_what_the_rule_recorded(monkeypatch):
    run, learner = watched("q-learning", gamma=1)
    run.advance(1)
    monkeypatch.setattr(q_learning, "max_q", lambda agent, state: 42.0)  # seen by the rule in Python, not by its kernel
    update = learner.last_update()
    assert update.lines[1].value == update.experience.reward + 42


def test_prioritized_sweeping_says_when_it_has_nothing_to_update():
    run, learner = watched("prioritized-sweeping", "FrozenLake-v1")
    run.advance(1)
    update = learner.last_update()
    assert [line.value for line in update.lines] == [0, 0, 0, 0]
    assert "queue is empty" in update.note


def test_a_very_long_return_shows_only_its_effect():
    always_left = ((0, 0, 0, 1),) * 48
    run, learner = watched("monte-carlo-prediction", policy=always_left, max_wait=30_000, gamma=0.5)
    run.advance(30_000)
    update = learner.last_update()
    assert [line.value for line in update.lines] == [0, -2]
    assert "30,000 steps" in update.note


def test_sarsa_names_the_action_that_it_then_takes():
    run, learner = watched("sarsa", epsilon=0.5)
    for _ in range(60):
        run.advance(1)
        promised = learner.last_update().experience.next_action
        run.advance(1)
        assert promised in (None, learner.last_update().experience.action)


@pytest.mark.parametrize("env", ["maze", "FrozenLake-v1"])
@pytest.mark.parametrize("algorithm", family("planning"))
def test_a_planner_shows_the_state_that_moved_most(algorithm, env):
    run, planner = watched(algorithm, env)
    for _ in range(4):
        before = planner.values
        run.advance(1)
        update = planner.last_update()
        old, *_, new = update.lines
        assert (old.value, new.value) == (before[update.experience.state], planner.values[update.experience.state])
        assert abs(new.value - old.value) == np.abs(planner.values - before)[planner.table.reachable].max()
        require_sound_arithmetic(update)


@pytest.mark.parametrize(("algorithm", "settings"), [(name, {}) for name in TABLE_LEARNERS] + VARIANTS[5:7])
def test_the_source_on_show_is_called_by_the_rule(algorithm, settings):
    learn, *helpers = watched(algorithm, **settings)[1].update_code
    assert learn.__module__.endswith(algorithm.replace("-", "_"))
    calls = "".join(inspect.getsource(function).partition("\n    ")[2] for function in (learn, *helpers))
    assert all(f"{helper.__name__}(" in calls for helper in helpers)


@pytest.mark.parametrize("algorithm", TABLE_LEARNERS)
def test_editing_a_rule_invalidates_the_compiled_kernels(algorithm):
    assert {Path(inspect.getfile(each)) for each in watched(algorithm)[1].update_code} <= set(HASHED_FILES)


def test_operands_are_written_without_rounding_error():
    worked = worked_line("Error", "δ", 0, "{} + {} + {}", 0.3 - 0.1 - 0.2, -1e-9, -12345.6)
    assert worked.numbers == "0 + (−1e−09) + (−12346)"


@pytest.mark.parametrize(("max_wait", "in_pieces"), [(100, True), (10**6, False)])
def test_monte_carlo_says_when_an_episode_is_learned_in_pieces(max_wait, in_pieces):
    runner = started(experiment("monte-carlo", max_wait=max_wait), "episode")
    assert ("in pieces" in runner.snapshot.updates[0]["note"]) == in_pieces
