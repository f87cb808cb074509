"""Pause points: places in long work where it can be paused or cancelled.

One step can hold thousands of updates, and building a run thousands of environments. So every such loop goes through
`pausable`. Without a handler nothing happens there, and no handler changes a result.
The Pause button itself is handled in `live/controls.py`.
"""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import NamedTuple, TypeVar

Item = TypeVar("Item")


class Stall(NamedTuple):
    """A call of a user's code that has not returned."""

    call: str  # such as "the environment's step() (maze.py, line 12)"
    seconds: float


Handler = Callable[[Stall | None], object]  # it is told of a worker process that has stalled

_handler: ContextVar[Handler | None] = ContextVar("pause_handler", default=None)  # each thread has its own


class Cancelled(BaseException):
    """The work under way is no longer wanted. It is not an Exception, so that `except Exception` lets it pass."""


class StepUnderWay(Exception):
    """What was asked of a run has to wait until its step has ended."""


def pause_handler() -> Handler | None:
    return _handler.get()


def pause_point(stall: Stall | None = None) -> None:
    """The learner's state must be consistent enough to draw here, and the caller must hold no lock."""
    if handler := _handler.get():
        handler(stall)


def pausable(items: Iterable[Item]) -> Iterator[Item]:
    """The same items, with a pause point before each."""
    for item in items:
        pause_point()
        yield item


@contextmanager
def at_pause_points(handler: Handler) -> Iterator[None]:
    token = _handler.set(handler)
    try:
        yield
    finally:
        _handler.reset(token)
