"""The background runner behind the live view."""

import threading
import time

import numba
import numpy as np
import pytest
from numba.extending import overload
from pytest import approx  # noqa: PT013

import rlcore
from rlcore.analysis.curves import mean_band
from rlcore.analysis.value_tables import colour_stops, preferred_actions, wrong_states
from rlcore.api.train import run_experiment
from rlcore.core.experiment import Budget, Change, Experiment
from rlcore.live.commands import CONTROLS, Configure, Operate, Paint, Press, SetReward, SetSpeed
from rlcore.live.registry import Registry
from rlcore.live.runner import Runner
from rlcore.training.live_run import LiveRun
from rlcore.training.lockstep import Lockstep
from tests.browser.driving import wait_until
from tests.helpers import Script, by_episode, experiment, started, tell


def tables(runner):
    learners = runner.session.run.learners
    return np.array([[each.agent(at).q for at in range(len(each.seeds))] for each in learners])


def test_pace_pauses_and_watching_change_no_number():
    plan = experiment("q-learning", "sarsa", env="FrozenLake-v1", seeds=range(5), episodes=300)
    runner = started(plan, "step", "step", "episode", SetSpeed(speed=2000))
    runner.send(Press(kind="play"))
    time.sleep(0.2)
    tell(runner, "pause", "episode", SetSpeed(speed="max"), "play")
    expected = [rlcore.train(name, "FrozenLake-v1", seeds=5, episodes=300).q for name in ("q-learning", "sarsa")]
    assert np.array_equal(tables(runner), expected)


def test_step_and_episode_keep_arms_in_lockstep():
    runner = started(experiment("q-learning", "sarsa", seeds=range(3)), "step")
    assert [arm["counters"]["step"] for arm in runner.snapshot.views["arms"]] == [1, 1]
    first_episode = rlcore.train("q-learning", "cliff", episodes=50).episodes["length"][0]
    first, second = tell(runner, "episode").snapshot.views["arms"]
    assert first["counters"] == {"episode": 1, "step": first_episode}
    assert second["counters"]["step"] == first_episode


@pytest.mark.parametrize(("seconds_a_step", "settles_at"), [(2**-12, 256), (2**-5, 8), (1, 1)])
def test_a_chunk_is_stretched_for_workers_only_while_a_pause_could_wait_for_it(seconds_a_step, settles_at, monkeypatch):
    run = Lockstep(experiment("sarsa", episodes=500))
    run.learners[0].least_chunk = 256
    monkeypatch.setattr("rlcore.training.lockstep.perf_counter", lambda: run.clock * seconds_a_step)
    clocks = [0]
    for _ in range(8):
        run.advance_for(0.004)
        clocks.append(run.clock)
    chunks = np.diff(clocks)
    assert (chunks[0], chunks.max(), chunks[-1]) == (1, settles_at, settles_at)


def test_the_page_is_told_while_workers_start(monkeypatch):
    runner, told = started(experiment("sarsa", episodes=5), SetSpeed(speed="max")), []
    kind = type(runner.session.run.learners[0])
    monkeypatch.setattr(kind, "is_warm", property(lambda _: bool(told)))
    monkeypatch.setattr(kind, "warm_up", lambda _: told.append(runner.snapshot.status["waiting"]))
    runner.allocation.kind = "workers"
    status = tell(runner, "play").snapshot.status
    assert told == ["Starting the worker processes…"]
    assert (status["state"], status["waiting"]) == ("finished", None)


def waiting_notes(runner):
    """Every note that its page is shown from now on."""
    notes = set()
    runner.listeners.add(lambda: notes.add(runner.snapshot.status.get("waiting")))
    return notes


def test_the_page_is_told_while_code_compiles_and_others_go_on(monkeypatch):
    slow, other = (started(experiment("sarsa", episodes=5), SetSpeed(speed="max")) for _ in range(2))
    learner, notes, may_end = slow.session.run.learners[0], waiting_notes(other), threading.Event()
    advance = learner.advance

    def compile_and_advance(steps):
        if not may_end.is_set():
            numba.njit("void()")(lambda: wait_while_compiling())
        advance(steps)

    def wait_while_compiling():
        pass

    overload(wait_while_compiling)(lambda: may_end.wait(120) and (lambda: None))
    monkeypatch.setattr(learner, "advance", compile_and_advance)
    slow.send(Press(kind="play"))
    try:
        wait_until(lambda: "Compiling" in (slow.snapshot.status["waiting"] or ""))
        assert (tell(other, "play").snapshot.status["state"], notes) == ("finished", {None})
    finally:
        may_end.set()
    assert slow.join(120)
    assert (slow.snapshot.status["state"], slow.snapshot.status["waiting"]) == ("finished", None)


