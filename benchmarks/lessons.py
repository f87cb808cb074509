"""Run the whole course from a random seed, and write the table of its claims to results/lessons.md."""

from collections.abc import Iterator
from pathlib import Path

from benchmarks.presets import processor_time
from rlcore.lessons.claims import Verdict
from rlcore.lessons.course import COURSE_FOLDER, fresh_seed, read_folder, run_part
from rlcore.lessons.lesson import Claim

PAGE = Path(__file__).parent / "results/lessons.md"
OPENING = """# What the course measures

`python -m benchmarks.lessons` draws a first seed at random and writes this page; settings were chosen on seeds below
1000. With `rlcore lessons --first-seed {first}`, {held} of {total} claims hold. A3C's figures differ from run to run.
Seconds are processor time on the [benchmark machine](../../docs/benchmarks.md), workers included.

| Lesson, experiment | Seeds | Seconds | Claim | Measure | Means | Difference or ratio (95 % interval) |
| --- | ---: | ---: | --- | --- | --- | --- |
"""


def in_symbols(claim: Claim) -> str:
    rival = claim.rival if isinstance(claim.rival, str) else f"{claim.rival:g}".replace("-", "−")
    if claim.within:
        return f"{claim.arm} ≈ {rival}, within {'× ' * (claim.by == 'ratio')}{claim.within:g}"
    return f"{claim.arm} {'<' if claim.above is None else '>'} {rival}"


def cells(verdict: Verdict) -> list[str]:
    interval = verdict.obstacle or verdict.interval.replace("difference ", "").replace("ratio", "×")
    outcome = "" if verdict.outcome == "holds" else f" **{verdict.outcome}**"
    return [
        in_symbols(verdict.claim),
        verdict.measured,
        " : ".join(value for _, value in verdict.sides),
        interval + outcome,
    ]


def measure(first: int) -> Iterator[tuple[str, Verdict]]:
    for number, lesson in enumerate(read_folder(COURSE_FOLDER).lessons.values(), 1):
        for part in lesson.parts:
            began = processor_time()
            verdicts = run_part(part, range(first, first + part.seeds))
            about = [f"{number}. {part.title}", str(part.seeds), f"{processor_time() - began:.1f}"]
            for at, verdict in enumerate(verdicts):
                print(row := f"| {' | '.join([*([''] * 3 if at else about), *cells(verdict)])} |\n", end="", flush=True)
                yield row, verdict


if __name__ == "__main__":
    rows, verdicts = zip(*measure(first := fresh_seed()), strict=True)
    opening = OPENING.format(first=first, held=sum(each.outcome == "holds" for each in verdicts), total=len(verdicts))
    PAGE.write_text(opening + "".join(rows), encoding="utf-8")
