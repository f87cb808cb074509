"""What visitors share on one server: turns, places, memory and storage."""

import io
import struct
import threading
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from types import SimpleNamespace

import gymnasium
import numpy as np
import pytest
from pydantic_core import from_json

import rlcore
from rlcore.core.experiment import Budget
from rlcore.lessons.course import COURSE_FOLDER, read_folder
from rlcore.live.commands import Configure, Press, SetSpeed
from rlcore.live.registry import Registry
from rlcore.live.resources import scheduler
from rlcore.live.resources.quotas import CLASSROOM, Allocation, Crowded, Limits, Quotas
from rlcore.live.resources.scheduler import Scheduler, Ticket
from rlcore.live.runner import Runner
from rlcore.storage import checkpoints, saved_run, store
from rlcore.storage.about import Label
from rlcore.training.live_run import LiveRun
from rlcore.training.memory import estimate
from rlui import launcher
from rlui.server.frames import encode_frame
from tests.browser.driving import wait_until
from tests.helpers import Script, experiment, started, tell

ENDLESS = experiment("sarsa", episodes=10**7)


def allocations(quotas, *visitors, networked=False):
    made = [Allocation(visitor, quotas) for visitor in visitors]
    for allocation in made:
        allocation.kind = "networks" if networked else "tables"
    return made


def test_turns_come_in_the_order_of_asking(monkeypatch):
    monkeypatch.setattr(scheduler, "_LONGEST_TURN", 1000)
    turns, order, threads = Scheduler(), [], []

    def take(name):
        with turns.turn(Ticket()):
            order.append(name)

    with turns.turn(Ticket()):
        for name in range(5):
            threads.append(threading.Thread(target=take, args=(name,)))
            threads[-1].start()
            wait_until(lambda: turns.queueing == len(threads))
        with turns.turn(Ticket(), give_up=lambda: True) as granted:
            assert not granted
    take("again")
    assert order == [0, 1, 2, 3, 4, "again"]


def test_compiled_work_gets_a_turn_on_each_core_and_leaves_the_turn_for_python_free(monkeypatch):
    monkeypatch.setattr(scheduler, "_LONGEST_TURN", 1000)
    python, cores, first = Scheduler(), Scheduler(at_once=3), Ticket()
    with ExitStack() as held:

        def comes_at_once(turns, ticket=None):
            return held.enter_context(turns.turn(ticket or Ticket(), give_up=lambda: True))

        assert [comes_at_once(cores, ticket) for ticket in (first, None, None, None)] == [True, True, True, False]
        assert [comes_at_once(python), comes_at_once(python)] == [True, False]
        first.end_turn()
        assert [comes_at_once(cores), comes_at_once(cores)] == [True, False]


@pytest.mark.parametrize("is_compiled", [True, False])
def test_a_network_trains_beside_python_work_only_if_its_environment_is_compiled(is_compiled, monkeypatch):
    env = "CartPole-v1" if is_compiled else lambda: gymnasium.make("CartPole-v1")
    plan = experiment("dqn", env="CartPole-v1", learning_starts=50).but(env=env, budget=Budget(steps=600))
    runner, queues, advance = started(plan, SetSpeed(speed="max")), set(), LiveRun.advance_for
    monkeypatch.setattr(LiveRun, "advance_for", lambda *given: queues.add(runner._ticket.scheduler) or advance(*given))
    assert tell(runner, "play").snapshot.status["state"] == "finished"
    assert queues - {scheduler.SCHEDULER} == ({scheduler.COMPILED_SCHEDULER} if is_compiled else set())


def test_thirty_visitors_train_networks_at_once():
    visitors = allocations(Quotas(CLASSROOM), *map(str, range(30)), networked=True)
    assert [each.waiting() for each in visitors] == [None] * 30


def test_a_run_that_is_stuck_in_its_turn_does_not_stop_the_others():
    turns = Scheduler()
    with turns.turn(Ticket()), turns.turn(Ticket()) as granted:
        assert granted


def test_many_runs_that_are_stuck_in_their_turns_do_not_stop_the_others(monkeypatch):
    monkeypatch.setattr(scheduler, "_LONGEST_TURN", 0)
    monkeypatch.setattr(scheduler, "_FORFEIT_SECONDS", 1000)
    turns = Scheduler()
    with ExitStack() as stuck:
        assert all(stuck.enter_context(turns.turn(Ticket())) for _ in range(scheduler._MOST_AT_ONCE))
        for forfeit, is_granted in ((1000, False), (0, True)):
            monkeypatch.setattr(scheduler, "_FORFEIT_SECONDS", forfeit)
            with turns.turn(Ticket(), give_up=lambda: True) as granted:
                assert granted == is_granted