@pytest.mark.parametrize("press", ["step", "play"])
def test_a_network_starts_without_a_note_once_its_loop_is_compiled(press, monkeypatch):
    plan = experiment("dqn", env="CartPole-v1").but(budget=Budget(steps=20))
    started(plan, SetSpeed(speed="max"), "play")
    monkeypatch.setattr("rlcore.live.inbox.GRACE_SECONDS", 1000)  # a busy machine may be slow to answer
    monkeypatch.setattr("rlcore.live.resources.compiling._GAP_SECONDS", 0)
    notes = waiting_notes(runner := started(plan, SetSpeed(speed="max")))
    assert tell(runner, press).snapshot.status["clock"] == (1 if press == "step" else 20)
    assert notes == {None}


def test_changes_join_the_experiment_and_replay():
    runner = started(
        experiment("q-learning", "sarsa", seeds=range(4)),
        "episode",
        Paint(cells=[(1, 5), (2, 5)], letter="#"),
        "episode",
        experiment("q-learning", "sarsa", seeds=range(4), alpha=0.6),
        SetReward(cells=[(0, 0)], reward=-3),
        "play",
        "extend",
    )
    assert [mark["label"] for mark in runner.snapshot.scene["marks"]] == ["map", "α = 0.6", "map"]
    assert runner.snapshot.scene["grid"].rows[1][5] == "#"
    stored = Experiment.model_validate_json(runner.session.run.experiment.model_dump_json())
    replayed = run_experiment(stored)
    assert len(replayed[0].episodes) == 4 * 100
    assert np.array_equal(tables(runner), [run.q for run in replayed])
    assert np.array_equal(run_experiment(stored.but(seeds=[2]))[1].q[0], replayed[1].q[2])


@pytest.mark.parametrize("letter", "#XCG")
def test_painting_over_the_agent_is_harmless(letter):
    runner = started(experiment("q-learning", env="four-rooms"), *["step"] * 30)
    cell = divmod(runner.snapshot.views["arms"][0]["position"], 11)
    assert tell(runner, Paint(cells=[cell], letter=letter), "play").snapshot.status["state"] == "finished"
    assert runner.snapshot.scene["grid"].rows[cell[0]][cell[1]] == letter


@pytest.mark.parametrize("algorithm", ["sarsa-lambda", "dqn"])
def test_seeds_that_are_walled_in_start_a_new_episode(algorithm):
    lockstep = Lockstep(experiment(algorithm, seeds=range(20)))
    lockstep.advance(30)
    lockstep.change(Change(step=30, grid=lockstep.current.grid.painted([(1, column) for column in range(12)], "#")))
    lockstep.advance(1)
    assert lockstep.learners[0].history.rows["episodes"].sum() >= 3


def test_an_extended_run_replays_with_its_curves():
    runner = started(experiment("sarsa", seeds=range(2)), "play", "extend", "extend")
    replay = LiveRun(runner.session.run.experiment)
    replay.advance(10**6)
    assert np.array_equal(replay.curves()[0]["bands"]["length"], runner.snapshot.curves[0]["bands"]["length"])


def test_a_planner_without_discount_follows_a_smaller_reward():
    plan = experiment("value-iteration", env="dyna-maze", gamma=1)
    runner = started(plan, "play", plan.but(grid=plan.grid.but(goal_reward=0.5)), "play")
    assert runner.snapshot.views["arms"][0]["v"][18] == 0.5


def test_a_refused_edit_says_why_and_changes_nothing():
    runner = started(experiment("sarsa"), "episode", Paint(cells=[(2, 0)], letter="#"))
    assert "No goal can be reached" in runner.snapshot.status["notice"]["text"]
    assert np.array_equal(tables(tell(runner, "play"))[0], rlcore.train("sarsa", "cliff", episodes=50).q)


def test_refused_settings_keep_the_run_until_they_are_mended():
    good = experiment("value-iteration", env="jump-grid")
    runner = started(good, "step", experiment("value-iteration", env="jump-grid", gamma=1))
    assert "gamma below 1" in runner.snapshot.status["error"]
    status = tell(runner, good).snapshot.status
    assert (status["state"], status["clock"]) == ("paused", 1)


