"""Whether anything grows: over a long run at full speed, and over many starts and resets, with Chromium watching."""

import argparse
import tempfile
from time import monotonic

import psutil
from playwright.sync_api import Browser, expect, sync_playwright

from tests.browser.driving import LAUNCHER, Server, Tab, launch, serve, wait_until

PAGES = {"/compare": ("Seeds and budget", "Episodes", 10**7), "/dqn": ("More settings", "Steps", 10**9)}
SAMPLES = 10
COUNT_MESSAGES = """
window.sizes = { count: 0, bytes: 0 };
window.WebSocket = class extends WebSocket {
  constructor(address, ...more) {
    super(address, ...more);
    const count = ({ data }) => (sizes.count++, (sizes.bytes += data.byteLength));
    if (String(address).includes("/rl/live/")) this.addEventListener("message", count);
  }
};"""
MEAN_MESSAGE = "() => { const mean = sizes.bytes / sizes.count; sizes.bytes = sizes.count = 0; return mean }"
COLUMNS = ["Server, MB", "Threads", "Browser, MB", "Its scripts, MB", "Its nodes", "Mean message, kB"]


def open_tabs(browser: Browser, server: Server) -> list[Tab]:
    profile = browser.new_context()
    profile.add_init_script(COUNT_MESSAGES)
    tabs = [Tab(profile, server.url + path).until("paused") for path in PAGES]
    for tab in tabs:
        tab.full_speed()
    return tabs


def sample(label: str, browser: Browser, server: Server, tabs: list[Tab]) -> None:
    heap = nodes = 0
    for tab in tabs:
        tools = tab.page.context.new_cdp_session(tab.page)
        tools.send("HeapProfiler.collectGarbage")
        usage = tools.send("Runtime.getHeapUsage")
        heap += usage["usedSize"] + usage["backingStorageSize"]
        nodes += tools.send("Memory.getDOMCounters")["nodes"]
        tools.detach()
    tools = browser.new_browser_cdp_session()
    processes = [psutil.Process(each["id"]) for each in tools.send("SystemInfo.getProcessInfo")["processInfo"]]
    tools.detach()
    serving, browsing = psutil.Process(server.pid), sum(each.memory_full_info().uss for each in processes)
    messages = " and ".join(f"{tab.page.evaluate(MEAN_MESSAGE) / 1e3:.0f}" for tab in tabs)
    memory = f"{serving.memory_info().rss / 1e6:,.0f} | {serving.num_threads()} | {browsing / 1e6:,.0f}"
    print(f"| {label} | {memory} | {heap / 1e6:.1f} | {nodes:,} | {messages} |", flush=True)


def full_speed(browser: Browser, server: Server, tabs: list[Tab], minutes: int) -> None:
    for tab, (section, unit, budget) in zip(tabs, PAGES.values(), strict=True):
        tab.unfold(section)
        tab.type(unit, budget)
    for tab in tabs:
        tab.press("Play")
    began = monotonic()
    for number in range(1, SAMPLES + 1):
        minute = minutes * number / SAMPLES
        tabs[0].page.wait_for_timeout(1000 * (began + 60 * minute - monotonic()))
        sample(f"{minute:g}", browser, server, [tab.until("playing") for tab in tabs])


def cycles(browser: Browser, server: Server, tabs: list[Tab], count: int) -> None:
    for number in range(1, count + 1):
        for tab in tabs:
            tab.press("Play")
        for tab in tabs:
            wait_until(lambda tab=tab: tab.clock > 1000)
            tab.press("Reset")
            expect(tab.view).to_have_attribute("data-clock", "0")
        if number % max(count // SAMPLES, 1) == 0:
            sample(str(number), browser, server, tabs)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=20, help="full speed")
    parser.add_argument("--cycles", type=int, default=200, help="of start and reset")
    options = parser.parse_args()
    for heading, measure, length in (("Minute", full_speed, options.minutes), ("Cycle", cycles, options.cycles)):
        if not length:
            continue
        with (
            tempfile.TemporaryDirectory() as runs,
            serve([*LAUNCHER, "--classroom"], RLCORE_RUNS=runs) as server,
            sync_playwright() as playwright,
        ):
            wait_until(lambda: "Ready for the class" in server.log.read_text())
            browser = launch(playwright)
            tabs = open_tabs(browser, server)
            print(f"\n| {heading} | {' | '.join(COLUMNS)} |\n{'| --- ' * (len(COLUMNS) + 1)}|")
            measure(browser, server, tabs, length)
            errors = [error for tab in tabs for error in tab.errors] + server.log.read_text().split("Traceback")[1:]
            print(f"\nErrors: {len(errors)}.", *errors[:3], sep="\n")


if __name__ == "__main__":
    main()
