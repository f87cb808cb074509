"""Work and memory follow the job, not the size of the table or of the budget. Nothing here is timed."""

from types import SimpleNamespace

import numpy as np
import pytest

import rlcore
from rlcore.core.experiment import Budget, Change
from rlcore.core.history import ROW
from rlcore.envs.table import Outcome, Table
from rlcore.live.controls import Controls
from rlcore.live.resources.quotas import Allocation
from rlcore.live.session import Session
from rlcore.live.views import rewind
from rlcore.storage import run_state
from rlcore.tabular import bellman
from rlcore.tabular.explain import latest
from rlcore.tabular.learner import TableLearner
from rlcore.tabular.loop import kernels
from rlcore.tabular.loop.simulated import SimulatedLearner
from rlcore.training import lockstep
from rlcore.training.live_run import LiveRun
from tests.helpers import TABLE_LEARNERS, experiment

# Episodes start anywhere and are short, so the whole table is in use and a few steps include an episode's end.
LARGE = rlcore.Grid(rows=("S" * 100,) * 99 + ("S" * 99 + "G",), time_limit=20)
ENTRIES = 100 * 100 * 4


def on_the_large_map(algorithm):
    return experiment(algorithm, env="map", episodes=10**6).but(grid=LARGE)


class Counted:
    """An array that counts the entries read and written, for a kernel that runs as plain Python."""

    touched = 0

    def __init__(self, array):
        self.array, self.shape = array.view(np.recarray) if array.dtype.names else array, array.shape

    def __len__(self):
        return len(self.array)

    def __getitem__(self, index):
        if isinstance(part := self.array[index], np.ndarray):
            return Counted(part)
        Counted.touched += 1
        return part

    def __setitem__(self, index, value):
        Counted.touched += np.size(self.array[index])
        self.array[index] = value


def each_part(change, kind, nested):
    if isinstance(nested, tuple):
        return getattr(nested, "_make", tuple)(each_part(change, kind, part) for part in nested)
    return change(nested) if isinstance(nested, kind) else nested


@pytest.fixture
def entries_touched(monkeypatch):
    """Gives the entries of any array that the next steps of a learner read or write."""

    def count(learner, steps):
        compiled, interpreted = learner.first_seed_copy(), learner.loops.simulate.py_func
        compiled.advance(steps)
        monkeypatch.setattr(
            kernels, "of_seed", lambda memory, seed: each_part(lambda part: part[seed], Counted, memory)
        )
        learner.loops = SimpleNamespace(simulate=lambda *given: interpreted(*each_part(Counted, np.ndarray, given)))
        Counted.touched = 0
        with np.errstate(over="ignore"):  # the random streams wrap around on purpose
            learner.advance(steps)
        assert np.array_equal(learner.agents.q, compiled.agents.q)
        return Counted.touched

    return count


@pytest.mark.parametrize("algorithm", TABLE_LEARNERS)
def test_a_watched_step_touches_little_of_a_large_table(algorithm, entries_touched):
    [learner] = LiveRun(on_the_large_map(algorithm)).learners
    learner.advance(100_000)
    assert np.count_nonzero(learner.agents.visits[0].any(axis=1)) > 9500
    episodes = learner.now["episode"][0]
    assert 10 < entries_touched(learner, 40) / 40 < ENTRIES / 10
    assert learner.now["episode"][0] > episodes


def test_errors_against_the_exact_answer_take_one_pass_a_curve_point(entries_touched):
    [learner] = LiveRun(on_the_large_map("sarsa-lambda")).learners
    while learner.now["episode"][0] < 1999:
        learner.advance_episode(20)
    assert learner.points().size == 0
    assert ENTRIES < entries_touched(learner, 20) < 5 * ENTRIES  # visits, values and two answers
    assert learner.points()["x"].tolist() == [[2000]]


def test_a_slowly_paced_run_does_not_copy_its_table_at_each_step(monkeypatch):
    now, copies = [0.0], []
    for module in (lockstep, latest, rewind):
        monkeypatch.setattr(module, "perf_counter", lambda: now[0])
    monkeypatch.setattr(rewind, "thread_time", lambda: now[0])

    def charge(name, seconds, calls):
        def charged(*given, method=getattr(SimulatedLearner, name)):  # noqa: B008
            now[0] += seconds
            calls.append(name)
            return method(*given)

        monkeypatch.setattr(SimulatedLearner, name, charged)

    controls = Controls(Session(on_the_large_map("dyna-q"), Allocation()))
    charge("_run", 1e-4, [])
    charge("first_seed", 1e-3, copies)
    for _ in range(1000):
        now[0] += 0.1
        controls.train(0.004, 1)
    assert controls.session.run.clock == 1000
    assert len(controls.session.rewind.clocks) <= len(copies) <= 10
    assert controls.session.run.learners[0].last_update().age == 0


