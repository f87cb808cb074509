"""Tasks on several threads: sharing them out, pausing, errors and Ctrl-C."""

import signal
import threading
from functools import partial

import pytest

from rlcore.core import cores
from rlcore.core.cores import core_count, in_parallel
from rlcore.core.pausing import Cancelled, at_pause_points, pause_point

PATIENCE = 30  # seconds, after which a test fails rather than hang


@pytest.fixture(autouse=True)
def two_cores(monkeypatch):
    monkeypatch.setattr(cores, "core_count", lambda: 2)
    yield
    assert cores._threads.busy == 0


class Endless:
    """A task that passes pause points until it is stopped at one."""

    def __init__(self):
        self.began, self.ended, self.rounds = threading.Event(), threading.Event(), 0

    def __call__(self):
        self.began.set()
        try:
            while self.rounds < PATIENCE * 1000 and not self.ended.wait(0.001):
                pause_point()
                self.rounds += 1
        except Cancelled:
            self.ended.set()
            raise


def test_the_variable_lowers_the_count_but_never_raises_it(monkeypatch):
    monkeypatch.delenv("RLCORE_CORES", raising=False)
    available = core_count()
    for given, count in {"1": 1, "0": 1, "9999": available, "": available}.items():
        monkeypatch.setenv("RLCORE_CORES", given)
        assert core_count() == count


def test_each_task_runs_once_and_those_for_here_run_on_this_thread():
    ran, meeting = [], threading.Barrier(2, timeout=PATIENCE)

    def task(number):
        ran.append((number, threading.get_ident()))
        if number in (0, "here"):
            meeting.wait()

    in_parallel([partial(task, number) for number in range(20)], here=[partial(task, "here")])
    assert len(ran) == 21
    assert set(dict(ran)) == {*range(20), "here"}
    assert dict(ran)["here"] == threading.get_ident() != dict(ran)[0]


def test_tasks_within_tasks_take_no_more_threads_than_there_are_cores():
    meeting, inner = threading.Barrier(2, timeout=PATIENCE), []

    def outer():
        meeting.wait()
        own = threading.get_ident()
        in_parallel([lambda: inner.append(threading.get_ident() == own)] * 5)
        meeting.wait()

    in_parallel([outer, outer])
    assert inner == [True] * 10


def test_the_other_thread_waits_while_this_one_is_paused():
    other, counts = Endless(), []

    def pause(_):
        assert threading.current_thread() is threading.main_thread()
        if not counts:
            counts.append(other.rounds)
            threading.Event().wait(0.05)
            counts.append(other.rounds)
        elif other.rounds > counts[1] + 3:
            other.ended.set()

    with at_pause_points(pause):
        in_parallel([other], here=[other.began.wait])
    assert counts[1] - counts[0] <= 1, "it may finish the round that it was in"
    assert other.rounds > counts[1] + 3


def interrupt():
    signal.raise_signal(signal.SIGINT)


def cancel(_=None):
    raise Cancelled


@pytest.mark.parametrize(
    ("failure", "error"), [(lambda: 1 / 0, ZeroDivisionError), (interrupt, KeyboardInterrupt), (cancel, Cancelled)]
)
def test_a_failure_here_stops_the_other_thread_before_it_is_raised(failure, error):
    other, later = Endless(), []
    with pytest.raises(error):
        in_parallel([other, lambda: later.append(1)], here=[other.began.wait, failure])
    assert other.ended.is_set()
    assert later == []


def test_ctrl_c_is_heard_while_this_thread_only_waits():
    other = Endless()
    with pytest.raises(KeyboardInterrupt), at_pause_points(lambda _: interrupt()):
        in_parallel([other], here=[other.began.wait])
    assert other.ended.is_set()


def test_an_error_on_the_other_thread_stops_this_one_and_is_raised_here():
    here = Endless()
    with pytest.raises(ZeroDivisionError):
        in_parallel([lambda: here.began.wait() / 0], here=[here])
    assert here.ended.is_set()
