"""Every lesson's first experiment, to its verdict."""

from collections.abc import Iterator
from functools import partial

import rlcore
from benchmarks.scale.timing import Row, row, table, timed
from rlcore.core.algorithm import ALGORITHMS
from rlcore.lessons.course import COURSE_FOLDER, OPENING_SEED, read_folder, run_part
from rlcore.lessons.lesson import Lesson


def measure() -> Iterator[str]:
    yield "Each lesson's first experiment, from Python, with its whole budget and its verdict. Tables start from the"
    yield "lesson's own number of seeds, and networks from two."
    rlcore.train("dqn", "CartPole-v1", steps=3000)  # for its imports
    yield from table(["Lesson", "Usual", "Seeds"], map(_row, read_folder(COURSE_FOLDER).lessons.values()))


def _row(lesson: Lesson) -> Row:
    part, count = lesson.parts[0], 2
    if all(ALGORITHMS[arm.algorithm].tabular for arm in part.arms):
        run_part(part, range(2))  # loads its kernels
        count = part.seeds
    jobs = [partial(run_part, part, range(OPENING_SEED, OPENING_SEED + seeds)) for seeds in (count, 10 * count)]
    return row(f"{lesson.name}, {count} seeds", *timed(*jobs))
