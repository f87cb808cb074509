"""The live view in headless Chromium: first page, update rate, blank frames, and how soon pause answers."""

from collections.abc import Sequence
from statistics import median
from time import perf_counter

from playwright.sync_api import Browser, sync_playwright

import rlcore
from benchmarks.maps import open_map
from rlcore.api.train import single_arm
from rlcore.envs.files.maps import format_map
from rlcore.storage.sharing import to_link
from tests.browser.driving import Tab, launch, serve

WATCHED = [  # about five seconds each
    ("/dqn", "dqn", "CartPole-v1", 2_000_000),
    ("/policy-gradient", "ppo", "CartPole-v1", 10_000_000),
    ("/continuous", "sac", "Pendulum-v1", 150_000),
]

WATCH = """async (seconds) => {
  const view = document.querySelector(".rl-live"), canvas = view.querySelector(".rl-arm canvas");
  const probe = new OffscreenCanvas(7, 7).getContext("2d", { willReadFrequently: true });
  probe.imageSmoothingQuality = "high";
  const first = +view.dataset.frames, began = performance.now();
  let painted = 0, blank = 0;
  while (performance.now() - began < seconds * 1000) {
    await new Promise(requestAnimationFrame);
    probe.clearRect(0, 0, 7, 7);
    probe.drawImage(canvas, 0, 0, 7, 7);
    painted++;
    blank += !canvas.isConnected || !probe.getImageData(0, 0, 7, 7).data.some(Boolean);
  }
  return { updates: (view.dataset.frames - first) / seconds, painted: painted / seconds, blank };
}"""

TOGGLE = """async (state) => {
  const view = document.querySelector(".rl-live"), began = performance.now();
  view.querySelector(".rl-play").click();
  while (view.dataset.state !== state) {
    if (view.dataset.state === "finished") throw new Error("The run ended before it had been measured.");
    await new Promise(requestAnimationFrame);
  }
  return performance.now() - began;
}"""


def training_tab(browser: Browser, url: str, side: int = 0, full_speed: bool = True) -> Tab:
    """A tab that is set to train for longer than it will be watched."""
    tab = Tab(browser, url).until("paused")
    if side:
        tab.unfold("Map")
        tab.upload(format_map(open_map(side)))
    tab.unfold("Seeds and budget" if url.endswith("compare") else "More settings")
    tab.type("Steps" if url.endswith("dqn") else "Episodes", 100_000_000)
    if full_speed:
        tab.full_speed()
    else:
        tab.view.get_by_label("Speed", exact=True).fill("9")  # 1,000 steps a second
    return tab


def pause_times(tab: Tab, count: int) -> list[float]:
    tab.press("Reset")  # or the quickest runs would be through their budget
    tab.until("paused").page.evaluate(TOGGLE, "playing")
    times = []
    for _ in range(count):
        times.append(tab.page.evaluate(TOGGLE, "paused"))
        tab.page.evaluate(TOGGLE, "playing")
        tab.page.wait_for_timeout(130)
    return times


def report(name: str, tabs: list[Tab], background: Sequence[Tab] = ()) -> None:
    for tab in background:
        tab.page.evaluate(TOGGLE, "playing")
        tab.page.evaluate("() => { window.requestAnimationFrame = () => 0 }")  # as browsers treat a hidden tab
    for tab in tabs:
        tab.page.evaluate(TOGGLE, "playing")
    seen = tabs[-1].page.evaluate(WATCH, 4)
    pauses = [time for tab in tabs for time in pause_times(tab, 10 // len(tabs))]
    rates = f"{seen['updates']:.0f} | {seen['painted']:.0f} | {seen['blank']}"
    print(f"| {name} | {rates} | {median(pauses):.0f} / {max(pauses):.0f} |", flush=True)
    for tab in (*tabs, *background):
        tab.close()


def cost_of_watching(browser: Browser, url: str, algorithm: str, env: str, steps: int) -> None:
    """A whole run from Python and from its page at full speed, in turns."""
    rlcore.train(algorithm, env, steps=steps // 100)
    tab, costs = Tab(browser, f"{url}?experiment={to_link(single_arm(algorithm, env, 1, None, steps, {}))}"), []
    tab.until("paused").full_speed()
    for _ in range(3):
        began = perf_counter()
        rlcore.train(algorithm, env, steps=steps)
        headless = perf_counter() - began
        costs.append(1 - headless / (tab.page.evaluate(TOGGLE, "finished") / 1000))
        tab.press("Reset")
        tab.until("paused")
        tab.page.wait_for_timeout(1000)  # while the run is written to Recent
    tab.close()
    spread = f"{min(costs):.0%} to {max(costs):.0%}"
    print(f"| {algorithm} | {env} | {steps:,} | {headless:.1f} | {median(costs):.0%} ({spread}) |", flush=True)


def main() -> None:
    with sync_playwright() as playwright:
        browser = launch(playwright)
        for path in ("/", "/tabular", "/compare"):
            launched = perf_counter()
            with serve() as server:
                began = perf_counter()
                tab = Tab(browser, server.url + path)
                tab.page.wait_for_selector(".rl-arm canvas" if path != "/" else "[data-testid=stBaseButton-primary]")
                usable = perf_counter()
                print(f"First page {path}: {usable - began:.1f} s, after {began - launched:.1f} s to start the server")
                tab.close()
        print("\n| Page | Updates/s | Browser frames/s | Blank or remounted | Pause, ms: median / worst |")
        print("| --- " * 5 + "|")
        with serve() as server:
            tabular, compare = server.url + "/tabular", server.url + "/compare"
            report("Tabular, cliff, 1,000 steps/s", [training_tab(browser, tabular, full_speed=False)])
            report("Tabular, cliff", [training_tab(browser, tabular)])
            report("Tabular, 50×50", [training_tab(browser, tabular, 50)])
            report("Tabular, 100×100", [training_tab(browser, tabular, 100)])
            report("Compare, cliff, 2 × 100 seeds", [training_tab(browser, compare)])
            report("Compare, 50×50, 2 × 100 seeds", [training_tab(browser, compare, 50)])
            report("DQN, CartPole", [training_tab(browser, server.url + "/dqn")])
            first, *others = [training_tab(browser, tabular) for _ in range(10)]
            report("Ten tabs, one in front", [first], background=others)
            report("Ten windows, all drawing", [training_tab(browser, tabular) for _ in range(10)])
            print("\n| Algorithm | Environment | Steps | From Python, s | Cost of watching |\n" + "| --- " * 5 + "|")
            for page, *run in WATCHED:
                cost_of_watching(browser, server.url + page, *run)


if __name__ == "__main__":
    main()
