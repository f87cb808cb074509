"""How far a visitor has come in the course. It is a file beside their saved runs, so it survives a restart."""

import json
import logging
from hashlib import sha256
from pathlib import Path
from threading import Lock
from typing import Any

from pydantic import Field, TypeAdapter, ValidationError

from rlcore.core.model import Model
from rlcore.lessons.claims import Verdict
from rlcore.lessons.course import OPENING_SEED
from rlcore.lessons.lesson import Lesson, Part
from rlcore.storage import store
from rlcore.storage.archive import replacing

_VERDICTS = TypeAdapter(list[Verdict])
_LOCK = Lock()
_log = logging.getLogger(__name__)


class PartProgress(Model):
    first_seed: int = OPENING_SEED
    guess: str | None = None
    judged: str = "[]"  # its verdicts, as Python's JSON, which has NaN and infinity

    @property
    def verdicts(self) -> list[Verdict]:
        """Empty if they were stored in another release's format."""
        try:
            return _VERDICTS.validate_python(json.loads(self.judged))
        except ValueError:
            return []

    def with_verdicts(self, verdicts: list[Verdict]) -> "PartProgress":
        return self.but(judged=json.dumps(_VERDICTS.dump_python(verdicts, exclude_defaults=True)))


class Progress(Model):
    lesson: str | None = None  # the one that was open last
    chosen: dict[str, int] = Field(default_factory=dict)  # by lesson, which of its experiments
    parts: dict[str, PartProgress] = Field(default_factory=dict)  # by `part_key`

    def of(self, lesson: Lesson, part: Part) -> PartProgress:
        return self.parts.get(part_key(lesson, part), PartProgress())

    def parts_done(self, lesson: Lesson) -> int:
        return sum(bool(self.of(lesson, part).verdicts) for part in lesson.parts) if self.parts else 0

    def in_words(self, lesson: Lesson) -> str:
        """Empty for a lesson without a verdict."""
        done, total = self.parts_done(lesson), len(lesson.parts)
        return "✓ Done" if done == total else f"{done} of {total} done" if done else ""


_unwritten: dict[Path, Progress] = {}  # progress that could not be written is kept in memory


def part_key(lesson: Lesson, part: Part) -> str:
    """Editing a part changes its key."""
    return sha256(f"{lesson.name} {part.model_dump_json(exclude_defaults=True)}".encode()).hexdigest()[:16]


def read_progress(visitor: str) -> Progress:
    path = _path(visitor)
    try:
        return _unwritten.get(path) or Progress.model_validate_json(path.read_bytes())
    except (OSError, ValidationError):
        return Progress()


def record(visitor: str, lesson: str | None = None, **entries: dict[str, Any]) -> None:
    """Note the open lesson, or add these entries to `chosen` or `parts`. What other tabs have recorded stays."""
    with _LOCK:
        path, before = _path(visitor), read_progress(visitor)
        merged = {name: getattr(before, name) | added for name, added in entries.items()}
        if (progress := before.but(lesson=lesson or before.lesson, **merged)) == before:
            return
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            with replacing(path) as file:
                file.write(progress.model_dump_json().encode())
            _unwritten.pop(path, None)
        except (OSError, ValueError) as error:
            if path not in _unwritten:
                _log.warning("Progress through the course will be lost when this server stops. %s", error)
            _unwritten[path] = progress


def _path(visitor: str) -> Path:
    return store.folder(visitor=visitor) / "course.json"