def test_a_run_with_long_chunks_gets_no_more_time_than_one_with_short_chunks(monkeypatch):
    clock, spent = [0.0], {}
    monkeypatch.setattr(scheduler, "thread_time", lambda: clock[0])
    for cost in (scheduler.CHUNK_SECONDS, 10 * scheduler.CHUNK_SECONDS):
        ticket, began = Ticket(), clock[0]
        for _ in range(1000):
            ticket.spend(lambda seconds, cost=cost: clock.__setitem__(0, clock[0] + cost))
        spent[cost] = clock[0] - began
    assert list(spent.values()) == pytest.approx([1000 * scheduler.CHUNK_SECONDS] * 2, rel=0.02)


def test_one_very_long_update_is_paid_back_within_a_few_seconds(monkeypatch):
    clock, ticket = iter([0, 60]), Ticket()
    monkeypatch.setattr(scheduler, "thread_time", lambda: next(clock))
    ticket.spend(float)
    assert ticket.sitting_out
    assert ticket.credit >= -25 * ticket.chunk


def test_places_go_in_order_and_those_who_wait_are_told_how_long_the_line_is():
    first, second, third, fourth = allocations(Quotas(Limits(tables=1)), *"abcd")
    assert [allocation.waiting() for allocation in (first, second, third, fourth)] == [
        None,
        "Waiting for a turn: yours is next.",
        "Waiting for a turn: 1 run is ahead of yours.",
        "Waiting for a turn: 2 runs are ahead of yours.",
    ]
    first.rest()
    assert [allocation.quotas.number(allocation) for allocation in (fourth, third, second, first)] == [2, 1, 0, 3]


def test_a_place_is_given_up_after_a_time_slice_but_only_to_a_run_that_waits():
    first, second = allocations(quotas := Quotas(Limits(tables=1, time_slice=60)), "a", "b")
    first.waiting()
    first.since -= 60
    assert [quotas.number(allocation) for allocation in (first, second)] == [0, 1]
    first.since -= 60
    assert [quotas.number(allocation) for allocation in (first, second)] == [1, 0]


def test_a_run_that_never_comes_back_for_its_place_loses_it():
    stuck, other = allocations(quotas := Quotas(Limits(tables=1, time_slice=60)), "a", "b")
    assert [quotas.number(allocation) for allocation in (stuck, other)] == [0, 1]
    stuck.since -= 70
    assert [quotas.number(allocation) for allocation in (other, stuck)] == [0, 1]


def test_workers_have_places_of_their_own_and_take_memory_only_while_they_exist():
    quotas = Quotas(Limits(networks=1, workers=2, memory=100))
    *line, plain = allocations(quotas, *"abcd", networked=True)
    for allocation in line:
        quotas.reserve(allocation, 10, worker_bytes=40)
        allocation.kind = "workers"
    with pytest.raises(Crowded):
        quotas.reserve(plain, 31)  # then no run could start its workers
    assert [quotas.number(allocation) for allocation in (*line, plain)] == [0, 1, 2, 0]
    line[0].rest()
    assert quotas.number(line[1]) == 1
    line[0].has_workers = False
    assert quotas.number(line[1]) == 0


PARTS = [(name, part) for name, lesson in read_folder(COURSE_FOLDER).lessons.items() for part in lesson.parts]
ON_A_LAPTOP = replace(CLASSROOM, memory=16e9 / 2, memory_wait=0)


def test_thirty_visitors_go_through_the_whole_course_on_a_laptop():
    """Nobody closes anything, and every part that they have left is still held."""
    quotas, held, run = Quotas(ON_A_LAPTOP), [], SimpleNamespace()

    def release_oldest(visitor, of_anyone):
        for allocation in held:
            if allocation.bytes and (allocation.visitor == visitor or of_anyone):
                allocation.bytes = 0
                return True
        return False

    for name, part in PARTS:
        run.experiment = part.experiment(range(part.seeds))
        watched = [Allocation(str(visitor), quotas, partial(release_oldest, str(visitor))) for visitor in range(30)]
        for allocation in watched:
            allocation.build(run.experiment, lambda: run)
        assert watched[0].waiting() is None, name
        watched[0].rest()
        watched[0].has_workers = False
        held.extend(watched)


def test_networks_and_one_visitors_many_tabs_do_not_keep_others_waiting():
    quotas = Quotas(Limits(tables=3, networks=1, runs_per_visitor=2))
    line = [*allocations(quotas, "a", "b", networked=True), *allocations(quotas, "c", "c", "c", "d")]
    assert [quotas.number(allocation) for allocation in line] == [0, 1, 0, 0, 1, 0]


