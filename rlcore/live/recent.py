"""The Recent list: each run that a page replaces, drops or leaves is written there, so that no work is lost.

A file holds the run's whole state where that is small enough. Otherwise it holds only the experiment and the step,
which determine the run, and opening it trains it again.
"""

import logging
from collections import Counter
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path
from threading import Lock

from rlcore.core.model import explain
from rlcore.core.state_io import Arrays
from rlcore.storage import archive, store
from rlcore.storage.about import About
from rlcore.storage.checkpoints import Autosaver, has_spare_disk
from rlcore.storage.documents import Document, to_document
from rlcore.storage.run_state import capture
from rlcore.storage.stored_mdps import mdp_arrays
from rlcore.training.lockstep import Lockstep

MAX_RUNS = 20  # each of painted, otherwise edited and plain runs, so that only a painted map pushes out another
PAINTED_NOTE = "Painted map"
MAX_STATE_BYTES, MAX_BYTES = 200_000_000, 500_000_000  # of one run in memory, and of all the files
VISITOR_SHARE = 0.1  # of both, in a classroom
_MOST_BYTES_QUEUED = 250_000_000

_log = logging.getLogger(__name__)


class _Writer:
    """One thread writes for all pages, so that the next run starts at once."""

    def __init__(self) -> None:
        self.thread = ThreadPoolExecutor(1, "rlcore-recent")
        self._lock, self._queued_bytes = Lock(), 0

    def reserve(self, size: int) -> bool:
        """Whether a state of this size may wait in memory for its turn."""
        with self._lock:
            fits = self._queued_bytes + size <= _MOST_BYTES_QUEUED
            self._queued_bytes += size * fits
            return fits

    def free(self, size: int) -> None:
        with self._lock:
            self._queued_bytes -= size


_WRITER = _Writer()


def finish_writing(timeout: float | None = None) -> None:
    """Wait until every run that has been kept so far is on the disk."""
    wait([_WRITER.thread.submit(bool)], timeout)


class RecentWriter:
    """Keeps one page's runs: in a checkpoint while they train, and under Recent when they go."""

    _kept: tuple[int, int, str] | None  # the step, the changes made and the note, as last written

    def __init__(self, visitor: str = "", lists: bool = True) -> None:
        """Without `lists`, as for a demonstration, nothing goes to Recent."""
        self._visitor, self._lists = visitor, lists
        self.count = 0  # of the runs that it has kept for the last time
        self._problem: str | None = None
        self.begin_run()

    def begin_run(self) -> None:
        self.checkpoint = Autosaver(self._visitor)
        self._begin_entry()

    @property
    def problems(self) -> list[str]:
        return [*filter(None, (self.checkpoint.problem, self._problem))]

    def keep(self, run: Lockstep, note: str, final: bool) -> None:
        """`note` says what was done to it by hand. Unless it is `final`, the same run's next file replaces this one."""
        if not self._lists or (not final and (run.clock, run.applied, note) == self._kept):
            return
        try:
            about, document = About.of(run, note=note), to_document(run.experiment)
            state, mdp = self._copy_state(run), mdp_arrays(run.experiment.env)
            _WRITER.thread.submit(self._write, self._path, about, document, state, mdp, self.checkpoint)
        except Exception as error:
            self._fail(error)
        self._kept = run.clock, run.applied, note
        if final:
            self.count += 1
            self._begin_entry()

    def _begin_entry(self) -> None:
        self._path = store.recent_folder(self._visitor) / store.new_name()
        self._kept = None

    def _copy_state(self, run: Lockstep) -> Arrays:
        """Empty if only the experiment and the step can be saved."""
        try:
            arrays = capture(run).arrays
        except Exception as error:
            _log.info("Only the experiment of a run is kept. %s", explain(error))
            return {}
        size = _size(arrays)
        fits = size <= MAX_STATE_BYTES * _share(self._visitor) and _WRITER.reserve(size)
        return {name: array.copy() for name, array in arrays.items()} if fits else {}

    def _write(
        self, path: Path, about: About, document: Document, arrays: Arrays, mdp: Arrays, checkpoint: Autosaver
    ) -> None:
        try:
            checkpoint.close()  # it may be writing this very step
            if any(each.is_same_run(about, document) for each in store.entries(visitor=self._visitor)):
                path.unlink(missing_ok=True)
                return
            path.parent.mkdir(parents=True, exist_ok=True)
            if self._visitor:
                store.require_space_for_visitors()
            _write_file(path, about, document, {**arrays, **mdp} if has_spare_disk(path, _size(arrays)) else mdp)
            _drop_duplicates(path, about, document, self._visitor)
            _prune(self._visitor)
            self._problem = None
        except Exception as error:
            self._fail(error)
        finally:
            _WRITER.free(_size(arrays))

    def _fail(self, error: Exception) -> None:
        self._problem = f"An earlier run could not be kept under Recent. {explain(error)}"
        _log.warning(self._problem)


def _size(arrays: Arrays) -> int:
    return sum(array.nbytes for array in arrays.values())


def _share(visitor: str) -> float:
    return VISITOR_SHARE if visitor else 1


def _write_file(path: Path, about: About, document: Document, arrays: Arrays) -> None:
    archive.write(path, {"run": about.model_dump(mode="json"), "experiment": document}, arrays)


def _drop_duplicates(path: Path, about: About, document: Document, visitor: str) -> None:
    """The newest copy stays, unless only an older one has the whole state."""
    copies = [each for each in store.recent_entries(visitor) if each.is_same_run(about, document)]
    for entry in sorted(copies, key=lambda each: (each.has_state, each.path == path))[:-1]:
        store.delete(entry)


def _prune(visitor: str) -> None:
    """Delete the oldest past the limit on their number. Past the limit on size, keep only their experiment and step."""
    counts, room = Counter[tuple[bool, bool]](), MAX_BYTES * _share(visitor)
    for entry in store.recent_entries(visitor):
        note = entry.about.note if entry.about else ""
        counts[kind := (bool(note), note.startswith(PAINTED_NOTE))] += 1
        if counts[kind] > MAX_RUNS:
            store.delete(entry)
        elif entry.size <= room:
            room -= entry.size
        elif entry.about and "mdp_digest" in entry.document():  # a large MDP takes most of the file
            store.delete(entry)
        elif entry.about and entry.has_state:
            _write_file(entry.path, entry.about, entry.document(), {})
