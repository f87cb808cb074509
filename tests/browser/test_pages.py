import re

import psutil
import pytest
from playwright.sync_api import expect

import rlcore
from rlcore.envs.catalogue import ENVIRONMENTS
from tests.browser.driving import counters, serve, wait_until


@pytest.fixture(scope="module")
def server():
    """One of its own, which lists what it imports."""
    with serve(PYTHONPROFILEIMPORTTIME="1") as running:
        yield running
        assert "Traceback" not in running.log.read_text()


def final_counters(run):
    return counters(len(run.episodes), run.episodes["step"].iloc[-1])


def downloaded_map(tab):
    with tab.page.expect_download() as download:
        tab.sidebar.get_by_role("button", name="Download the map").click()
    return download.value.path().read_text()


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("/", "Try it yourself"),
        ("/policy-gradient", "Action probabilities"),
    ],
)
def test_deep_link_into_a_fresh_server(visit, path, text):
    with serve() as fresh:
        tab = visit(path, at=fresh)
        expect(tab.page.get_by_text(text).first).to_be_visible()
        expect(tab.page.get_by_role("link", name="Tabular")).to_be_visible()
        tab.close()


def test_one_click_from_home_to_the_cliff_then_pause_step_and_paint(visit):
    tab = visit("/")
    tab.page.get_by_role("button", name="Try it yourself").click()
    tab.until("playing")
    expect(tab.view.locator(".rl-arm h3")).to_have_text(["Q-learning", "SARSA"])
    before = tab.pictures()
    wait_until(lambda: all(old != new for old, new in zip(before, tab.pictures(), strict=True)))

    tab.press("Pause")
    clock = tab.until("paused").clock
    tab.press("Step")
    expect(tab.view.locator(".rl-counters")).to_contain_text([f"step {clock + 1:,}"] * 2)
    tab.press("Episode")
    wait_until(lambda: tab.clock > clock + 1)

    tab.until("paused").press("Wall")
    tab.drag((0, 5), (2, 5))
    expect(tab.view.get_by_role("alert")).to_contain_text("No goal can be reached")
    tab.drag((1, 5), (2, 5))
    tab.unfold("Map")
    assert downloaded_map(tab) == "............\n.....#......\n.....#......\nSCCCCCCCCCCG\n"
    tab.full_speed()
    tab.press("Play")
    expect(tab.until("finished").view.locator(".rl-arm").first).to_contain_text("Greedy return−17")


def test_the_browser_shows_the_numbers_that_python_gives(visit):
    tab = visit("/compare").until("paused")
    tab.press("Play")
    wait_until(lambda: tab.clock > 20)
    tab.full_speed()
    runs = [rlcore.train(algorithm, "cliff") for algorithm in ("q-learning", "sarsa")]
    expect(tab.until("finished").view.locator(".rl-counters")).to_have_text(list(map(final_counters, runs)))
    edge, safe = tab.view.locator(".rl-arm").all()
    expect(edge).to_contain_text(re.compile(r"Training return−(48|49|50|51).*Greedy return−13"))
    expect(safe).to_contain_text(re.compile(r"Training return−2[12].*Greedy return−15"))
    tab.press("Table")
    row = safe.get_by_role("row").filter(has_text="(0, 0)").get_by_role("cell").all_inner_texts()
    assert [float(text.replace("−", "-")) for text in row[1:5]] == pytest.approx(runs[1].q[0, 0], abs=0.006)


def test_a_slider_moves_during_a_run_without_restarting_or_remounting_it(visit):
    tab = visit("/tabular").until("paused")
    tab.view.evaluate("view => view.dataset.original = 'yes'")
    tab.press("Episode")
    expect(tab.view).to_contain_text("episode 1 ")
    clock = tab.clock
    tab.slide("Exploration ε", "Home")
    tab.press("Step")
    expect(tab.view).to_have_attribute("data-clock", str(clock + 1))
    tab.full_speed()
    tab.press("Play")
    expect(tab.until("finished").view).to_contain_text("Training return−13")
    expect(tab.view).to_have_attribute("data-original", "yes")


def test_a_rate_moved_during_a_run_ends_its_schedule(visit):
    tab = visit("/tabular").until("paused")
    tab.choose("Environment", "Maze with pits")
    tab.slide("Step size α", "ArrowRight")
    expect(tab.sidebar).to_contain_text("annealed to 0.05")
    tab.press("Step")
    expect(tab.view).to_have_attribute("data-clock", "1")
    tab.slide("Step size α", "ArrowRight")
    expect(tab.sidebar).not_to_contain_text("annealed to")