def test_a_budget_that_grows_greatly_gives_the_points_of_one_that_began_so():
    plan = experiment("sarsa", seeds=range(3), episodes=500, epsilon_end=None, alpha_end=None)
    grown, whole = LiveRun(plan), LiveRun(plan.but(budget=Budget(episodes=50_000)))
    grown.advance(10_000)
    assert 100 < grown.learners[0].now["episode"].min() <= grown.learners[0].now["episode"].max() < 500
    grown.curves()
    grown.change(Change(step=grown.clock, budget=Budget(episodes=50_000)))
    grown.advance(5000)
    whole.advance(15_000)
    merged, direct = grown.learners[0].points(), whole.learners[0].points()
    assert grown.learners[0].records.points.shape == (3, 500)
    for name in direct.dtype.names:
        assert merged[name] == pytest.approx(direct[name], nan_ok=True), name
    [drawn], [expected] = grown.curves(), whole.curves()
    assert drawn["x"].tolist() == expected["x"].tolist()
    assert drawn["bands"]["length"] == pytest.approx(expected["bands"]["length"])


def test_points_by_step_stay_few_when_the_budget_grows_greatly():
    run = LiveRun(experiment("sarsa").but(budget=Budget(steps=100)))
    run.advance(100)
    run.change(Change(step=100, budget=Budget(steps=100_000)))
    run.advance(100_000)
    assert run.learners[0].points()["x"][0].tolist() == [*range(1, 101), *range(1000, 100_001, 1000)]


def test_the_exact_answer_settles_where_the_discount_all_but_hides_the_goal():
    rows = ["." * 100 if row % 2 == 0 else "#" * 99 + "." if row % 4 == 1 else "." + "#" * 99 for row in range(49)]
    grid = rlcore.Grid(rows=("S" + rows[0][1:], *rows[1:-1], rows[-1][:-1] + "G"))
    values = rlcore.solve(grid, gamma=0.99).v.reshape(49, 100)
    steps_from_the_goal = 99 + 101 * np.arange(24, -1, -2)
    assert values[::4, 0] == pytest.approx(-(1 - 0.99**steps_from_the_goal) / 0.01, rel=1e-6)


@pytest.mark.parametrize("algorithm", ["sarsa", "td-prediction"])
def test_points_by_step_play_what_the_agents_would_without_building_them(algorithm, monkeypatch):
    run = LiveRun(experiment(algorithm, env="FrozenLake-v1", seeds=[7, 3, 9]).but(budget=Budget(steps=50_000)))
    with monkeypatch.context() as patch:
        patch.delattr(TableLearner, "agent")
        run.advance(50_000)
    [learner] = run.learners
    returns = [learner.agent(position).play(learner.rollouts)[0].mean() for position in range(3)]
    assert learner.points()["greedy_return"][:, -1].tolist() == returns != [0, 0, 0]


def test_values_that_rounding_makes_endless_are_refused():
    outcomes = [[[Outcome(1.0, 0, 1.0, False), Outcome(1e-20, 0, 0.0, True)]]]
    with pytest.raises(rlcore.TrainingError, match="too seldom"):
        bellman.policy_values(Table.from_lists(outcomes, {0: 1.0}), np.ones((1, 1)), gamma=1)


def test_a_long_run_in_the_app_keeps_few_rows_and_goes_on_from_them():
    run = LiveRun(experiment("sarsa", seeds=range(4), episodes=10**7))
    run.advance(50_000)
    restored, plain = run_state.restore(run_state.capture(run)), lockstep.Lockstep(run.experiment)
    run_state.carry_on(restored)
    restored.advance(50_000)
    plain.advance(100_000)
    [spared], [whole] = restored.learners, plain.learners
    assert run.learners[0].history.rows.nbytes * 10 == whole.history.rows.nbytes
    assert np.array_equal(spared.agents.q, whole.agents.q)
    for total in ROW.names:
        assert spared.history.rows[total].sum() == whole.history.rows[total].sum()
