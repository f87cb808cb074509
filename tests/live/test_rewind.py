"""Looking back, branching, and one cell's values over time."""

import numpy as np
import pytest
from pytest import approx  # noqa: PT013

import rlcore
from rlcore.api.train import run_experiment
from rlcore.core.experiment import Budget, Experiment
from rlcore.live.commands import Branch, Look, Operate, Paint, Pick, Seek, Until
from rlcore.live.views import rewind
from rlcore.training.live_run import LiveRun
from rlcore.training.lockstep import Lockstep
from rlui.server.frames import encode_frame
from tests.helpers import TABLE_LEARNERS, experiment, started, tell


def until(episode):
    return Until(event="episode", episode=episode)


def picture(runner):
    """Everything that is drawn of the worlds, and the worked examples, as the browser gets it."""
    snapshot = runner.snapshot
    return encode_frame(type(snapshot)(views=snapshot.views, updates=snapshot.updates), None), snapshot.scene["grid"]


@pytest.mark.parametrize(
    ("algorithms", "env"),
    [((name,), "FrozenLake-v1") for name in TABLE_LEARNERS]
    + [(("sarsa-lambda",), "CartPole-v1"), (("q-learning",), "MountainCar-v0"), (("sarsa", "value-iteration"), "maze")],
)
def test_an_earlier_moment_is_exactly_as_it_was(algorithms, env):
    runner, seen = started(experiment(*algorithms, env=env, seeds=(5, 6), episodes=12)), {}
    for command in ("pause", "step", until(2), "step", "step", until(7), "step", "play"):
        clock = tell(runner, command).snapshot.status["clock"]
        seen[clock] = picture(runner)
    end = runner.snapshot.status["clock"]
    for clock in (*reversed(seen), *seen):
        assert picture(tell(runner, Seek(clock=clock))) == seen[clock]
    assert (runner.snapshot.status["clock"], runner.snapshot.status["state"]) == (end, "finished")


def test_every_step_can_be_reached_across_paint_and_settings_with_few_checkpoints(monkeypatch):
    monkeypatch.setattr(rewind, "MAX_CHECKPOINTS", 2)
    runner, seen = started(experiment("sarsa", seeds=range(3)), "step"), {}
    edits = {
        5: Paint(cells=[(1, 1), (2, 1)], letter="X"),
        12: experiment("sarsa", seeds=range(3), alpha=0.9, gamma=0.5),
    }
    for clock in range(1, 30):
        seen[clock] = picture(tell(runner, edits.get(clock, "pause")))
        tell(runner, "step")
    tell(runner, "play", Seek(clock=30))
    for clock in reversed(seen):
        assert picture(tell(runner, Look(kind="back"))) == seen[clock]
    assert picture(tell(runner, "step")) == seen[2]
    assert len(runner.session.rewind.clocks) == 2


def test_looking_back_changes_no_number_and_shows_on_the_curves():
    runner = started(experiment("q-learning"), until(20))
    clock, headline = runner.snapshot.status["clock"], runner.snapshot.curves[0]["figures"]
    curve = tell(runner, until(40), Seek(clock=clock)).snapshot.curves[0]
    assert (curve["cursor"], len(curve["x"]), curve["figures"]) == (20, 40, headline)
    alone = rlcore.train("q-learning", "cliff", episodes=50)
    assert np.array_equal(tell(runner, "play").snapshot.views["arms"][0]["q"], alone.q[0])
    assert runner.snapshot.status["clock"] == alone.episodes["step"].iloc[-1]


def test_a_past_too_long_to_replay_begins_where_the_run_was_taken_up(monkeypatch):
    monkeypatch.setattr(rewind, "_MOST_STEPS_REPLAYED", 49)
    run = Lockstep(experiment("sarsa"))
    run.advance(50)
    kept = rewind.Rewind(run)
    run.advance(50)
    assert [kept.at(clock).learners[0].look()["counters"]["step"] for clock in (-1, 10, 70)] == [50, 50, 70]


def test_a_planner_driven_by_hand_rewinds():
    runner = started(experiment("policy-iteration", env="maze"), "step", Operate(operation="improve"), "step")
    seen = picture(runner)
    assert picture(tell(runner, "play", Seek(clock=2))) == seen