def test_a_run_survives_a_visit_elsewhere_but_the_home_button_always_shows_the_cliff(visit):
    tab = visit("/compare").until("paused")
    tab.choose("Environment", "Windy grid")
    tab.choose("Algorithm 1", "Value iteration")
    tab.press("Step")
    expect(tab.view).to_have_attribute("data-clock", "1")
    for page, text in (("Tabular", "Exact answer"), ("Compare", "sweep 1"), ("RL Playground", "Take the course")):
        tab.page.get_by_role("link", name=page, exact=True).click()
        expect(tab.page.get_by_text(text).first).to_be_visible()
    tab.page.get_by_role("button", name="Try it yourself").click()
    expect(tab.until("playing").view.locator(".rl-arm h3")).to_have_text(["Q-learning", "SARSA"])
    expect(tab.sidebar).to_contain_text("The cliff costs 100")


def test_maps_upload_and_bad_ones_are_refused_as_text(visit):
    tab = visit("/tabular").until("paused")
    tab.unfold("Map")
    tab.upload("S.*\n..G")
    expect(tab.sidebar).to_contain_text("Line 1, column 3: '*' is not a map letter")
    tab.upload("s;o;h\r\n\r\nf;#;f\r\n.;.;g\r\n")
    expect(tab.sidebar).to_contain_text("A map of your own")
    assert downloaded_map(tab) == "S.X\n.#.\n..G\n"
    tab.type("Wind", "1 2")
    expect(tab.sidebar).to_contain_text("one number for each of the 3 columns")


def test_an_exception_in_training_appears_with_its_cause(visit):
    tab = visit("/tabular").until("paused")
    tab.choose("Algorithm", "SARSA(λ)")
    for slider in ("Step size α", "Exploration ε", "Trace decay λ"):
        tab.slide(slider, "End")
    tab.unfold("More settings")
    tab.choose("Traces", "accumulating")
    tab.full_speed()
    tab.press("Play")
    expect(tab.until("error").view.get_by_role("alert")).to_contain_text("grew to infinity")
    tab.press("Reset")
    tab.until("paused")


def test_every_environment_starts_draws_and_resets_without_torch(visit, server):
    tab = visit("/tabular").until("paused")
    for layer in ("Probabilities", "Numbers", "Visits"):
        tab.press(layer)
    tab.full_speed()
    for name in [name for name, entry in ENVIRONMENTS.items() if entry.tabular][1:]:
        tab.choose("Environment", ENVIRONMENTS[name].title)
        expect(tab.view).to_have_attribute("data-env", name)
        tab.start_and_reset()
    imported = {line.rpartition("|")[2].strip() for line in server.log.read_text().splitlines()}
    assert "numba" in imported
    assert "torch" not in imported


def test_four_arms_of_any_kind(visit):
    tab = visit("/compare").until("paused")
    tab.choose("Environment", "Maze with pits")
    tab.sidebar.get_by_role("radio", name="4").click()
    tab.choose("Algorithm 3", "Policy iteration")
    tab.choose("Algorithm 4", "TD prediction")
    tab.press("Evaluate")
    expect(tab.view).to_contain_text("policy 1 · sweep 1")
    tab.press("Improve")
    expect(tab.view).to_contain_text("policy 2 · sweep 1")
    tab.full_speed()
    tab.press("Play")
    expect(tab.until("finished").view.locator(".rl-arm")).to_have_count(4)


@pytest.mark.parametrize(
    "leave", [lambda tab: tab.close(), lambda tab: tab.page.get_by_role("link", name="RL Playground").click()]
)
def test_closing_or_leaving_stops_the_training(visit, server, leave):
    tab = visit("/compare").until("paused")
    tab.unfold("Seeds and budget")
    tab.type("Episodes", 10_000_000)
    tab.full_speed()
    tab.press("Play")
    tab.until("playing")
    process = psutil.Process(server.pid)
    wait_until(lambda: process.cpu_percent(1) > 10)
    leave(tab)
    wait_until(lambda: process.cpu_percent(1) < 5)


def test_ten_tabs_train_at_once_and_keep_their_own_numbers(visit):
    tabs = [visit("/tabular").until("paused") for _ in range(10)]
    for seed, tab in enumerate(tabs):
        tab.unfold("More settings")
        tab.type("Seed", seed)
        tab.view.get_by_label("Speed", exact=True).fill("6")  # 60 steps a second, so that all ten overlap
    for tab in tabs:
        tab.press("Play")
    for tab in tabs:
        tab.until("playing").full_speed()
    for seed, tab in enumerate(tabs):
        expect(tab.until("finished").view.locator(".rl-counters")).to_have_text(
            final_counters(rlcore.train("q-learning", "cliff", seeds=[seed]))
        )
