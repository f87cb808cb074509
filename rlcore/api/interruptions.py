"""Saving a run when Ctrl-C or an error ends its training.

A run's state is consistent only between steps, so it is saved only there. Ctrl-C waits for the current step to end,
unless the step is long and a snapshot was taken before it. An error can strike in the middle of a step, so snapshots
are also taken in memory at intervals, and the latest one is saved.
"""

import logging
import os
import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from math import inf
from pathlib import Path
from typing import NamedTuple

from rlcore.core.algorithm import ALGORITHMS
from rlcore.core.model import explain
from rlcore.core.pausing import at_pause_points
from rlcore.deep.distributed.spec import torchrun_ranks
from rlcore.storage import checkpoints, saved_run, store
from rlcore.storage.about import About, Label
from rlcore.storage.run_state import State, capture, copy_of
from rlcore.training.lockstep import Lockstep

_TIME_SHARE = 0.02  # the fraction of the time that snapshots may take
_FIRST_COPY_SECONDS = 1.0
_MAX_BYTES_COPIED = 100_000_000  # a larger run has only its checkpoint on the disk
# A user's code tends to fail early, so its first steps get frequent snapshots, up to a total time.
_EARLY_INTERVAL, _EARLY_STEPS, _EARLY_SECONDS = 100, 5000, 0.25
_SILENT_SECONDS = 1.0  # after Ctrl-C, before a message explains the wait

_log = logging.getLogger(__name__)


class Kept(NamedTuple):
    path: Path
    about: About


@contextmanager
def deferring_interrupts() -> Iterator[Callable[[], None]]:
    """The first Ctrl-C raises only when the yielded function is called, or on exit. A second one raises at once."""
    pressed = threading.Event()
    hint = threading.Timer(_SILENT_SECONDS, _log.warning, ["Stopping as soon as it is safe. Ctrl-C again stops now."])

    def note(*_: object) -> None:
        signal.signal(signal.SIGINT, signal.default_int_handler)
        pressed.set()
        hint.start()

    def raise_if_pressed() -> None:
        if pressed.is_set():
            raise KeyboardInterrupt

    is_main = threading.current_thread() is threading.main_thread()
    if can_defer := is_main and signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, note)
    try:
        yield raise_if_pressed
    finally:
        if can_defer:
            signal.signal(signal.SIGINT, signal.default_int_handler)
        hint.cancel()
    raise_if_pressed()


class Safeguard:
    """Trains one run. If it ends early, it is saved to `path` (unless that file exists) or else as a checkpoint."""

    def __init__(self, path: Path | None = None, label: Label | None = None) -> None:
        self._path, self._label = path, label or Label()
        self._saver = checkpoints.Autosaver()
        self._copy: tuple[About, State] | None = None
        self._began = time.monotonic()
        self._copy_due, self._copying_seconds = self._began + _FIRST_COPY_SECONDS, 0.0
        self._problem = ""
        self.kept: Kept | None = None

    def train(
        self, run: Lockstep, chunk_seconds: float, progress: Callable[[float], object] | None, stop_at: float = inf
    ) -> None:
        """Train to the end of the budget, or to the step `stop_at`."""
        first_step, between_steps = run.clock, True
        early_until = first_step + _EARLY_STEPS * _has_users_code(run)
        try:
            with deferring_interrupts() as raise_if_interrupted, self._copying(run, raise_if_interrupted):
                while not run.finished and run.clock < stop_at:
                    is_early = run.clock < early_until and self._copying_seconds < _EARLY_SECONDS
                    next_copy = run.clock + _EARLY_INTERVAL - run.clock % _EARLY_INTERVAL if is_early else inf
                    between_steps = False
                    run.advance_for(chunk_seconds, at_most=min(next_copy, stop_at) - run.clock)
                    between_steps = True
                    raise_if_interrupted()
                    self._saver(run)
                    if not run.finished and (run.clock == next_copy or time.monotonic() >= self._copy_due):
                        self._take_copy(run)
                    if progress:
                        progress(run.progress)
        except BaseException:
            self.keep(run if between_steps and run.clock > first_step else None)
            raise
        finally:
            self._copy = None
            self._saver.close()

    def keep(self, run: Lockstep | None) -> None:
        """Save a run that is between steps, or else the latest snapshot. It does not raise if that fails."""
        self._saver.close()
        with suppress(ValueError):
            if self._saver.path:
                with saved_run.opened(self._saver.path) as checkpoint:
                    self.kept = Kept(self._saver.path, checkpoint.about)
        try:
            latest = (self._about(run), capture(run)) if run and not torchrun_ranks() else self._copy
            if latest and not (self.kept and self.kept.about.steps > latest[0].steps):
                self._write(*latest)
        except Exception as error:
            self._problem = f"The run could not be saved. {explain(error)}"

    @property
    def report(self) -> str:
        """Where the run was saved, and any error in saving it. Empty if there was nothing to save."""
        if not self.kept:
            return self._problem
        path, about = self.kept
        where = f"The run is saved as it was at step {about.steps:,} ({int(100 * about.progress)} %), in {path}"
        return f"{self._problem}\n{where}".strip()

    @contextmanager
    def _copying(self, run: Lockstep, raise_if_interrupted: Callable[[], None]) -> Iterator[None]:
        """Take a snapshot before each long step, so that Ctrl-C need not wait for that step."""

        def at_pause_point(_: object) -> None:
            if run.copy_before_step:
                raise_if_interrupted()

        run.copier = self._take_copy
        try:
            with at_pause_points(at_pause_point):
                yield
        finally:
            run.copier = None

    def _about(self, run: Lockstep) -> About:
        return About.of(run, seconds=time.monotonic() - self._began, **dict(self._label))

    def _take_copy(self, run: Lockstep) -> State | None:
        began, state = time.monotonic(), None
        if not torchrun_ranks():  # under torchrun, no rank has the whole state
            with suppress(Exception):  # the autosaver already warns if the run cannot be saved
                if state := copy_of(run, _MAX_BYTES_COPIED):
                    self._copy = self._about(run), state
        spent = time.monotonic() - began
        self._copy_due, self._copying_seconds = began + spent / _TIME_SHARE, self._copying_seconds + spent
        return state

    def _write(self, about: About, state: State) -> None:
        if self._path and not os.path.lexists(self._path):
            with suppress(ValueError):  # a checkpoint may still be possible
                saved_run.write_state(self._path, about, state)
                self.kept = Kept(self._path, about)
                return
        if self._path or checkpoints.period() < inf:
            path = self._saver.path or store.new_path(automatic=True)
            saved_run.write_state(path, about, state)
            self.kept = Kept(path, about)
            checkpoints.prune(path, "")


def _has_users_code(run: Lockstep) -> bool:
    return run.environment.is_users or any(ALGORITHMS[arm.algorithm].plugin for arm in run.current.arms)
