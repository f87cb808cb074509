"""The address bar holds the experiment, and a reload finds the run."""

from urllib.parse import parse_qs, urlsplit

from playwright.sync_api import expect

from rlcore.api.train import run_experiment
from rlcore.core.experiment import Change
from rlcore.storage.sharing import from_link, from_toml, to_link, to_toml
from tests.browser.driving import counters, serve, wait_until
from tests.helpers import experiment


def in_address_bar(tab):
    return from_link(parse_qs(urlsplit(tab.page.evaluate("location.href")).query)["experiment"][0])


def play_to_the_end(tab):
    tab.full_speed()
    tab.press("Play")
    return tab.until("finished").view.locator(".rl-counters").all_inner_texts()


def test_a_run_survives_a_reload_and_its_address_gives_the_same_numbers_elsewhere(visit):
    tab = visit("/tabular").until("paused")
    tab.choose("Algorithm", "SARSA")
    tab.press("Episode")
    wait_until(lambda: tab.clock > 0)
    tab.until("paused").press("Wall")
    tab.drag((1, 5), (2, 5))
    tab.slide("Step size α", "ArrowRight")
    wait_until(lambda: len(in_address_bar(tab).changes) == 2)
    clock, plan = tab.clock, in_address_bar(tab)

    tab.page.reload()
    expect(tab.view).to_have_attribute("data-clock", str(clock))
    expect(tab.sidebar.get_by_role("combobox", name="Algorithm", exact=True)).to_have_value("SARSA")
    [run] = run_experiment(plan)
    ending = [counters(len(run.episodes), run.episodes["step"].iloc[-1])]
    assert play_to_the_end(tab) == ending
    assert in_address_bar(tab) == plan

    with serve() as fresh:
        other = visit(f"/tabular?experiment={to_link(plan)}", at=fresh).until("paused")
        assert play_to_the_end(other) == ending
        other.close()


def test_a_damaged_link_runs_nothing(visit):
    tab = visit(f"/compare?experiment={to_link(experiment('sarsa'))[:-9]}")
    expect(tab.page.get_by_role("alert")).to_contain_text("cut short")
    expect(tab.view).to_have_count(0)
    tab.page.get_by_role("button", name="Start afresh").click()
    tab.until("paused")


def test_a_file_opens_on_the_page_that_suits_it_and_comes_back_the_same(visit):
    moves = [Change(step=step, move=0) for step in range(1001)]
    plan = experiment("sarsa", "dyna-q", env="maze", seeds=(7, 3)).but(changes=moves)
    tab = visit("/tabular").until("paused")
    tab.sidebar.get_by_role("button", name="Share").click()
    tab.page.get_by_role("tab", name="Open a file").click()
    file = {"name": "maze.toml", "mimeType": "text/plain", "buffer": to_toml(plan).encode()}
    tab.page.get_by_role("dialog").locator("input[type=file]").set_input_files(file)
    expect(tab.view.locator(".rl-arm h3")).to_have_text(["SARSA", "Dyna-Q"])
    expect(tab.page.get_by_role("dialog")).to_have_count(0)

    tab.sidebar.get_by_role("button", name="Share").click()
    expect(tab.page.get_by_role("dialog")).to_contain_text("too large for a link")
    with tab.page.expect_download() as download:
        tab.page.get_by_role("button", name="Download experiment.toml").first.click()
    assert from_toml(download.value.path().read_bytes()) == plan


def test_a_link_is_copied_where_the_browser_offers_no_clipboard(visit):
    tab = visit("/tabular").until("paused")
    tab.page.add_init_script("delete Navigator.prototype.clipboard")  # as over plain HTTP from another machine
    tab.page.reload()
    tab.until("paused").sidebar.get_by_role("button", name="Share").click()
    code = tab.page.get_by_role("dialog").get_by_test_id("stCode").first
    expect(code).to_contain_text("/tabular?")
    tab.page.wait_for_function("navigator.clipboard")
    tab.page.evaluate(
        "addEventListener('copy', (event) => (window.copied = event.clipboardData.getData('text/plain')))"
    )
    code.hover()
    code.get_by_role("button", name="Copy to clipboard").click()
    assert tab.page.evaluate("window.copied") == code.locator("code").inner_text()
