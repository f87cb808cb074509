"""Controls in the middle of a step or of building a run, and users' code that never returns. Nothing here is timed."""

import signal
import threading
from contextlib import closing
from itertools import count

import gymnasium as gym
import numpy as np
import pytest

import rlcore
from rlcore.core.experiment import Budget
from rlcore.core.pausing import at_pause_points
from rlcore.deep.nn.optimiser import Optimiser
from rlcore.envs.user import stalls
from rlcore.live import inbox, recent, run_thread
from rlcore.live.commands import Close, Configure, Keep, Paint, Press, Seek, SetSpeed
from rlcore.live.controls import Controls
from rlcore.live.recent import RecentWriter
from rlcore.live.resources import scheduler, watchdog
from rlcore.live.resources.quotas import Allocation, Limits, Quotas
from rlcore.live.runner import Runner
from rlcore.live.session import Session
from rlcore.live.sweep_runner import SweepRunner
from rlcore.storage import checkpoints, run_state, saved_run, store
from rlcore.storage.about import Label
from rlcore.sweeps.sweep import Sweep
from rlcore.training import lockstep
from rlcore.training.live_run import LiveRun
from rlcore.training.lockstep import Lockstep
from tests.browser.driving import wait_until
from tests.helpers import experiment, tell
from tests.plugins.conftest import catalogues_as_they_were  # noqa: F401
from tests.storage.cases import small, to_the_end

# Its first updates are those of step 20: 30 for each of its two seeds.
HEAVY = small("dqn", "cliff", steps=28, changes=[], gradient_steps=30)
PAGES = []


@pytest.fixture(autouse=True)
def _all_work_is_long(monkeypatch, empty_store):
    monkeypatch.setattr(scheduler, "_LONGEST_TURN", 0)
    monkeypatch.setattr(inbox, "GRACE_SECONDS", 0)
    monkeypatch.setattr(lockstep, "LONG_STEP_SECONDS", 0)
    monkeypatch.setattr(run_thread, "LONG_STEP_SECONDS", 0)
    monkeypatch.setattr(run_thread, "UNASKED_SECONDS", 0)
    monkeypatch.setattr(stalls, "STALL_SECONDS", 0.4)
    monkeypatch.setattr(watchdog, "_LOOK_SECONDS", 0.01)
    monkeypatch.setattr(checkpoints, "SPARE_BYTES", 0)
    yield
    while PAGES:  # or a thread that waits in the middle of a step would outlast its test
        tell(PAGES.pop(), Close())
    recent.finish_writing()


@pytest.fixture
def at_update(monkeypatch):
    """Maps the number of an update, among those of all runs, to what happens during it. `made` counts them.

    The updates run in eager torch, where Python sees each one, and a pause point comes before each.
    """

    class Plan(dict):
        made = 0

    def descend(optimiser, gradient, real=Optimiser.descend):
        plan.made += 1
        plan.pop(plan.made, bool)()
        return real(optimiser, gradient)

    plan = Plan()
    monkeypatch.setenv("RLCORE_EAGER", "1")
    monkeypatch.setattr(Optimiser, "descend", descend)
    return plan


def page(plan, quotas=None, visitor=""):
    PAGES.append(Runner(Allocation(visitor, quotas or Quotas()), RecentWriter(visitor)))
    return tell(PAGES[-1], plan, SetSpeed(speed="max"))


def interrupted(at_update, command, plan=HEAVY, update=7):
    runner = page(plan)
    at_update[at_update.made + update] = lambda: runner.send(command)
    return tell(runner, "play")


def numbers(run):
    """All that it would save, except what a page chooses to keep."""
    return {name: each for name, each in run_state.capture(run).arrays.items() if name.startswith("arms")}


def assert_as_if_never_stopped(run):
    with closing(to_the_end(LiveRun(run.experiment))) as whole:
        np.testing.assert_equal(numbers(run), numbers(whole))


