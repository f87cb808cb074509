"""A class on one server, over its real sockets on loopback: 30 compare table learners while 3 train DQN.

With `--default-pace`, visitors only press Play on the DQN page as it opens, and watch the run to its end.
"""

import argparse
import asyncio
import random
import tempfile
from collections import defaultdict
from contextlib import AsyncExitStack
from dataclasses import dataclass, field
from itertools import cycle
from statistics import median
from time import perf_counter

import numpy as np
import psutil

from tests.browser.driving import LAUNCHER, Server, cpu_seconds, serve, wait_until
from tests.browser.visiting import Visitor, visiting

BUDGET = 100_000_000  # more than anyone gets through
BUTTON_SECONDS, SLIDER_SECONDS = 5.0, 20.0  # between one visitor's pauses, and their changes of a setting, on average
PAGES = {"compare": "Episodes", "dqn": "Steps"}
_LONGEST_SECONDS = 600  # that a visitor waits for a run to end


@dataclass
class Tally:
    answers: defaultdict[str, list[float]] = field(default_factory=lambda: defaultdict(list))
    rates: defaultdict[str, list[float]] = field(default_factory=lambda: defaultdict(list))
    steps: defaultdict[str, list[float]] = field(default_factory=lambda: defaultdict(list))


async def arrive(visits: AsyncExitStack, port: int, page: str) -> Visitor:
    visitor = await visits.enter_async_context(visiting(port, page))
    await visitor.type(PAGES[page], BUDGET)
    await visitor.seeing(lambda: visitor.parts["scene"]["budget"] == BUDGET)
    await visitor.send("speed", speed="max")
    return visitor


async def work(visitor: Visitor, page: str, seconds: float, rng: random.Random, tally: Tally) -> None:
    """Watch the run, and now and then pause it or change its discount."""

    async def press(kind: str, state: str) -> None:
        began = perf_counter()
        await visitor.send(kind)
        await visitor.until(state)
        tally.answers["Play and pause"].append(perf_counter() - began)

    async def slide(stop: str) -> None:
        await visitor.seeing(lambda: visitor.status["clock"])  # before that, a change leaves no mark to wait for
        began, marks = perf_counter(), len(visitor.parts["scene"]["marks"])
        await visitor.slide("Discount γ", stop)
        await visitor.seeing(lambda: len(visitor.parts["scene"]["marks"]) > marks)
        tally.answers["A slider in the sidebar"].append(perf_counter() - began)

    end, stops = perf_counter() + seconds, cycle(["0.98", "0.99"])
    await press("play", "playing")  # all at the same moment, as at a teacher's word
    rate = 1 / BUTTON_SECONDS + 1 / SLIDER_SECONDS
    while (wait := rng.expovariate(rate)) < end - perf_counter():
        await asyncio.sleep(wait)
        if rng.random() < 1 / SLIDER_SECONDS / rate:
            await slide(next(stops))
        else:
            await press("pause", "paused")
            await press("play", "playing")
    await asyncio.sleep(end - perf_counter())
    tally.rates[page].append(visitor.updates / seconds)
    tally.steps[page].append(visitor.status["clock"] / seconds)


async def lesson(server: Server, pages: list[str], seconds: float) -> None:
    tally = Tally()
    async with AsyncExitStack() as visits:
        visitors = [await arrive(visits, server.port, page) for page in pages]
        working = enumerate(zip(visitors, pages, strict=True))
        await asyncio.gather(*(work(each, page, seconds, random.Random(at), tally) for at, (each, page) in working))
        memory = psutil.Process(server.pid).memory_info().rss
    print(
        "| Page | Visitors | Updates/s: least / median | Steps/s for a seed: least / most |\n| --- | --- | --- | --- |"
    )
    for page, rates in tally.rates.items():
        steps = f"{min(tally.steps[page]):,.0f} / {max(tally.steps[page]):,.0f}"
        print(f"| {page} | {len(rates)} | {min(rates):.1f} / {median(rates):.1f} | {steps} |")
    print("\n| Control | Uses | Answer, ms: median / 95th percentile / worst |\n| --- | --- | --- |")
    for control, times in tally.answers.items():
        quantiles = " / ".join(f"{1000 * each:,.0f}" for each in np.quantile(times, [0.5, 0.95, 1]))
        print(f"| {control} | {len(times)} | {quantiles} |")
    report_errors(server, visitors, memory)


async def watch_to_the_end(visitor: Visitor) -> tuple[float, float]:
    """Returns the seconds that the run took, and its updates a second."""
    began = perf_counter()
    await visitor.send("play")
    await visitor.seeing(lambda: visitor.status["state"] in ("finished", "error"), _LONGEST_SECONDS)
    return perf_counter() - began, visitor.updates / (perf_counter() - began)


async def default_pace(server: Server, count: int) -> None:
    async with AsyncExitStack() as visits:
        visitors = [await visits.enter_async_context(visiting(server.port, "dqn")) for _ in range(count)]
        used = cpu_seconds(server)
        seconds, rates = zip(*await asyncio.gather(*map(watch_to_the_end, visitors)), strict=True)
        used, memory = cpu_seconds(server) - used, psutil.Process(server.pid).memory_info().rss
    print("| Visitors | Updates/s: least / median | The run, s: shortest / longest | Processor time, s |")
    print("| --- | --- | --- | --- |")
    lasted = f"{min(seconds):.0f} / {max(seconds):.0f}"
    print(f"| {count} | {min(rates):.1f} / {median(rates):.1f} | {lasted} | {used:.1f} |")
    report_errors(server, visitors, memory)


def report_errors(server: Server, visitors: list[Visitor], memory: int) -> None:
    errors = [error for visitor in visitors for error in visitor.errors] + server.log.read_text().split("Traceback")[1:]
    print(f"\nErrors: {len(errors)}. The server holds {memory / 1e6:,.0f} MB.", *errors[:3], sep="\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tables", type=int, default=30, help="visitors on the Compare page")
    parser.add_argument("--networks", type=int, default=3, help="visitors on the DQN page")
    parser.add_argument("--seconds", type=float, default=60)
    parser.add_argument("--default-pace", type=int, metavar="VISITORS", help="in place of the options above")
    options = parser.parse_args()
    pages = ["compare"] * options.tables + ["dqn"] * options.networks
    with tempfile.TemporaryDirectory() as runs, serve([*LAUNCHER, "--classroom"], RLCORE_RUNS=runs) as server:
        wait_until(lambda: "Ready for the class" in server.log.read_text())
        count = options.default_pace
        asyncio.run(default_pace(server, count) if count else lesson(server, pages, options.seconds))


if __name__ == "__main__":
    main()