def test_a_network_goes_back_to_its_nearest_checkpoint_within_the_memory_cap(monkeypatch):
    monkeypatch.setattr(rewind, "MAX_BYTES", 400_000)
    monkeypatch.setattr(rewind, "_TIME_SHARE", 1e9)
    run = Lockstep(experiment("dqn", env="CartPole-v1", hidden=(64, 64), learning_starts=20, train_every=1))
    kept, values = rewind.Rewind(run), {}
    for _ in range(40):
        run.advance(5)
        kept.keep()
        values[run.clock] = run.learners[0].agent(0).value([0, 0, 0.1, 0])
    weights = 4 * (5 * 64 + 65 * 64 + 65 * 2)
    assert weights * len(kept.clocks) <= kept.bytes <= 400_000
    moment = kept.at(101)
    assert abs(moment.clock - 101) == min(abs(clock - 101) for clock in kept.clocks) < 30
    assert moment.learners[0].agent(0).value([0, 0, 0.1, 0]) == values[moment.clock] != values[200]


def test_a_network_shows_its_earlier_agent_and_cannot_branch():
    # With two inputs, the map holds none at a typical state, which would move as the agent learns.
    runner = started(experiment("dqn", env="MountainCar-v0", learning_starts=20).but(budget=Budget(steps=300)))
    first = runner.snapshot.map["value"]
    assert not np.array_equal(tell(runner, "play").snapshot.map["value"], first)
    assert np.array_equal(tell(runner, Seek(clock=0)).snapshot.map["value"], first)
    assert "Only tabular methods" in tell(runner, Branch()).snapshot.status["notice"]["text"]


def test_a_branch_shares_the_past_keeps_the_other_future_and_replays():
    plan, bolder = (experiment("sarsa", "q-learning", seeds=range(4), epsilon=epsilon) for epsilon in (0.1, 0.5))
    runner = started(plan, until(5), Paint(cells=[(0, 5)], letter="#"), until(20))
    clock, seen = runner.snapshot.status["clock"], runner.snapshot.views["arms"][0]["q"]
    first_future = tell(runner, until(30), Paint(cells=[(1, 5)], letter="#"), "play").snapshot.curves[0]["bands"]
    snapshot = tell(runner, Seek(clock=clock), bolder, Branch()).snapshot
    assert (snapshot.status["clock"], snapshot.status["moment"]) == (clock, None)
    assert np.array_equal(snapshot.views["arms"][0]["q"], seen)
    assert [row[5] for row in snapshot.scene["grid"].rows] == list("#..C")
    assert [mark["label"] for mark in snapshot.scene["marks"]] == ["map", "branch: ε = 0.5"]

    snapshot = tell(runner, "play").snapshot
    old, new = (part[0]["bands"]["length"][0] for part in (snapshot.previous_curves, snapshot.curves))
    assert np.array_equal(old, first_future["length"][0])
    assert np.array_equal(old[:10], new[:10])
    assert not np.array_equal(old[25:], new[25:])
    replayed = run_experiment(Experiment.model_validate_json(runner.session.run.experiment.model_dump_json()))
    assert np.array_equal(replayed[1].q, runner.session.run.learners[1].agents.q)


def test_a_branch_with_the_same_settings_has_the_same_future():
    runner = started(experiment("sarsa-lambda", env="CartPole-v1", episodes=20), "play")
    end = picture(runner)
    assert picture(tell(runner, Seek(clock=133), Branch(), "play")) == end


def test_a_replayed_run_renews_its_scene():
    runner = started(experiment("sarsa"), "episode", Paint(cells=[(1, 5), (2, 5)], letter="#"), "play")
    replay = LiveRun(runner.session.run.experiment)
    replay.advance(10**6)
    assert (replay.scene["grid"], replay.scene["marks"]) == (
        runner.snapshot.scene["grid"],
        runner.snapshot.scene["marks"],
    )
    assert np.array_equal(replay.curves()[0]["bands"]["error"], runner.snapshot.curves[0]["bands"]["error"])


def test_a_cells_history_is_what_its_values_were():
    plan = experiment("q-learning", "td-prediction", episodes=5)
    runner = started(plan, "episode", Pick(state=36), "play")
    cell, run = runner.snapshot.cell, Lockstep(plan)
    assert (len(cell["x"]) >= 80, cell["x"][-1]) == (True, runner.snapshot.status["clock"])
    for index, clock in enumerate(cell["x"].tolist()):
        run.advance(clock - run.clock)
        for arm, learner in zip(cell["arms"], run.learners, strict=True):
            assert arm["values"][:, index] == approx(learner.agents.q[0, 36])
    assert "no table here has" in tell(runner, Pick(state=48)).snapshot.status["notice"]["text"].lower()