@pytest.mark.parametrize(
    ("algorithm", "world", "settings"),
    [
        ("rainbow", "cliff", {"gradient_steps": 2, "pixels": True}),
        ("sac", None, {"gradient_steps": 2}),
        ("ppo-kl", None, {}),
        ("trpo", None, {"cg_steps": 2}),
        ("genetic", None, {"max_wait": 4}),
        ("sarsa", "CartPole-v1", {}),
    ],
)
def test_looking_at_every_pause_point_changes_no_number(algorithm, world, settings):
    plan, looks = small(algorithm, world, steps=32, changes=[], **settings), count()
    plan = plan.but(budget=Budget(episodes=3)) if algorithm == "sarsa" else plan
    controls = Controls(Session(plan, Allocation()))

    def look(_):
        with at_pause_points(bool):
            controls.view_state.parts(playing=next(looks) % 20 > 0, inspecting=True, guessing=False)

    with at_pause_points(look):
        while not controls.session.run.finished:
            controls.session.run.advance_for(0.004)
    assert next(looks) > 20
    assert_as_if_never_stopped(controls.session.run)
    whole = to_the_end(LiveRun(plan))
    np.testing.assert_equal(controls.session.run.curves(), whole.curves())


@pytest.mark.parametrize(
    ("plan", "clock"),
    [
        (HEAVY, 19),
        (small("td3", steps=28, changes=[], gradient_steps=10), 19),
        (small("ppo", steps=40, changes=[], epochs=10, batch_size=5), 14),
        (HEAVY.but(arms=[*experiment("sarsa").arms, *HEAVY.arms, *experiment("dyna-q").arms]), 19),
    ],
    ids=["dqn", "td3", "ppo", "beside tables"],
)
def test_a_pause_stops_between_two_updates_and_the_run_can_be_saved_and_goes_on(plan, clock, at_update, tmp_path):
    runner = interrupted(at_update, Press(kind="pause"), plan, update=6)
    status = runner.snapshot.status
    assert at_update.made <= 7, "TD3 has three optimisers' steps to two updates"
    assert (status["state"], status["clock"], status["waiting"]) == ("paused", clock, "Paused in the middle of a step.")
    assert runner.allocation.quotas.training == 0
    assert tell(runner, Seek(clock=0)).snapshot.status["moment"] == 0

    runner.ask(lambda session: saved_run.save(session.run, tmp_path / "run", Label()))
    assert at_update.made <= 7
    assert tell(runner, "play").snapshot.status["state"] == "finished"
    assert_as_if_never_stopped(runner.session.run)
    loaded = rlcore.load(tmp_path / "run")
    for arm, again in enumerate(rlcore.resume(loaded if isinstance(loaded, list) else [loaded])):
        assert np.array_equal(again._learner.history.rows, runner.session.run.learners[arm].history.rows)
    learned = {name: each for name, each in numbers(again._lockstep).items() if "/curves/" not in name}
    np.testing.assert_equal(learned, {name: numbers(runner.session.run)[name] for name in learned})


def test_a_pause_stops_native_updates_too_and_the_run_goes_on_to_the_same_numbers(monkeypatch):
    runner = page(small("dqn", steps=20, changes=[], gradient_steps=1000, hidden=(128, 128), batch_size=64))
    learner, real, sent = runner.session.run.learners[0], Runner._at_pause_point, []

    def at_pause_point(self, stall):
        if sum(learner.updates) and not sent:
            sent.append(runner.send(Press(kind="pause")))
        real(self, stall)

    monkeypatch.setattr(Runner, "_at_pause_point", at_pause_point)
    assert tell(runner, "play").snapshot.status["waiting"] == "Paused in the middle of a step."
    assert learner.seconds_without_gil(1) > 0
    assert 0 < min(filter(None, learner.updates)) < 1000
    assert tell(runner, "play").snapshot.status["state"] == "finished"
    assert_as_if_never_stopped(runner.session.run)


def test_edits_in_the_middle_of_a_step_join_the_run_when_it_ends_and_replay(at_update):
    runner = interrupted(at_update, Press(kind="pause"))
    slower, slowest = (
        HEAVY.but(arms=[arm.but(settings=arm.settings.but(gamma=gamma)) for arm in HEAVY.arms]) for gamma in (0.8, 0.5)
    )
    tell(runner, slower, Paint(cells=[(1, 1)], letter="#"), slowest)
    assert "Your change takes effect when this step ends." in runner.snapshot.status["waiting"]
    status, run = tell(runner, "step").snapshot.status, runner.session.run
    assert (status["state"], status["clock"], status["waiting"], at_update.made) == ("paused", 20, None, 60)
    assert [(change.step, change.label) for change in run.experiment.changes] == [(20, "map"), (20, "γ = 0.5")]
    tell(runner, "play")
    assert_as_if_never_stopped(run)


