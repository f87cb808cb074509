"""Exports and comparisons wait for one another, and none can hold up other visitors for good."""

from concurrent.futures import ThreadPoolExecutor
from threading import Event

import pytest

from rlui.server.queues import Queue
from tests.browser.driving import wait_until


def test_thirty_visitors_are_served_one_at_a_time_and_in_order():
    queue, inside, served, told = Queue("export"), [], [], {}

    def export(visitor):
        with queue.turn(str(visitor), lambda words: told.setdefault(visitor, words)):
            inside.append(visitor)
            served.append(tuple(inside))
            inside.remove(visitor)

    with ThreadPoolExecutor(30) as threads, queue.turn("first"):
        for visitor in range(30):
            threads.submit(export, visitor)
            wait_until(lambda visitor=visitor: visitor in told)
        assert served == []
    assert served == [(visitor,) for visitor in range(30)]
    assert told[2] == "Waiting for a turn, behind 3 exports."


def test_a_job_that_hangs_holds_up_only_its_own_visitor():
    queue, done = Queue("export", longest=0.01, timeout=0.3), Event()
    with queue.turn("stuck"):
        with queue.turn("other"):
            done.set()
        with pytest.raises(ValueError, match="still busy with another export"), queue.turn("stuck"):
            done.clear()
    assert done.is_set()
