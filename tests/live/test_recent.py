"""What goes to Recent, what does not, and its limits. `test_sessions.py` mixes these with everything else."""

import os
import threading

import numpy as np
import pytest

from rlcore.core.experiment import Budget, Change
from rlcore.live import recent
from rlcore.live.commands import Branch, Configure, Keep, Paint, RunTo, Seek, SetSpeed
from rlcore.live.recent import RecentWriter
from rlcore.live.registry import Registry
from rlcore.live.reopening import reopen, reopener, resume
from rlcore.live.resources.quotas import Allocation
from rlcore.live.runner import Runner
from rlcore.storage import checkpoints, saved_run, store
from rlcore.storage.about import Label
from rlcore.storage.documents import to_document
from rlcore.training.live_run import LiveRun
from tests.helpers import Script, experiment, started, tell

WALL = Paint(cells=[(1, 5)], letter="#")
CLIFF, WINDY = experiment("sarsa"), experiment("sarsa", env="windy", episodes=20)


@pytest.fixture(autouse=True)
def _store(empty_store, monkeypatch):
    monkeypatch.setattr(checkpoints, "SPARE_BYTES", 0)
    yield
    recent.finish_writing()


def page(plan, *commands, visitor=""):
    return tell(Runner(Allocation(visitor), RecentWriter(visitor)), plan, SetSpeed(speed="max"), *commands)


def listed(visitor=""):
    recent.finish_writing()
    return [(entry.about.steps, entry.about.note) for entry in store.recent_entries(visitor)]


def with_alpha(plan, alpha):
    """As a slider gives it: without touching the schedule."""
    return plan.but(arms=[arm.but(settings=arm.settings.but(alpha=alpha)) for arm in plan.arms])


@pytest.mark.parametrize(
    ("commands", "kept"),
    [
        (["reset", WINDY, Keep()], []),
        ([WALL, "reset", experiment("q-learning"), Paint(cells=[(1, 6)], letter="#")], []),
        ([WALL, WINDY], [(0, "Painted map")]),
        ([WALL, "restore"], [(0, "Painted map")]),
        (["step", WALL, "reset"], [(1, "Painted map, 1 change")]),
        (["step", experiment("q-learning")], [(1, "")]),
        ([RunTo(clock=9), Seek(clock=3), Branch()], [(9, "")]),
        (["step", "reset", "step", "reset"], [(1, "")]),
        (["step", Keep(), "step", Keep(), "step", "reset"], [(3, "")]),
    ],
)
def test_work_is_kept_once_and_nothing_else_is(commands, kept):
    page(CLIFF, *commands)
    assert listed() == kept


def test_a_saved_run_and_a_demonstration_are_not_kept():
    runner = page(CLIFF, "step", Keep())
    saved_run.save(runner.session.run, store.new_path(), Label(name="mine"))
    tell(runner, "reset")
    tell(Registry().runner_for("home", is_work=False), WINDY, "step", "reset")
    assert listed() == []


@pytest.mark.parametrize("drop", [Registry.reclaim, lambda registry: registry.close(120)])
def test_an_expired_lease_and_a_stopping_server_keep_each_visitors_runs_apart(drop):
    registry = Registry(idle_seconds=0)
    runners = [tell(registry.runner_for(name, name), CLIFF, RunTo(clock=step)) for name, step in (("a", 5), ("b", 7))]
    drop(registry)
    assert all(runner.join(120) for runner in runners)
    assert [listed(visitor) for visitor in ("a", "b", "")] == [[(5, "")], [(7, "")], []]


def test_a_network_that_was_reset_goes_on_exactly():
    plan = experiment("dqn", env="CartPole-v1", learning_starts=20, hidden=(8,)).but(budget=Budget(steps=120))
    page(plan, RunTo(clock=70), "reset")
    assert listed() == [(70, "")]
    run, unbroken = reopen(store.recent_entries()[0].path), started(plan, "play").session.run
    run.advance(50)
    assert np.array_equal(*(each.learners[0].agent(0).q_values([0, 0, 0.1, 0]) for each in (run, unbroken)))


def test_plain_runs_never_push_out_a_painted_map_and_the_oldest_can_be_opened(monkeypatch):
    monkeypatch.setattr(recent, "MAX_RUNS", 2)
    runner = page(CLIFF, WALL, WINDY, *(each for step in (1, 2, 3) for each in (RunTo(clock=step), "reset")))
    assert listed() == [(3, ""), (2, ""), (0, "Painted map")]
    opening = reopener(store.recent_entries()[1], go_on=False)
    tell(runner, RunTo(clock=4), "reset")
    assert ([steps for steps, _ in listed()], opening().clock) == ([4, 3, 0], 2)


def test_a_run_too_large_to_keep_is_trained_again_to_the_same_values(monkeypatch):
    monkeypatch.setattr(recent, "MAX_STATE_BYTES", 1)
    runner = page(CLIFF, RunTo(clock=100), WALL, RunTo(clock=300))
    plan, q = runner.session.run.experiment, runner.session.run.learners[0].agents.q
    tell(runner, "reset")
    assert listed() == [(300, "Painted map, 1 change")]
    (entry,) = store.recent_entries()
    assert (entry.has_state, entry.is_of(to_document(plan))) == (False, True)
    again = tell(Runner(), Configure(experiment=CLIFF, opening=lambda: resume("", plan, 300)), RunTo(clock=300))
    assert np.array_equal(again.session.run.learners[0].agents.q, q)


