"""The user's saved runs: a folder of files that the app, the command line and Python share.

In a classroom each visitor has a folder of their own inside it, of limited size. No visitor means the user.
"""

import json
import os
import secrets
import time
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

from platformdirs import user_data_path

from rlcore.core.model import unknown
from rlcore.storage.about import SCORING, About, Label
from rlcore.storage.archive import PARTIAL, SUFFIX, Archive, open_file
from rlcore.storage.saved_results import SavedResults

MAX_UPLOAD_BYTES, MAX_UPLOAD_MEMORY = 200_000_000, 2_000_000_000
VISITOR_BYTES, ALL_VISITORS_BYTES = 100_000_000, 5_000_000_000
_CHECKPOINTS, _RECENT, _VISITORS = "checkpoints", "recent", "visitors"
_ABANDONED_SECONDS = 60  # a writer that is alive touches its file far more often


@dataclass(frozen=True)
class Entry:
    path: Path
    size: int
    modified: float
    automatic: bool  # a checkpoint or a recent run, which newer ones may evict
    visitor: str
    about: About | None
    problem: str  # why it has no `about`
    has_state: bool = False  # without it, a recent run is only its experiment and its step

    @property
    def id(self) -> str:
        return self.path.stem

    @property
    def title(self) -> str:
        return self.about.title if self.about else self.path.name

    @property
    def is_checkpoint(self) -> bool:
        return self.automatic and self.path.parent.name == _CHECKPOINTS

    def document(self) -> dict[str, Any]:
        """Its experiment, as plain data."""
        with open_file(self.path) as file:
            return Archive(file).document("experiment")

    def is_of(self, document: dict[str, Any]) -> bool:
        """Whether it is a run of this experiment. One that cannot be read is not."""
        try:
            return self.document() == json.loads(json.dumps(document))  # as a file holds it, with lists for tuples
        except ValueError:
            return False

    def is_same_run(self, about: About, document: dict[str, Any]) -> bool:
        """The same experiment at the same step. Asynchronous methods vary, so the results must agree too."""
        mine = self.about
        return mine is not None and (mine.steps, mine.arms) == (about.steps, about.arms) and self.is_of(document)


def folder(automatic: bool = False, visitor: str = "") -> Path:
    saved = Path(os.environ.get("RLCORE_RUNS") or user_data_path("rl-playground", appauthor=False) / "runs")
    saved = saved.expanduser() / _VISITORS / visitor if visitor else saved.expanduser()
    return saved / _CHECKPOINTS if automatic else saved


def recent_folder(visitor: str = "") -> Path:
    return folder(visitor=visitor) / _RECENT


def new_name() -> str:
    """A random file name, so that a user's name for a run never affects its path."""
    return secrets.token_hex(5) + SUFFIX


def new_path(automatic: bool = False, visitor: str = "") -> Path:
    parent = folder(automatic, visitor)
    try:
        parent.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise ValueError(f"{parent} cannot be made: {error.strerror}. Set RLCORE_RUNS to another.") from None
    remove_partial_files(parent)
    return parent / new_name()


def remove_partial_files(parent: Path) -> None:
    """Delete the temporary files that killed processes left in this folder or its subfolders."""
    for partial in parent.glob(f"**/.*{PARTIAL}"):
        with suppress(OSError):
            if time.time() - partial.stat().st_mtime > _ABANDONED_SECONDS:
                partial.unlink()


@contextmanager
def adding(visitor: str) -> Iterator[Path]:
    """The path for a new saved run. The file is deleted if it takes a visitor over a quota."""
    yield (path := new_path(visitor=visitor))
    try:
        if visitor:
            _require_space_for(visitor)
    except ValueError:
        path.unlink()
        raise


def _require_space_for(visitor: str) -> None:
    if _bytes_in(folder(visitor=visitor), "*") > VISITOR_BYTES:
        raise ValueError(f"Your saved runs may take {VISITOR_BYTES / 1e6:g} MB in all. Download some, and delete them.")
    require_space_for_visitors()


def require_space_for_visitors() -> None:
    if _bytes_in(folder() / _VISITORS, "**/*") > ALL_VISITORS_BYTES:
        raise ValueError(f"The server's {ALL_VISITORS_BYTES / 1e9:g} GB for saved runs are full. Tell whoever runs it.")


def _bytes_in(parent: Path, pattern: str) -> int:
    total = 0
    for path in parent.glob(pattern + SUFFIX):
        with suppress(FileNotFoundError):
            total += path.stat().st_size
    return total


def entries(kinds: tuple[bool, ...] = (False, True), visitor: str = "") -> list[Entry]:
    """The saved runs and the checkpoints, the newest first."""
    return _listing({folder(kind, visitor): kind for kind in kinds}, visitor)


def recent_entries(visitor: str = "") -> list[Entry]:
    """The runs that the app's pages have replaced or left, the newest first."""
    return _listing({recent_folder(visitor): True}, visitor)


def all_entries(visitor: str = "") -> list[Entry]:
    return _listing({folder(False, visitor): False, folder(True, visitor): True, recent_folder(visitor): True}, visitor)


def _listing(folders: dict[Path, bool], visitor: str) -> list[Entry]:
    """Each folder comes with whether its runs were saved automatically."""
    found = []
    for path, automatic in [(path, kind) for parent, kind in folders.items() for path in parent.glob(f"*{SUFFIX}")]:
        try:
            status = path.stat()
        except OSError:  # another program has just deleted it
            continue
        found.append(_entry(path, status.st_size, status.st_mtime, automatic, visitor))
    return sorted(found, key=lambda each: each.about.saved.timestamp() if each.about else each.modified, reverse=True)


@lru_cache(maxsize=4096)
def _entry(path: Path, size: int, modified: float, automatic: bool, visitor: str) -> Entry:
    try:
        with open_file(path) as file:
            saved = SavedResults(file)
            about = saved.about
            if about.scoring < SCORING:
                with suppress(ValueError):  # opening it says why, such as that it needs the user's code
                    about = saved.rescored()
            return Entry(path, size, modified, automatic, visitor, about, "", has_state="clock" in saved.archive)
    except ValueError as error:
        return Entry(path, size, modified, automatic, visitor, None, str(error))


def find(id: str) -> Entry:
    by_id = {entry.id: entry for entry in all_entries() if entry.has_state or entry.problem}
    if not by_id:
        raise ValueError(f"There is no saved run called {id!r}: {folder()} holds none.")
    if id not in by_id:
        raise unknown("saved run", id, list(by_id)[:20])
    return by_id[id]


def rename(entry: Entry, label: Label) -> Path:
    """A checkpoint or a recent run that is given a name becomes a saved run."""
    target = adding(entry.visitor) if entry.automatic else nullcontext(new_path(visitor=entry.visitor))
    with target as path, open_file(entry.path) as file:
        SavedResults(file).copy_to(path, label)
    if not entry.automatic:
        return path.replace(entry.path)
    delete(entry)
    return path


def delete(entry: Entry) -> None:
    try:
        entry.path.unlink(missing_ok=True)
    except OSError as error:
        raise ValueError(f"{entry.path} cannot be deleted: {error.strerror}.") from None
