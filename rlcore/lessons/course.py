"""Reading lessons from their files, and testing their claims on a run."""

import secrets
from collections.abc import Callable, Iterable
from contextlib import closing
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from rlcore.algorithms.pairing import fits
from rlcore.core.model import unknown
from rlcore.envs.builtin.grids import grid_table
from rlcore.envs.catalogue import OWN_MAP
from rlcore.envs.files.reading import read_past
from rlcore.lessons.claims import Verdict, judge
from rlcore.lessons.lesson import Lesson, Part
from rlcore.storage.sharing import parse_toml
from rlcore.training.live_run import LiveRun
from rlcore.training.lockstep import Lockstep

MAX_BYTES, MAX_FILES = 50_000, 200
OPENING_SEED = 1000  # the course was tuned on lower ones

_ROOT = Path(__file__).parents[2]
_INSTALLED = _ROOT / "rlui/assets/lessons"  # where a wheel puts them
COURSE_FOLDER = _INSTALLED if _INSTALLED.is_dir() else _ROOT / "assets/lessons"


class LessonSet(NamedTuple):
    lessons: dict[str, Lesson]  # by name, in the order of their files
    problems: list[str]  # one for each file that could not be read

    def find(self, wanted: str) -> Lesson:
        """By its name, such as 04-cliff, or either half of that."""
        if wanted in self.lessons:
            return self.lessons[wanted]
        for name, lesson in self.lessons.items():
            number, _, words = name.partition("-")
            if wanted in (number, number.lstrip("0"), words):
                return lesson
        raise unknown("lesson", wanted, self.lessons)


def read_folder(folder: Path) -> LessonSet:
    if not folder.is_dir():
        raise ValueError(f"{folder} is not a folder: name the one that holds the lessons' .toml files.")
    paths = sorted(path for path in folder.glob("[!.]*") if path.suffix.lower() == ".toml" and path.is_file())
    if not 1 <= len(paths) <= MAX_FILES:
        raise ValueError(f"{folder} holds {len(paths):,} .toml files; a folder of lessons has 1 to {MAX_FILES}.")
    lesson_set = LessonSet({}, [])
    for path in paths:
        try:
            lesson_set.lessons[path.stem] = parse_lesson(path.stem, read_past(path, MAX_BYTES))
        except ValueError as error:
            lesson_set.problems.append(f"{path.name}: {error}")
    return lesson_set


@lru_cache(maxsize=2 * MAX_FILES)  # a page reads its folders on every visit, so that edits show at once
def parse_lesson(name: str, data: bytes) -> Lesson:
    if len(data) > MAX_BYTES:
        raise ValueError(f"The file is over the limit of {MAX_BYTES // 1000} kB. Split it into several lessons.")
    lesson = Lesson.checked(**parse_toml(data) | {"name": name})
    for part in lesson.parts:
        if part.map:
            grid_table(part.map)  # refuses a goal that cannot be reached
        for arm in part.arms:
            if not fits(arm.algorithm, part.world or OWN_MAP):
                raise ValueError(f"{arm.algorithm} cannot learn in the environment of {part.title!r}: change either.")
    return lesson


def fresh_seed() -> int:
    """The first of a random range of seeds."""
    return 10 * OPENING_SEED + secrets.randbelow(10**6)


def verdicts(part: Part, run: Lockstep) -> list[Verdict]:
    """What a finished run of this part says about each of its claims."""
    learners = dict(zip(part.arm_names, run.learners, strict=True))
    return [judge(claim, learners, run.environment, len(run.current.seeds)) for claim in part.claims]


def run_part(part: Part, seeds: Iterable[int], progress: Callable[[float], object] | None = None) -> list[Verdict]:
    """Run it as the Lessons page does, with nobody watching."""
    with closing(LiveRun(part.experiment(seeds))) as run:
        while not run.finished:
            run.advance_for(0.1)
            if progress:
                progress(run.progress)
        return verdicts(part, run)