def test_past_the_size_limit_older_runs_keep_their_experiment(monkeypatch):
    runner = page(CLIFF, "step", "reset")
    assert listed() == [(1, "")]
    monkeypatch.setattr(recent, "MAX_BYTES", 1.5 * store.recent_entries()[0].size)
    tell(runner, "step", "step", "reset")
    assert listed() == [(2, ""), (1, "")]
    assert [entry.has_state for entry in store.recent_entries()] == [True, False]


def test_a_run_that_an_error_stopped_is_kept_without_its_half_finished_step():
    page(experiment("sarsa", env=lambda: Script((0, (0, 1, None)))), "step", "step", "reset")
    assert listed() == [(1, "")]
    assert not store.recent_entries()[0].has_state


def test_the_next_run_does_not_wait_for_the_disk_and_a_failure_is_told(monkeypatch):
    released = threading.Event()

    def slow_and_full(descriptor):
        released.wait(120)
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", slow_and_full)
    runner = page(CLIFF, "step", "reset", "play")
    assert (runner.snapshot.status["state"], runner.snapshot.status["warnings"]) == ("finished", [])
    released.set()
    assert listed() == []
    assert "could not be kept under Recent" in tell(runner, "pause").snapshot.status["warnings"][0]


def test_an_edit_during_a_replay_keeps_the_changes_that_were_waiting():
    plan = CLIFF.but(changes=[Change(step=50, grid=CLIFF.grid.painted([(1, 5)], "#"))])
    runner = page(Configure(experiment=CLIFF, opening=lambda: LiveRun(plan)))
    assert runner.form.waiting == (1, False, 50)
    assert tell(runner, with_alpha(CLIFF, 0.9)).form.waiting is None
    assert listed() == [(0, "1 change")]
    assert reopen(store.recent_entries()[0].path).experiment == plan


def test_a_form_that_lags_behind_a_replay_changes_only_what_was_moved():
    plan = CLIFF.but(changes=[Change(step=50, arms=with_alpha(CLIFF, 0.9).arms)])
    runner = page(Configure(experiment=CLIFF, opening=lambda: LiveRun(plan)), RunTo(clock=60))
    settings = tell(runner, experiment("sarsa", epsilon=0.3)).session.run.current.arms[0].settings
    assert (settings.alpha, settings.epsilon) == (0.9, 0.3)


@pytest.mark.parametrize("going_on", [[Seek(clock=1500), Branch(), "step"], ["extend"]])
def test_a_rate_moved_after_the_end_is_the_rate_in_use_when_the_run_goes_on(going_on):
    assert WINDY.arms[0].settings.alpha_end is not None
    runner = page(WINDY, "play", with_alpha(WINDY, 0.9), *going_on)
    assert runner.snapshot.scene["marks"][-1]["label"].endswith("α = 0.9")
    assert runner.session.run.learners[0].now["alpha"][0] == 0.9
    assert runner.form.in_force.arms[0].settings.alpha_end is None


def test_a_rate_moved_before_the_start_keeps_its_schedule():
    assert page(WINDY, with_alpha(WINDY, 0.9)).session.run.experiment == with_alpha(WINDY, 0.9)


def test_what_a_killed_writer_left_is_removed_but_not_a_file_being_written(empty_store):
    (folder := store.recent_folder("a")).mkdir(parents=True)
    for name in (".killed.partial", ".writing.partial"):
        (folder / name).touch()
    os.utime(folder / ".killed.partial", (0, 0))
    store.remove_partial_files(empty_store)
    assert [path.name for path in folder.iterdir()] == [".writing.partial"]


def test_a_replay_by_episodes_makes_each_change_at_its_step():
    plan = CLIFF.but(changes=[Change(step=50, arms=with_alpha(CLIFF, 0.9).arms)])
    stepped, played = (started(plan, *commands).session.run for commands in (["episode", "play"], ["play"]))
    assert np.array_equal(stepped.learners[0].agents.q, played.learners[0].agents.q)


def test_runs_with_moved_sliders_do_not_push_out_a_painted_map(monkeypatch):
    monkeypatch.setattr(recent, "MAX_RUNS", 2)
    page(CLIFF, WALL, Keep())
    for steps in (1, 2, 3):
        page(CLIFF, RunTo(clock=steps), with_alpha(CLIFF, 0.9), Keep())
    assert listed() == [(3, "1 change"), (2, "1 change"), (0, "Painted map")]


def test_after_an_error_the_figures_are_current_and_no_half_step_is_saved(tmp_path):
    class Fails(Script):
        def reset(self, **options):
            self.episodes = [(0, (self.resets, 1, "terminated"))]  # each episode pays its number
            if self.resets == 40:
                raise RuntimeError("sensor lost")
            return super().reset(**options)

    runner = page(CLIFF.but(env=Fails, grid=None), "play")
    figures, run = runner.snapshot.curves[0]["figures"], runner.session.run
    assert "sensor lost" in runner.snapshot.status["error"]
    assert figures["episode_return"]["value"] == pytest.approx(run.clock * 0.95 - 0.5, abs=1)
    assert figures["greedy_return"]["text"] == "–"
    with pytest.raises(ValueError, match="cannot be saved"):
        runner.ask(lambda session: saved_run.save(session.run, tmp_path / "half.rlrun", Label()))
    assert not (tmp_path / "half.rlrun").exists()
