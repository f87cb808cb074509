"""The runs of one half, sorted by the method's rules. Whatever is not in the cache is trained."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from benchmarks.diagnosis.method import HALVES, HARMS, LEARNS, Case, plants, presets
from benchmarks.diagnosis.scoring import Scale
from rlcore.core.algorithm import ALGORITHMS
from rlcore.lessons.course import COURSE_FOLDER, read_folder
from rlcore.lessons.lesson import Part


@dataclass(frozen=True)
class Run:
    case: Case
    # A planner or a predictor is "passive": it earns no return by which it could be judged, and counts apart.
    status: Literal["healthy", "fails to learn", "passive", "harmed", "unharmed"]
    scale: Scale
    cause: str = ""


def runs_in(env: str, planted_in: list[str], first_seed: int) -> Iterator[Run]:
    cases = presets(env, planted_in, first_seed)
    scale = Scale.of(cases)
    for case in cases:
        if ALGORITHMS[case.arm.algorithm].family in ("planning", "prediction"):
            yield Run(case, "passive", scale)
        elif (healthy := scale.score(case)) < LEARNS:
            yield Run(case, "fails to learn", scale)
        else:
            yield Run(case, "healthy", scale)
            planted = plants(case, strong=case.seed > first_seed) if case.arm.algorithm in planted_in else {}
            for cause, faulty in planted.items():
                yield Run(faulty, "harmed" if healthy - scale.score(faulty) >= HARMS else "unharmed", scale, cause)


def runs_of(half: str, first_seed: int) -> Iterator[Run]:
    for env, algorithms in HALVES[half].items():
        yield from runs_in(env, algorithms.split(), first_seed)


def lessons_of(half: str) -> list[Part]:
    parts = [part for lesson in read_folder(COURSE_FOLDER).lessons.values() for part in lesson.parts]
    return [part for part in parts if (part.world in HALVES["held-out"]) == (half == "held-out")]
