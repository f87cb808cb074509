"""A class goes through lessons on one classroom server, over its real sockets on loopback, each part to its verdict.

`python -m benchmarks.course 8` has 30 visitors start lesson 8 at once.
"""

import argparse
import asyncio
import re
import sys
import tempfile
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field
from time import perf_counter

import psutil

from rlcore.lessons.course import COURSE_FOLDER, read_folder
from rlcore.lessons.lesson import Lesson
from rlui.text import plain
from tests.browser.driving import Server, classroom_command, cpu_seconds, serve, wait_until
from tests.browser.visiting import arriving

_LONGEST_SECONDS = 7200  # that a visitor waits for a verdict


@dataclass
class Tally:
    outcomes: dict[str, Counter[str]] = field(default_factory=dict)  # by part
    last_verdict: dict[str, float] = field(default_factory=dict)
    errors: list[str] = field(default_factory=list)
    server_bytes: int = 0
    all_bytes: int = 0  # with its workers
    workers: int = 0


async def study(server: Server, lessons: list[Lesson], tally: Tally) -> None:
    """Each at their own pace: predict, skip to the verdict, and go on to the next part."""
    async with arriving(server.port, "lessons", f"lesson={lessons[0].name}") as visitor:
        for lesson in lessons:
            visitor.query = f"lesson={lesson.name}"
            await visitor.rerun()
            for part in lesson.parts:
                if len(lesson.parts) > 1:
                    await visitor.slide("Experiment", plain(part.title))
                async with visitor.viewing():
                    await visitor.click(plain(part.prediction.answer))
                    await visitor.click("Skip to the verdict")
                    await visitor.seeing(lambda: visitor.status["state"] in ("finished", "error"), _LONGEST_SECONDS)
                    await visitor.rerun()
                outcomes = re.findall(r"class='lesson-claim' data-outcome='([^']+)'", visitor.html)
                name = f"{lesson.name[:2]}. {part.title}"
                tally.outcomes.setdefault(name, Counter()).update(outcomes + ["verdicts"] * bool(outcomes))
                tally.last_verdict[name] = perf_counter()
        tally.errors += visitor.errors


async def monitor(server: Server, tally: Tally) -> None:
    """Record the server's peak memory. Raises as soon as the server has died."""
    process = psutil.Process(server.pid)
    while server.process.poll() is None:
        with suppress(psutil.NoSuchProcess):
            own, children = process.memory_info().rss, process.children()
            tally.server_bytes, tally.workers = max(tally.server_bytes, own), max(tally.workers, len(children))
            tally.all_bytes = max(tally.all_bytes, own + sum(child.memory_info().rss for child in children))
        await asyncio.sleep(0.25)
    raise ChildProcessError("The server died.")


async def teach(server: Server, lessons: list[Lesson], visitors: int) -> None:
    tally, began, used = Tally(), perf_counter(), cpu_seconds(server)
    async with asyncio.TaskGroup() as tasks:
        monitoring = tasks.create_task(monitor(server, tally))
        await asyncio.gather(*(study(server, lessons, tally) for _ in range(visitors)))
        monitoring.cancel()
    print("| Part | Verdicts | Claims | The last verdict, s |\n| --- | ---: | --- | ---: |")
    for name, outcomes in tally.outcomes.items():
        verdicts, claims = outcomes.pop("verdicts", 0), ", ".join(f"{n} {outcome}" for outcome, n in outcomes.items())
        print(f"| {name} | {verdicts} | {claims} | {tally.last_verdict[name] - began:,.0f} |")
    errors = tally.errors + server.log.read_text().split("Traceback")[1:]
    print(
        f"\nErrors: {len(errors)}. The server used {cpu_seconds(server) - used:,.1f} s of processor time. "
        f"At its peak it held {tally.server_bytes / 1e6:,.0f} MB, and "
        f"{tally.all_bytes / 1e6:,.0f} MB with its workers, of which there were at most {tally.workers}.",
        *errors[:3],
        sep="\n",
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("lessons", nargs="*", default=["11", "15", "17"], metavar="LESSON", help="default: 11 15 17")
    parser.add_argument("--visitors", type=int, default=30)
    parser.add_argument("--gigabytes", type=float, default=16, help="of the machine whose limits the server takes")
    options = parser.parse_args()
    lessons = list(map(read_folder(COURSE_FOLDER).find, options.lessons))
    command = classroom_command(memory=options.gigabytes * 1e9 / 2)
    with (
        tempfile.TemporaryDirectory() as runs,
        serve(command, RLCORE_RUNS=runs, RLCORE_CHECKPOINT_SECONDS="60") as server,
    ):
        try:
            wait_until(lambda: server.process.poll() is not None or "Ready for the class" in server.log.read_text())
            asyncio.run(teach(server, lessons, options.visitors))
        finally:
            if (status := server.process.poll()) is not None:
                sys.exit(f"The server died with exit status {status}. Its log:\n{server.log.read_text()}")


if __name__ == "__main__":
    main()
