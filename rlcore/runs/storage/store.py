"""The user's saved runs: a folder of files that the app, the command line and Python share.

In a classroom each visitor has a folder of their own inside it, of limited size. No visitor means the user.
Listing them loads no learner, which would take a second, so `files.py` is imported where it is used.
"""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import IO

from platformdirs import user_data_path

from rlcore.runs.storage.about import About, Label
from rlcore.runs.storage.archive import SUFFIX, Archive, open_file, replacing
from rlcore.spec.base import unknown

MAX_UPLOAD_BYTES, MAX_UPLOAD_MEMORY = 200_000_000, 2_000_000_000
VISITOR_BYTES, ALL_VISITORS_BYTES = 100_000_000, 5_000_000_000
_CHECKPOINTS, _VISITORS = "checkpoints", "visitors"


@dataclass(frozen=True)
class Entry:
    path: Path
    size: int
    modified: float
    automatic: bool  # a checkpoint, which newer ones may push out
    visitor: str
    about: About | None
    problem: str  # why it has no `about`

    @property
    def id(self) -> str:
        return self.path.stem

    @property
    def title(self) -> str:
        return self.about.title if self.about else self.path.name


def folder(automatic: bool = False, visitor: str = "") -> Path:
    saved = Path(os.environ.get("RLCORE_RUNS") or user_data_path("rl-playground", appauthor=False) / "runs")
    saved = saved.expanduser() / _VISITORS / visitor if visitor else saved.expanduser()
    return saved / _CHECKPOINTS if automatic else saved


def new_path(automatic: bool = False, visitor: str = "") -> Path:
    """Its name is random: what a user calls a run never decides where it goes."""
    parent = folder(automatic, visitor)
    try:
        parent.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise ValueError(f"{parent} cannot be made: {error.strerror}. Set RLCORE_RUNS to another.") from None
    return parent / f"{secrets.token_hex(5)}{SUFFIX}"


@contextmanager
def adding(visitor: str) -> Iterator[Path]:
    """The path for a new saved run. One that takes a visitor past a limit is taken away again."""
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
    found = []
    for path, automatic in [(path, kind) for kind in kinds for path in folder(kind, visitor).glob(f"*{SUFFIX}")]:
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
            return Entry(path, size, modified, automatic, visitor, About.read(Archive(file).document("run")), "")
    except ValueError as error:
        return Entry(path, size, modified, automatic, visitor, None, str(error))


def find(id: str) -> Entry:
    by_id = {entry.id: entry for entry in entries()}
    if not by_id:
        raise ValueError(f"There is no saved run called {id!r}: {folder()} holds none.")
    if id not in by_id:
        raise unknown("saved run", id, list(by_id)[:20])
    return by_id[id]


def add(file: IO[bytes], visitor: str = "") -> Path:
    """Take in an uploaded run, once it has been opened whole."""
    from rlcore.runs.storage.files import SavedRun

    if (size := file.seek(0, os.SEEK_END)) > MAX_UPLOAD_BYTES:
        raise ValueError(
            f"This file has {size / 1e6:,.0f} MB, and the limit is {MAX_UPLOAD_BYTES / 1e6:,.0f}. "
            f"Copy it into {folder()} instead."
        )
    SavedRun(file, MAX_UPLOAD_MEMORY).restore().close()
    file.seek(0)
    with adding(visitor) as path, replacing(path) as copy:
        shutil.copyfileobj(file, copy)
    return path


def rename(entry: Entry, label: Label) -> Path:
    """A checkpoint that is given a name becomes a saved run."""
    from rlcore.runs.storage.files import opened

    target = adding(entry.visitor) if entry.automatic else nullcontext(new_path(visitor=entry.visitor))
    with target as path, opened(entry.path) as saved:
        saved.copy_to(path, label)
    if not entry.automatic:
        return path.replace(entry.path)
    delete(entry)
    return path


def delete(entry: Entry) -> None:
    try:
        entry.path.unlink(missing_ok=True)
    except OSError as error:
        raise ValueError(f"{entry.path} cannot be deleted: {error.strerror}.") from None
