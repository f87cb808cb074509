"""Record the animation in getting-started.md from the running app: `python -m docs.cliff`."""

import io
import time
from pathlib import Path

from PIL import Image
from playwright.sync_api import sync_playwright

from tests.browser.driving import Tab, launch, serve

TARGET = Path(__file__).with_suffix(".gif")
SHOWN_MS = 110  # each frame
MARGIN = 6


def film(tab: Tab) -> list[Image.Image]:
    """The first moves, the learning in time-lapse, and each agent walking its path."""
    box = tab.until("paused").view.bounding_box()
    clip = {side: value + (-MARGIN if side in ("x", "y") else 2 * MARGIN) for side, value in box.items()}

    def shoot(seconds: float) -> Image.Image:
        due = time.monotonic() + seconds
        shot = tab.page.screenshot(clip=clip)
        time.sleep(max(due - time.monotonic(), 0))
        return Image.open(io.BytesIO(shot)).convert("RGB")

    tab.press("Play")
    tab.page.mouse.move(0, 0)
    frames = []
    while tab.clock < 60:
        frames.append(shoot(0.2))
    speed = tab.view.get_by_label("Speed", exact=True)
    speed.fill("8")  # slow enough for the camera on a busy machine
    speed.blur()
    while tab.view.get_attribute("data-state") != "finished":
        frames.append(shoot(0.8))
    return frames + [shoot(0.15) for _ in range(20)]


def save(frames: list[Image.Image]) -> None:
    """All frames share a palette, so that each stores only what changed. The result comes first, for still previews."""
    samples, (width, height) = frames[:: len(frames) // 6], frames[0].size
    sheet = Image.new("RGB", (width, height * len(samples)))
    for index, frame in enumerate(samples):
        sheet.paste(frame, (0, height * index))
    palette = sheet.quantize(224, Image.Quantize.MAXCOVERAGE, kmeans=1)
    first, *rest = (frame.quantize(palette=palette, dither=Image.Dither.NONE) for frame in [frames[-1], *frames[:-1]])
    first.save(TARGET, save_all=True, append_images=rest, duration=[1500] + [SHOWN_MS] * len(rest), loop=0)


def main() -> None:
    with serve() as server, sync_playwright() as playwright:
        browser = launch(playwright, "--disable-gpu")
        frames = film(Tab(browser, f"{server.url}/compare", viewport={"width": 1300, "height": 660}))
    save(frames)
    print(f"{TARGET.name}: {len(frames)} frames, {TARGET.stat().st_size / 1e6:.1f} MB")


if __name__ == "__main__":
    main()
