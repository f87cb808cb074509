"""Timing a job at two sizes, and writing the times as a table."""

import gc
from collections.abc import Callable, Iterable, Iterator, Sequence
from time import perf_counter
from typing import Any

Job = Callable[[], object]
Row = tuple[str, ...]

_MOST_REPEATS, _ENOUGH_SECONDS = 5, 0.25
_GROWTH, _MOST_RETRIALS = 10, 2


def once(job: Job) -> float:
    began = perf_counter()
    job()
    return perf_counter() - began


def _seconds(job: Job) -> float:
    """The best of a few runs, or the only one of a slow job."""
    gc.freeze()  # or a job would pay for a search through all that earlier ones left
    times = [once(job)]
    while len(times) < _MOST_REPEATS and sum(times) < _ENOUGH_SECONDS:
        times.append(once(job))
    return min(times)


def timed(usual: Job, *larger: Job | None) -> list[Any]:
    """The seconds of each. One run can be unlucky, so a job that seems to outgrow its size has both timed again."""
    times: list[Any] = [job and _seconds(job) for job in (usual, *larger)]
    for _ in range(_MOST_RETRIALS):
        if suspects := {at: job for at, job in enumerate(larger, 1) if job and times[at] > _GROWTH * times[0]}:
            for at, job in ({0: usual} | suspects).items():
                times[at] = min(times[at], _seconds(job))
    return times


def ms(taken: float) -> str:
    return f"{1000 * taken:,.{int(taken < 0.01)}f}"


def grown(usual: float, large: float) -> str:
    return f"{ms(large)} ({large / usual:.1f}×)"


def row(name: str, usual: float, *larger: float | None) -> Row:
    return name, ms(usual), *("" if each is None else grown(usual, each) for each in larger)


def table(headings: Sequence[str], rows: Iterable[Row]) -> Iterator[str]:
    yield ""
    yield f"| {' | '.join(headings)} |"
    yield "| --- " + "| ---: " * (len(headings) - 1) + "|"
    for cells in rows:
        yield f"| {' | '.join(cells)} |"