def test_a_run_too_large_to_copy_finishes_its_step_to_be_saved(at_update, monkeypatch, tmp_path):
    monkeypatch.setattr("rlcore.live.session.MOST_BYTES_COPIED", 0)
    runner = interrupted(at_update, Press(kind="pause"))

    def save(session):
        saved_run.save(session.run, tmp_path / "run", Label())

    at_update[9] = lambda: runner.send(Press(kind="pause"))
    with pytest.raises(ValueError, match="middle of a step"):
        runner.ask(save)
    runner.ask(save)
    assert runner.join(120)
    assert (rlcore.load(tmp_path / "run").steps, runner.snapshot.status["state"]) == (20, "paused")


@pytest.mark.parametrize("command", [Press(kind="reset"), Keep(), Close(), Configure(experiment=experiment("sarsa"))])
def test_resetting_leaving_or_other_settings_end_the_updates_and_keep_the_run(command, at_update):
    runner = interrupted(at_update, command)
    assert (at_update.made, runner.allocation.quotas.training) == (7, 0)
    assert command == Close() or runner.snapshot.status["clock"] == (19 if command == Keep() else 0)
    recent.finish_writing()
    assert [(entry.about.steps, entry.has_state) for entry in store.recent_entries()] == [(19, True)]
    tell(runner, Close())
    assert runner._thread is None


def test_a_step_that_is_pressed_can_be_paused_too(at_update):
    runner = tell(page(HEAVY), *["step"] * 19)
    at_update[7] = lambda: runner.send(Press(kind="pause"))
    assert (tell(runner, "step").snapshot.status["clock"], at_update.made) == (19, 7)
    assert (tell(runner, "step").snapshot.status["clock"], at_update.made) == (20, 60)


def test_a_run_gives_up_its_place_in_the_middle_of_a_step(at_update):
    heavy, other = page(HEAVY, quotas := Quotas(Limits(networks=1, time_slice=60))), Allocation("other", quotas)
    other.kind = "networks"

    def stay_too_long():
        assert other.waiting()
        heavy.allocation.since -= 60

    at_update[7] = stay_too_long
    heavy.send(Press(kind="play"))
    wait_until(lambda: heavy.snapshot.status["waiting"] == "Waiting for a turn: yours is next.")
    assert (other.waiting(), at_update.made) == (None, 7)
    other.rest()
    assert heavy.join(120)
    assert_as_if_never_stopped(heavy.session.run)


def test_the_page_is_answered_during_an_update_that_cannot_be_interrupted(at_update):
    runner, ended = page(HEAVY), threading.Event()
    at_update[7] = lambda: ended.wait(120)
    runner.send(Press(kind="play"))
    wait_until(lambda: at_update.made == 7)
    runner.send(Press(kind="pause"))
    wait_until(lambda: runner.snapshot.status["state"] == "paused")
    assert runner.snapshot.status["waiting"] == "Finishing a long computation first…"
    ended.set()
    assert runner.join(120)
    assert (runner.snapshot.status["waiting"], at_update.made) == ("Paused in the middle of a step.", 7)


class Calls:
    """Makes CartPoles. At the nth call of one kind among them all, something happens."""

    def __init__(self, kind, number, event):
        self.kind, self.number, self.event, self.count = kind, number, event, 0

    def note(self, kind):
        self.count += kind == self.kind
        if (kind, self.count) == (self.kind, self.number):
            self.event()

    def __call__(self):
        self.note("constructor")
        return Noting(gym.make("CartPole-v1"), self)


class Noting(gym.Wrapper):
    def __init__(self, env, calls):
        super().__init__(env)
        self.calls = calls

    def reset(self, **options):
        self.calls.note("reset()")
        return super().reset(**options)

    def step(self, action):
        self.calls.note("step()")
        return super().step(action)


@pytest.mark.parametrize("command", [Close(), Keep(), Configure(experiment=experiment("sarsa"))])
def test_building_stops_for_other_settings_and_waits_while_nobody_watches(command, monkeypatch):
    monkeypatch.setattr(stalls, "STALL_SECONDS", float("inf"))
    runner, calls = page(experiment("q-learning")), Calls("constructor", 10, lambda: runner.send(command))
    before = runner.allocation.bytes
    tell(runner, small("dqn", seeds=range(40), changes=[]).but(env=calls))
    assert calls.count == 10
    if command == Keep():
        runner.welcome(bool)
        assert runner.join(120)
        assert runner.snapshot.scene["seeds"] == 40
    else:
        assert runner.allocation.bytes == (0 if command == Close() else before)


