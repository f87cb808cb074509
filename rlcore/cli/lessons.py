"""`rlcore lessons`."""

import argparse
import sys
from collections.abc import Iterator
from pathlib import Path
from time import perf_counter

from rlcore.cli.options import progress_bar
from rlcore.core.experiment import MAX_SEED
from rlcore.lessons.claims import Verdict
from rlcore.lessons.course import COURSE_FOLDER, fresh_seed, read_folder, run_part
from rlcore.lessons.lesson import MAX_LESSON_SEEDS, Lesson


def add_lessons(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("names", nargs="*", metavar="LESSON", help="such as 4, cliff or 04-cliff (default: all)")
    parser.add_argument("--folder", type=Path, default=COURSE_FOLDER, help="your own lessons, in place of the course")
    parser.add_argument("--first-seed", type=int, metavar="N", help="the first of the seeds (default: random)")
    parser.add_argument("--seeds", type=int, metavar="N", help="the number of seeds (default: each experiment's own)")
    parser.add_argument("--quiet", action="store_true", help="no progress bar")
    parser.set_defaults(command=_check_lessons)


def _check_lessons(options: argparse.Namespace) -> int:
    """The exit status is 2 if a file is broken, else 1 if a claim did not hold."""
    if options.seeds is not None and not 2 <= options.seeds <= MAX_LESSON_SEEDS:
        raise ValueError(f"--seeds {options.seeds} is not allowed: an interval needs 2 to {MAX_LESSON_SEEDS:,} seeds.")
    if not 0 <= (options.first_seed or 0) <= MAX_SEED - MAX_LESSON_SEEDS:
        raise ValueError(
            f"--first-seed {options.first_seed} is not allowed: give 0 to {MAX_SEED - MAX_LESSON_SEEDS:,}."
        )
    course = read_folder(options.folder)
    for problem in course.problems:
        print(f"rlcore: {problem}", file=sys.stderr)
    lessons = [course.find(name) for name in options.names or course.lessons]
    first = fresh_seed() if options.first_seed is None else options.first_seed
    held = [holds for lesson in lessons for holds in _check_lesson(lesson, first, options)]
    print(f"{sum(held)} of {len(held)} claims hold at 95 % confidence. To repeat this run: --first-seed {first}")
    return 2 if course.problems else int(not all(held))


def _check_lesson(lesson: Lesson, first: int, options: argparse.Namespace) -> Iterator[bool]:
    print(f"{lesson.name}: {lesson.title}")
    for part in lesson.parts:
        began, n_seeds = perf_counter(), options.seeds or part.seeds
        try:
            with progress_bar(part.title, options.quiet) as progress:
                verdicts = run_part(part, range(first, first + n_seeds), progress)
        except ValueError as error:  # the other experiments can still be run
            verdicts = [Verdict(claim, "not measured", obstacle=str(error)) for claim in part.claims]
        print(f"  {part.title} ({n_seeds} seeds, {perf_counter() - began:.1f} s)")
        for verdict in verdicts:
            evidence = verdict.obstacle or f"{verdict.measured}: {verdict.figures}; {verdict.interval}"
            print(f"    {verdict.outcome:13} {verdict.claim.says}\n    {'':13} {evidence}", flush=True)
            yield verdict.outcome == "holds"