def test_a_run_that_waits_for_the_visitors_own_others_says_so():
    first, second, third = allocations(Quotas(CLASSROOM), *"aaa")
    assert [first.waiting(), second.waiting()] == [None, None]
    assert third.waiting() == "Waiting for a turn: 2 of your runs are training in other tabs."


def test_a_waiting_run_says_so_answers_its_controls_and_later_gives_the_same_numbers():
    quotas = Quotas(Limits(tables=1))
    (other,) = allocations(quotas, "other")
    other.waiting()
    runner = tell(Runner(Allocation("me", quotas)), experiment("sarsa"), SetSpeed(speed="max"))
    runner.send(Press(kind="play"))
    wait_until(lambda: runner.snapshot.status["waiting"])
    assert runner.snapshot.status["clock"] == 0
    assert tell(runner, "pause").snapshot.status["waiting"] is None
    runner.send(Press(kind="play"))
    other.rest()
    assert runner.join(120)
    assert np.array_equal(runner.session.run.learners[0].agent(0).q, rlcore.train("sarsa", "cliff", episodes=50).q[0])
    assert quotas.training == 0


def test_a_run_too_large_for_a_visitor_is_refused_and_the_one_before_stays():
    runner = tell(Runner(Allocation("me", Quotas(CLASSROOM))), experiment("sarsa"), "step")
    before = runner.allocation.bytes
    large = experiment("dqn", env="CartPole-v1", seeds=range(64), hidden=(1024,) * 3).but(budget=Budget(steps=1000))
    assert "a visitor may use 2 GB" in tell(runner, large).snapshot.status["error"]
    assert (runner.session.run.clock, runner.allocation.bytes) == (1, before)
    assert tell(runner, experiment("sarsa"), "step").snapshot.status["clock"] == 2


def test_nobody_can_take_the_memory_of_a_run_while_its_successor_is_being_built():
    size = estimate(ENDLESS, watched=True).total
    mine, other = allocations(quotas := Quotas(Limits(memory=1.5 * size)), "me", "other")
    mine.build(ENDLESS, lambda: LiveRun(ENDLESS))

    def interrupted():
        with pytest.raises(Crowded):
            quotas.reserve(other, size)
        return LiveRun(ENDLESS)

    mine.build(ENDLESS, interrupted)
    assert (mine.bytes, other.bytes) == (pytest.approx(size, rel=0.05), 0)


def test_an_environment_that_exits_stops_its_run_with_an_error_and_frees_its_place():
    class Quitter(Script):
        def step(self, action):
            raise SystemExit("the window was closed")

    quotas, plan = Quotas(CLASSROOM), experiment("sarsa").but(env=lambda: Quitter([0]), grid=None)
    runner = tell(Runner(Allocation("me", quotas)), plan, "play")
    assert (runner.snapshot.status["error"], quotas.training) == ("SystemExit: the window was closed", 0)
    with pytest.raises(ValueError, match="window was closed"):
        runner.ask(lambda session: session.run.advance(1))


def test_memory_is_taken_back_from_the_visitors_own_unwatched_runs_and_from_those_left_long_ago(monkeypatch):
    size = estimate(ENDLESS, watched=True).total
    registry = Registry(quotas=Quotas(Limits(memory=3.5 * size, memory_per_visitor=2.5 * size)))

    def error(token, visitor):
        return tell(registry.runner_for(token, visitor), Configure(experiment=ENDLESS)).snapshot.status["error"]

    assert [error("b1", "b"), error("a1", "a"), error("a2", "a")] == [None] * 3
    assert "server has too little memory" in error("c1", "c")
    with registry.viewing("a1", lambda: None):
        with registry.viewing("a2", lambda: None):
            assert "other tabs" in error("a3", "a")
        assert error("a3", "a") is None
    assert [token for token in ("a1", "a2", "a3", "b1") if registry.find(token)] == ["a1", "a3", "b1"]
    monkeypatch.setattr("rlcore.live.registry._AWAY_SECONDS", 0)
    with registry.viewing("b1", lambda: None):
        assert error("c1", "c") is None
    assert [token for token in ("a1", "a3", "b1", "c1") if registry.find(token)] == ["a1", "b1", "c1"]


