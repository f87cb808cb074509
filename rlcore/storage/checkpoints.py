"""Periodic checkpoints of long runs. A checkpoint that fails never stops training."""

import logging
import os
import shutil
import time
from pathlib import Path
from threading import Thread

from rlcore.deep.distributed.spec import torchrun_ranks
from rlcore.storage import store
from rlcore.storage.about import About
from rlcore.storage.archive import PARTIAL
from rlcore.storage.run_state import State, capture
from rlcore.storage.saved_run import write_state
from rlcore.training.lockstep import Lockstep

PERIOD_SECONDS = 60.0
MAX_CHECKPOINTS, MAX_BYTES, SPARE_BYTES = 20, 2_000_000_000, 1_000_000_000
_TIME_SHARE = 0.02
_LONGEST_CHUNK_SECONDS = 10.0  # a longer gap between calls was a pause
_MAX_BYTES_COPIED = 250_000_000  # a larger state is written in place, while training waits

_log = logging.getLogger(__name__)


class Autosaver:
    """Call it between the chunks of one run. A run that lasts long enough gets one file, which is kept up to date."""

    def __init__(self, visitor: str = "") -> None:
        self._visitor = visitor
        self.path: Path | None = None
        self.problem: str | None = None  # why the latest checkpoint failed
        self._period = period()
        self._writer: Thread | None = None
        self._saved = (0, 0)
        self._trained = self._saved_after = self._cost = 0.0  # seconds
        self._called_at: float | None = None

    def __call__(self, run: Lockstep, resting: bool = False) -> None:
        """An existing checkpoint is updated at once when the run is paused (`resting`) or finished."""
        now = time.monotonic()
        self._trained += min(now - (self._called_at or now), _LONGEST_CHUNK_SECONDS)
        self._called_at = now
        if (run.clock, run.applied) == self._saved:
            return
        writing = self._writer and self._writer.is_alive()
        due = not writing and self._trained - self._saved_after >= max(self._period, self._cost / _TIME_SHARE)
        if due or (self.path and (resting or run.finished)):
            self.close()
            self._save(run)
            self._called_at = time.monotonic()

    def close(self) -> None:
        """Wait for a checkpoint that is being written."""
        if self._writer:
            self._writer.join()

    def _save(self, run: Lockstep) -> None:
        began, self._saved, self._saved_after = time.monotonic(), (run.clock, run.applied), self._trained
        try:
            self.path = self.path or store.new_path(automatic=True, visitor=self._visitor)
            about, state = About.of(run, seconds=self._trained), capture(run)
            if (size := sum(array.nbytes for array in state.arrays.values())) > _MAX_BYTES_COPIED:
                self._write(self.path, about, state, size, began)
                return
            state = state._replace(arrays={name: array.copy() for name, array in state.arrays.items()})
            writer = Thread(target=self._write, args=(self.path, about, state, size, began), name="rlcore-saver")
            writer.start()
            self._writer = writer  # only once it can be joined, which another thread may do
        except Exception as error:
            self._fail(error)

    def _write(self, path: Path, about: About, state: State, size: int, began: float) -> None:
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            if not has_spare_disk(path, size):
                raise ValueError(f"The disk of {path.parent} is nearly full.")
            (_write_for_visitor if self._visitor else write_state)(path, about, state)
            prune(path, self._visitor)
            self.problem = None
        except Exception as error:
            self._fail(error)
        self._cost = time.monotonic() - began

    def _fail(self, error: Exception) -> None:
        first, self.problem = self.problem is None, f"Training goes on, but its latest checkpoint failed. {error}"
        if first:
            _log.warning(self.problem)


def has_spare_disk(path: Path, size: int) -> bool:
    return shutil.disk_usage(path.parent).free >= size + SPARE_BYTES


def _write_for_visitor(path: Path, about: About, state: State) -> None:
    """If the new checkpoint is too large, the previous one is kept."""
    store.require_space_for_visitors()
    write_state(trial := path.with_name(f".{path.stem}{PARTIAL}"), about, state)
    if trial.stat().st_size > store.VISITOR_BYTES:
        trial.unlink()
        raise ValueError(f"A visitor's checkpoint may take {store.VISITOR_BYTES / 1e6:g} MB.")
    trial.replace(path)


def period() -> float:
    if torchrun_ranks():  # no rank has the whole state
        return float("inf")
    given = os.environ.get("RLCORE_CHECKPOINT_SECONDS") or PERIOD_SECONDS
    try:
        return float(given)
    except ValueError:
        raise ValueError(f"RLCORE_CHECKPOINT_SECONDS = {given!r} is not allowed: give seconds, or inf.") from None


def prune(newest: Path, visitor: str) -> None:
    """Delete checkpoints beyond the limits, starting with the least training time for their age."""
    now = time.time()
    others = [entry for entry in store.entries((True,), visitor) if entry.path != newest]
    others.sort(key=lambda entry: (entry.about.seconds if entry.about else 0) / max(now - entry.modified, 1))
    bytes_left = (store.VISITOR_BYTES if visitor else MAX_BYTES) - newest.stat().st_size
    while others and (len(others) >= MAX_CHECKPOINTS or sum(entry.size for entry in others) > bytes_left):
        store.delete(others.pop(0))
