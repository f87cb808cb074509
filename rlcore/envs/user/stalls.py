"""Detecting, from another thread, that a call of a user's environment or algorithm does not return."""

import gc
import sys
from pathlib import Path
from threading import Thread
from time import monotonic
from traceback import walk_stack
from types import FrameType

from rlcore.core.pausing import Stall
from rlcore.envs.user.mistakes import is_users

STALL_SECONDS = 1.0
# The functions that call a user's code, by module and name.
_CALLS = {
    ("rlcore.envs.user.guard", "build"): "the environment's constructor",
    ("rlcore.envs.user.guard", "reset"): "the environment's reset()",
    ("rlcore.envs.user.guard", "step"): "the environment's step()",
    ("gymnasium.core", "close"): "the environment's close()",
    ("rlcore.plugins.adapter", "_call"): "the algorithm's own code",
}


class StallDetector:
    """It reads the thread's stack, so the calls themselves cost nothing more."""

    def __init__(self, thread: Thread) -> None:
        self._thread = thread
        self._call: FrameType | None = None
        self._since, self._words = 0.0, ""

    def look(self) -> Stall | None:
        """Call it several times a second."""
        stack = _stack_of(self._thread)
        depth = _depth_of_call(stack)
        call = None if depth is None else stack[depth]
        if call is not self._call:
            self._call, self._since, self._words = call, monotonic(), ""
        elif call and (seconds := monotonic() - self._since) >= STALL_SECONDS:
            self._words = self._words or _CALLS[_name(call)] + _place(stack[:depth])
            return Stall(self._words, seconds)
        return None


def _stack_of(thread: Thread) -> list[FrameType]:
    """The innermost frame first. Python 3.11 can deadlock or crash if it collects garbage while it makes these."""
    was_collecting = gc.isenabled()
    gc.disable()
    try:
        innermost = sys._current_frames().get(thread.ident or 0)
        return [frame for frame, _ in walk_stack(innermost)] if innermost else []
    finally:
        if was_collecting:
            gc.enable()


def _name(frame: FrameType) -> tuple[str, str]:
    return frame.f_globals.get("__name__", ""), frame.f_code.co_name


def _depth_of_call(stack: list[FrameType]) -> int | None:
    """The depth of the outermost such call. None during an import, which can be slow and must not be interrupted."""
    if any(frame.f_code.co_filename.startswith("<frozen importlib") for frame in stack):
        return None
    return max((depth for depth, frame in enumerate(stack) if _name(frame) in _CALLS), default=None)


def _place(frames: list[FrameType]) -> str:
    """The user's line that is nearest to our call."""
    for frame in reversed(frames):
        if is_users(file := frame.f_code.co_filename):
            return f" ({Path(file).name}, line {frame.f_lineno})"
    return ""