def test_another_algorithm_starts_afresh_and_keeps_the_paint_and_the_old_curves():
    runner = started(experiment("q-learning"), Paint(cells=[(0, 3)], letter="X"), "play", experiment("sarsa"))
    snapshot = runner.snapshot
    assert (snapshot.status["clock"], snapshot.scene["grid"].rows[0][3]) == (0, "X")
    assert [(old["title"], len(old["x"])) for old in snapshot.previous_curves] == [("Q-learning", 50)]
    assert tell(runner, "restore").snapshot.scene["grid"].rows[0][3] == "."


def test_policy_iteration_by_hand():
    runner = started(experiment("policy-iteration", env="corner-grid"), *[Operate(operation="evaluate")] * 30)
    assert (runner.snapshot.views["arms"][0]["policy"] == 0.25).all()
    view = tell(runner, Operate(operation="improve")).snapshot.views["arms"][0]
    assert (view["counters"]["sweep"], list(view["policy"][1])) == (30, [0, 0, 0, 1])
    assert not view["wrong"]["exact"].any()


def test_curves_are_the_runs_own_numbers():
    curves = started(experiment("q-learning", seeds=range(8), episodes=1000), "play").snapshot.curves[0]
    run = rlcore.train("q-learning", "cliff", seeds=8, episodes=1000)
    assert curves["x"] == approx(np.arange(2, 1001, 2))
    assert curves["bands"]["episode_return"][0] == approx(by_episode(run).reshape(8, 500, 2).mean(axis=(0, 2)))
    assert curves["figures"]["greedy_return"]["value"] == np.median(run.evaluate(1)) == -13


def test_the_headline_of_a_game_of_chance_is_not_one_lucky_evaluation():
    [curves] = started(experiment("monte-carlo", env="Blackjack-v1", episodes=200_000), "play").snapshot.curves
    assert curves["figures"]["greedy_return"]["note"] == "exact"
    assert -0.06 < curves["figures"]["greedy_return"]["value"] < -0.043  # the best policy's is −0.0431


def test_a_networks_figures_are_measured_once_it_stops():
    plan = experiment("ppo", env="CartPole-v1").but(budget=Budget(steps=900))
    figures, (run,) = started(plan, "play").snapshot.curves[0]["figures"], run_experiment(plan)
    assert figures["greedy_return"]["value"] == approx(run.evaluate().mean())
    assert figures["greedy_return"]["note"].endswith("20 episodes")
    late = run.episodes.query("step > 810 or step == step.max()")  # the latest episode counts in any case
    assert figures["episode_return"]["value"] == approx(late["return"].mean())


def test_a_seed_that_finishes_no_episode_leaves_the_others_curve():
    plan = experiment("q-learning", seeds=range(40)).but(budget=Budget(steps=700))
    [curves], (run,) = started(plan, "play").snapshot.curves, run_experiment(plan)
    last = run.episodes.groupby("seed").last()
    assert 20 <= len(last) < 40
    assert curves["seeds"]["episode_return"] == len(last)
    assert f"{len(last)} of 40 seeds" in curves["figures"]["episode_return"]["note"]
    assert np.isfinite(curves["bands"]["episode_return"][:, -1]).all()


def test_with_a_budget_of_episodes_a_table_beside_a_network_is_drawn_against_steps():
    plan = experiment("q-learning", "dqn", env="three-routes", episodes=30)
    snapshot, (table, _) = started(plan, "play").snapshot, run_experiment(plan)
    assert snapshot.scene["unit"] == "step"
    assert snapshot.curves[0]["x"].tolist() == table.episodes["step"].tolist()


def test_after_an_endless_episode_the_advice_can_be_followed():
    runner = started(experiment("q-learning", episodes=300), "play", SetReward(cells=[(2, 5)], reward=5), "extend")
    assert "lower that reward" in runner.snapshot.status["error"]
    status = tell(runner, SetReward(cells=[(2, 5)], reward=-1), "play").snapshot.status
    assert (status["state"], status["error"]) == ("finished", None)


