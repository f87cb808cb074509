"""Make the manual's screenshots in docs/images, from real runs in Chromium."""

import tempfile
from collections.abc import Callable
from io import BytesIO
from pathlib import Path

from PIL import Image
from playwright.sync_api import expect, sync_playwright

import rlcore
from tests.browser.driving import Tab, launch, serve

IMAGES = Path(__file__).parent / "images"
_ANIMATION_MS = 1500


def finish(tab: Tab) -> None:
    tab.until("paused").full_speed()
    tab.press("Play")
    expect(tab.view).to_have_attribute("data-state", "finished", timeout=600_000)
    expect(tab.view.locator(".rl-figures").last).not_to_contain_text("…")


def lesson(tab: Tab) -> None:
    tab.until("paused").page.get_by_role("button", name="SARSA", exact=True).click()
    tab.page.get_by_role("button", name="Skip to the verdict").click()
    expect(tab.page.locator(".lesson-claim").first).to_be_visible()


def overlay(tab: Tab) -> None:
    for count, name in enumerate(("ε = 0.1", "ε = 0.01"), 1):
        tab.page.locator('[class*="st-key-saved-"]', has_text=name).locator("label").click()
        expect(tab.page.locator(".rl-run-heading")).to_contain_text(name if count == 1 else "2 runs")
    expect(tab.page.locator(".legendtext")).to_have_count(2)


# Runs comes first, while the list has only the runs that `main` saves.
SCREENSHOTS: dict[str, tuple[str, Callable[[Tab], None]]] = {
    "runs": ("/runs", overlay),
    "tabular": ("/tabular", finish),
    "dqn": ("/dqn", finish),
    "compare": ("/compare", finish),
    "lesson": ("/lessons?lesson=04-cliff", lesson),
}


def save(tab: Tab, path: Path) -> None:
    tab.page.mouse.move(1200, 0)  # over nothing that reacts
    tab.page.evaluate("document.activeElement.blur()")
    tab.page.wait_for_timeout(_ANIMATION_MS)
    image = Image.open(BytesIO(tab.page.screenshot()))
    image.quantize(method=Image.Quantize.MAXCOVERAGE, kmeans=3).save(path, optimize=True)
    print(f"{path.name}: {path.stat().st_size / 1e3:.0f} kB")


def main() -> None:
    IMAGES.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as runs, serve(RLCORE_RUNS=runs) as server, sync_playwright() as playwright:
        rlcore.train("dyna-q", "maze", seeds=30).save(Path(runs, "maze.rlrun"), name="Planning in the maze")
        for epsilon in (0.01, 0.1):
            run = rlcore.train("q-learning", "cliff", seeds=100, epsilon=epsilon)
            run.save(Path(runs, f"cliff-{epsilon}.rlrun"), name=f"Q-learning, ε = {epsilon}")
        browser = launch(playwright)
        for name, (path, prepare) in SCREENSHOTS.items():
            prepare(tab := Tab(browser, server.url + path))
            save(tab, IMAGES / f"{name}.png")
            tab.close()


if __name__ == "__main__":
    main()
