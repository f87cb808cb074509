"""Every page in headless Chromium, used as a person would."""

from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from functools import partial
from time import perf_counter

from playwright.sync_api import sync_playwright

from benchmarks.scale.algorithms import LARGE_MAP, SMALL_MAP
from benchmarks.scale.files import fill_store
from benchmarks.scale.timing import Row, ms, row, table
from rlcore.lessons.course import COURSE_FOLDER, read_folder
from rlcore.storage.documents import from_document
from rlcore.storage.sharing import to_link
from tests.browser.driving import Tab, launch, serve

Visit = Callable[[str], Tab]
Laps = dict[str, float]

_SHOWS = "(selector) => document.querySelector(selector)"


def measure() -> Iterator[str]:
    yield "Headless Chromium on the server's cores, with a warm cache and a server that has shown each page before."
    yield "Opening is from the address to the first frame, and training from Play to the last one, at full speed."
    with sync_playwright() as playwright, serve() as server:
        profile = launch(playwright).new_context()
        yield from table(["Page", "Usual", "Ten times"], _rows(lambda path: Tab(profile, server.url + path)))


def _rows(visit: Visit) -> Iterator[Row]:
    def pair(name: str, use: Callable[[Visit, int], Laps], size: int) -> Iterator[Row]:
        usual, large = use(visit, size), use(visit, 10 * size)
        return (row(f"{name}: {action}", usual[action], large[action]) for action in usual)

    _comparing(visit, 10)
    yield from pair("Compare, 100 seeds", _comparing, 100)
    yield from pair("Tabular, 1,024 cells", _on_a_map, 1000)
    for name, page, algorithm, env, steps in [
        ("Tabular", "tabular", "q-learning", "cliff", 1_000_000),
        ("DQN", "dqn", "dqn", "CartPole-v1", 2000),
        ("Policy gradient", "policy-gradient", "ppo", "CartPole-v1", 2000),
        ("Continuous", "continuous", "sac", "Pendulum-v1", 400),
    ]:
        settings = {"learning_starts": 64} if algorithm in ("dqn", "sac") else {}
        use = partial(_training, page=page, world=env, arms=[{"algorithm": algorithm, **settings}])
        use(visit, 100)
        yield from pair(f"{name}, {steps:,} steps", use, steps)
    _sweeping(visit, 2)
    yield from pair("Sweeps, 3 × 5 values", _sweeping, 5)
    yield from pair("Runs, 100 saved", _browsing, 100)
    yield "Home: open", ms(_opening(visit, "/", "[data-testid=stBaseButton-primary]")), ""
    names = read_folder(COURSE_FOLDER).lessons
    slowest = max(_opening(visit, f"/lessons?lesson={name}", ".rl-live[data-state=paused]") for name in names)
    yield f"Lessons: open, the slowest of all {len(names)}", ms(slowest), ""


@contextmanager
def _lap(laps: Laps, action: str) -> Iterator[None]:
    began = perf_counter()
    yield
    laps[action] = perf_counter() - began


def _await(tab: Tab, selector: str) -> None:
    """At every frame: Playwright's own waits look only twice a second after the first."""
    tab.page.wait_for_function(_SHOWS, arg=selector)


def _await_state(tab: Tab, state: str) -> None:
    _await(tab, f".rl-live[data-state={state}]")


def _await_text(tab: Tab, text: str) -> None:
    tab.page.wait_for_function("(text) => document.body.textContent.includes(text)", arg=text)


def _opening(visit: Visit, path: str, selector: str) -> float:
    began = perf_counter()
    with closing(visit(path)) as tab:
        _await(tab, selector)
        return perf_counter() - began


@contextmanager
def _trained(visit: Visit, laps: Laps, page: str, **experiment: object) -> Iterator[Tab]:
    link = to_link(from_document(experiment))
    with _lap(laps, "open"):
        tab = visit(f"/{page}?experiment={link}")
        _await_state(tab, "paused")
    with closing(tab):
        tab.full_speed()
        with _lap(laps, "train"):
            tab.press("Play")
            _await_state(tab, "finished")
        yield tab


def _training(visit: Visit, steps: int, page: str, **experiment: object) -> Laps:
    with _trained(visit, laps := {}, page, steps=steps, **experiment):
        return laps


def _on_a_map(visit: Visit, cells: int) -> Laps:
    drawn = {"rows": list((SMALL_MAP if cells == 1000 else LARGE_MAP).rows)}
    return _training(visit, 1_000_000, "tabular", world="map", grid=drawn, arms=[{"algorithm": "dyna-q"}])


def _comparing(visit: Visit, seeds: int) -> Laps:
    arms = [{"algorithm": "q-learning"}, {"algorithm": "sarsa"}]
    with _trained(visit, laps := {}, "compare", world="cliff", seeds=seeds, episodes=500, arms=arms) as tab:

        def press(name: str) -> None:
            tab.page.get_by_role("button", name=name).last.click()

        def close_dialog() -> None:
            tab.page.get_by_role("dialog").get_by_role("button", name="Close").click()
            tab.page.wait_for_timeout(500)  # the page is drawn again

        with _lap(laps, "who won"):
            press("Who won?")
            _await_text(tab, "Target return")
        close_dialog()
        with _lap(laps, "export the report"), tab.page.expect_download():
            press("Export")
            press("Download")
        close_dialog()
        press("Save")
        with _lap(laps, "save"):
            press("Save run")
            _await_text(tab, "Saved at step")
        with _lap(laps, "show it on Runs"):
            tab.page.get_by_role("link", name="See your saved runs").click()
            _await(tab, ".legendtext")
        with _lap(laps, "load it"):
            tab.page.locator(".st-key-run-actions").get_by_role("button", name="Open").click()
            _await_state(tab, "finished")
    return laps


def _sweeping(visit: Visit, values: int) -> Laps:
    with closing(visit("/sweeps").until("ready")) as tab:
        box = tab.page.get_by_label("Values", exact=True)
        box.fill(f"0.1 to 0.9, {values} values")
        box.press("Enter")
        tab.page.wait_for_timeout(700)
        with _lap(laps := {}, "run"):
            tab.press("Run sweep")
            _await_state(tab, "finished")
    return laps


def _browsing(visit: Visit, count: int) -> Laps:
    fill_store(count)
    laps = {"open": _opening(visit, "/runs", ".js-plotly-plot .main-svg")}
    with closing(visit("/runs")) as tab:
        _await(tab, ".js-plotly-plot .main-svg")
        with _lap(laps, "search"):
            tab.page.get_by_label("Search", exact=True).fill("nothing")
            tab.page.keyboard.press("Enter")
            _await_text(tab, "has all these words")
    return laps