@pytest.fixture(params=["waits", "loops"])
def hang(request):
    over = threading.Event()

    def loop():
        while not over.is_set():
            pass

    yield over.wait if request.param == "waits" else loop
    over.set()


@pytest.mark.parametrize(("kind", "number"), [("constructor", 5), ("reset()", 2), ("step()", 9)])
def test_a_stuck_environment_is_named_and_its_page_can_start_something_else(kind, number, hang, monkeypatch):
    monkeypatch.setattr(inbox, "_ALARM_SECONDS", 0)
    runner = Runner(Allocation("", Quotas()))
    runner.send(Configure(experiment=small("dqn", seeds=range(8), changes=[]).but(env=Calls(kind, number, hang))))
    runner.send(Press(kind="play"))
    stuck = f"stuck in the environment's {kind} (test_pausing.py, line"
    wait_until(lambda: stuck in str(runner.snapshot.status.get("warnings")).replace("\\", ""))
    with pytest.raises(ValueError, match="waiting for the environment"):
        runner.ask(id)
    status = tell(runner, experiment("sarsa"), SetSpeed(speed="max"), "play").snapshot.status
    assert (status["state"], status["error"], status["warnings"]) == ("finished", None, [])


def test_in_a_classroom_stuck_environments_stop_only_their_own_runs():
    quotas, over = Quotas(Limits(tables=9, stall=0)), threading.Event()
    plan = experiment("sarsa", env="CartPole-v1")
    stuck = [page(plan.but(env=Calls("step()", 5, over.wait)), quotas, str(visitor)) for visitor in range(9)]
    for runner in stuck:
        runner.send(Press(kind="play"))
    assert tell(page(experiment("sarsa"), quotas), "play").snapshot.status["state"] == "finished"
    for runner in stuck:
        assert runner.join(120)
        assert "because the environment's step() (test_pausing.py" in runner.snapshot.status["error"]
    assert quotas.training == 0
    assert tell(stuck[0], "reset", "episode").snapshot.status["error"] is None
    snapshot, threads = stuck[0].snapshot, threading.active_count()
    over.set()
    wait_until(lambda: threading.active_count() <= threads - 9)
    assert stuck[0].snapshot is snapshot


def test_a_stuck_algorithm_is_given_up_by_reset(hang):
    class Stuck:
        def __init__(self, n_states, n_actions):
            pass

        def act(self, state):
            return 0

        def learn(self, reward):
            hang()

    runner = page(experiment(rlcore.add_algorithm(Stuck)))
    runner.send(Press(kind="play"))
    wait_until(
        lambda: "Waiting for the algorithm's own code (test_pausing.py" in str(runner.snapshot.status["waiting"])
    )
    status = tell(runner, "reset").snapshot.status
    assert (status["state"], status["error"], status["waiting"]) == ("paused", None, None)


def sweep_of(plan, quotas):
    return SweepRunner(Sweep(base=plan, varied=[{"name": "gamma", "values": [0.9]}]), lambda: Allocation("me", quotas))


def test_a_sweep_stops_in_the_middle_of_a_step(at_update):
    runner = sweep_of(HEAVY, quotas := Quotas())
    at_update[7] = runner.stop
    runner.start()
    wait_until(lambda: at_update.made and "rlcore-sweep" not in [thread.name for thread in threading.enumerate()])
    assert (at_update.made, quotas.training) == (7, 0)


def test_a_sweep_with_a_stuck_environment_stops_and_says_why(hang):
    plan = experiment("sarsa", env="CartPole-v1").but(env=Calls("step()", 5, hang))
    runner = sweep_of(plan, quotas := Quotas(Limits(stall=0)))
    runner.start()
    wait_until(lambda: not runner.running and not quotas.training)
    assert "did not return" in runner.results.outcomes[0].problem


def test_ctrl_c_does_not_wait_for_a_long_step(at_update, monkeypatch):
    monkeypatch.delenv("RLCORE_CHECKPOINT_SECONDS", raising=False)
    at_update[67] = lambda: signal.raise_signal(signal.SIGINT)
    with pytest.raises(KeyboardInterrupt):
        rlcore.api.train.run_experiment(HEAVY)
    (entry,) = store.entries()
    assert (at_update.made, entry.about.steps) == (67, 23)
    np.testing.assert_equal(numbers(rlcore.load(entry.path).resume()._lockstep), numbers(to_the_end(Lockstep(HEAVY))))