def test_each_method_approaches_its_own_exact_answer():
    plan = experiment("q-learning", "sarsa", episodes=50_000, alpha=0.2, alpha_end=0.005)
    q_learning, sarsa = (arm["bands"] for arm in started(plan, "play").snapshot.curves)
    assert q_learning["error"][0, -1] < 0.1 < q_learning["soft_error"][0, -1]
    assert sarsa["soft_error"][0, -1] < 1.5 < sarsa["error"][0, -1]


def test_an_exception_in_training_is_reported_with_its_cause():
    runner = started(experiment("sarsa", env=lambda: Script((0, (0, 1, None)))), "play")
    assert runner.snapshot.status["state"] == "error"
    assert "raised IndexError: pop from empty list (helpers.py, line" in runner.snapshot.status["error"]
    assert tell(runner, "reset").snapshot.status["state"] == "paused"


def test_an_exception_while_setting_up_can_be_recovered_from():
    runner = started(experiment("sarsa", env=lambda: 1 / 0))
    assert "ZeroDivisionError" in runner.snapshot.status["error"]
    assert tell(runner, experiment("sarsa"), "play").snapshot.status["state"] == "finished"


def test_ten_runs_at_once_do_not_affect_each_other():
    runners = [started(experiment("sarsa", seeds=[seed], episodes=20_000)) for seed in range(10)]
    for runner in runners:
        runner.send(Press(kind="play"))
    assert all(runner.join(120) for runner in runners)
    assert np.array_equal(
        [tables(runner)[0, 0] for runner in runners], rlcore.train("sarsa", "cliff", seeds=10, episodes=20_000).q
    )


def test_reset_leaving_and_expiry_each_end_the_thread():
    def playing(runner):
        runner.send(Press(kind="play"))
        assert not runner.join(0.05)
        return runner

    registry = Registry(idle_seconds=0)
    registry.runner_for("token")
    with registry.viewing("token", lambda: None) as runner:
        tell(playing(tell(runner, experiment("sarsa", episodes=10**6))), "reset")
        registry.reclaim()
        assert registry.find("token") is runner
        playing(runner)
    assert runner.join(10)
    playing(runner)
    registry.reclaim()
    assert registry.find("token") is None
    assert runner.join(10)
    for thread in threading.enumerate():
        if thread.name == "rlcore-runner":
            thread.join(10)
            assert not thread.is_alive()


@pytest.mark.parametrize("reclaimed", [True, False])
def test_a_run_is_closed_when_it_is_reclaimed_or_its_runner_is_forgotten(reclaimed):
    registry, closed = Registry(idle_seconds=0), threading.Event()
    runner = tell(registry.runner_for("token") if reclaimed else Runner(), experiment("sarsa"), "step")
    runner.session.run.learners[0].close = closed.set
    registry.reclaim()
    del runner
    assert closed.wait(10)


def test_asking_gives_a_result_or_an_error_and_leaves_the_run_playing():
    runner = started(experiment("sarsa", episodes=10**6))
    runner.send(Press(kind="play"))
    assert runner.ask(lambda session: (session.run.current.env, threading.current_thread().name)) == (
        "cliff",
        "rlcore-runner",
    )
    with pytest.raises(ZeroDivisionError):
        runner.ask(lambda session: 1 / 0)
    assert runner.snapshot.status["state"] == "playing"
    tell(runner, "pause")
    with pytest.raises(ValueError, match="no run yet"):
        Runner().ask(id)


def test_a_browser_cannot_configure():
    with pytest.raises(ValueError, match="kind"):
        CONTROLS.validate_json(Configure(experiment=experiment("sarsa")).model_dump_json())


def test_confidence_band_by_hand():
    assert mean_band(np.array([1.0, 2, 3, 4, 5])) == approx([3, 3 - 2.776 * 0.7071, 3 + 2.776 * 0.7071], abs=1e-3)


def test_ties_and_blank_states_are_never_wrong():
    preferred = preferred_actions(np.array([[0, 0, 0], [1, 1, 0], [1, 0, 0], [2, 2, -np.inf]]))
    assert preferred.sum(axis=1).tolist() == [0, 2, 1, 0]
    assert wrong_states(preferred, np.array([[False, True, False]] * 4)).tolist() == [False, False, True, False]


def test_one_huge_cost_does_not_wash_out_the_colours():
    stops = colour_stops(np.array([-100.0, *range(-17, -9)]))
    assert np.diff(np.interp([-15, -13], stops, np.linspace(0, 1, len(stops))))[0] >= 0.2