def test_a_run_waits_a_moment_for_the_memory_of_the_page_before(monkeypatch):
    before, following = allocations(quotas := Quotas(Limits(memory=10, memory_wait=1000)), "me", "me")
    quotas.reserve(before, 10)
    monkeypatch.setattr("rlcore.live.resources.quotas.sleep", lambda _: setattr(before, "bytes", 0))
    quotas.reserve(following, 10)
    assert (before.bytes, following.bytes) == (0, 10)


@pytest.mark.usefixtures("empty_store")
def test_each_visitor_has_their_own_saved_runs_up_to_a_limit(monkeypatch, tmp_path):
    saved = rlcore.train("sarsa", "cliff", episodes=5).save(tmp_path / "run.rlrun").read_bytes()
    monkeypatch.setattr(store, "VISITOR_BYTES", 2.5 * len(saved))
    monkeypatch.setattr(store, "ALL_VISITORS_BYTES", 3.5 * len(saved))
    for visitor in "aab":
        saved_run.add_upload(io.BytesIO(saved), visitor)
    for visitor, problem in (("a", "Your saved runs may take"), ("c", "for saved runs are full")):
        with pytest.raises(ValueError, match=problem):
            saved_run.add_upload(io.BytesIO(saved), visitor)
    saved_run.add_upload(io.BytesIO(saved))
    assert [len(store.entries(visitor=visitor)) for visitor in ("a", "b", "c", "")] == [2, 1, 0, 1]


@pytest.mark.usefixtures("empty_store")
def test_a_checkpoint_that_has_grown_too_large_leaves_the_one_before(monkeypatch):
    monkeypatch.setenv("RLCORE_CHECKPOINT_SECONDS", "0")
    monkeypatch.setattr(checkpoints, "SPARE_BYTES", 0)
    saver, run = checkpoints.Autosaver("me"), LiveRun(experiment("sarsa"))
    for limit in (10**6, 10):
        monkeypatch.setattr(store, "VISITOR_BYTES", limit)
        run.advance(10)
        saver(run, resting=True)
        saver.close()
    assert "checkpoint may take" in saver.problem
    assert [entry.about.steps for entry in store.entries(visitor="me")] == [10]
    assert list(saver.path.parent.iterdir()) == [saver.path]


def test_a_frame_holds_only_the_points_of_a_curve_that_are_new():
    runner = started(experiment("sarsa", episodes=100), *["episode"] * 10)
    before, after = runner.snapshot, tell(runner, *["episode"] * 3).snapshot

    def curve(sent):
        frame = encode_frame(after, sent)
        arm = from_json(frame[4 : 4 + struct.unpack_from("<I", frame)[0]])["curves"][0]
        return arm.get("kept", 0), arm["x"]["length"]

    assert [curve(None), curve(before)] == [(0, 13), (10, 3)]
    other = started(experiment("sarsa", seeds=[1], episodes=100), *["episode"] * 10).snapshot
    assert curve(replace(before, curves=other.curves)) == (0, 13)


@pytest.mark.parametrize(
    ("arguments", "problem"),
    [(["--host", "203.0.113.9"], "no IPv4 address of this machine"), (["--name", "http://lab:80"], "without http://")],
)
def test_a_wrong_address_is_refused_before_anything_listens(arguments, problem, monkeypatch, capsys):
    monkeypatch.setattr("sys.argv", ["rl-playground", *arguments])
    with pytest.raises(SystemExit, match="2"):
        launcher.main()
    assert problem in capsys.readouterr().err


def test_serving_every_network_makes_a_classroom_that_knows_its_own_names(monkeypatch):
    flags = []
    monkeypatch.setattr("os.environ", {})
    monkeypatch.setattr(launcher.cli, "main", lambda arguments, prog_name: flags.extend(arguments))
    monkeypatch.setattr("sys.argv", ["rl-playground", "--host", "0.0.0.0", "--name", "lab.example"])
    launcher.main()
    assert launcher.os.environ == {launcher.CLASSROOM_VARIABLE: "1"}
    assert {"--server.address=0.0.0.0", "--server.allowedHosts=lab.example"} <= {*flags}
    assert "--server.allowedHosts=*" not in flags


def test_a_pages_long_run_keeps_a_small_history_that_is_saved_whole(tmp_path):
    run = LiveRun(experiment("sarsa", seeds=range(10), episodes=10**7))
    run.advance(50_000)
    history = run.learners[0].history
    assert history.rows.nbytes == 8_000_000
    assert history.rows["episodes"].sum(axis=1).tolist() == run.learners[0].now["episode"].tolist()
    saved_run.save(run, tmp_path / "long.rlrun", Label())
    assert rlcore.load(tmp_path / "long.rlrun").episodes["step"].tolist() == history.columns(range(10))["step"].tolist()
