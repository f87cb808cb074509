import pandas as pd
import psutil
import pytest
from playwright.sync_api import expect

from tests.browser.driving import wait_until
from tests.sweeps.test_scores import ALPHA_STUDY

COMMAND = "rlcore sweep q-learning,sarsa,expected-sarsa cliff --seeds 200 --episodes 100 --vary alpha=0.1..1:10"


def test_one_click_gives_the_step_size_study_and_a_point_opens_its_run(visit, server):
    tab = visit("/sweeps").until("ready")
    page, canvas = tab.page, tab.view.locator("canvas").element_handle()
    tab.press("Run sweep")
    tab.until("finished")
    assert canvas.evaluate("canvas => canvas.isConnected")  # it was never remounted
    assert page.get_by_test_id("stMain").evaluate("main => main.scrollHeight <= main.clientHeight")
    with page.expect_download() as download:
        page.get_by_role("button", name="Table as CSV").click()
    table = pd.read_csv(download.value.path()).query("alpha in (0.1, 0.5, 1)")
    for arm, expected in ALPHA_STUDY.items():
        assert table[table["arm"] == arm]["score"].tolist() == pytest.approx(expected, abs=3)
    page.get_by_role("button", name="Command line").click()
    expect(page.locator("pre code")).to_have_text(COMMAND)
    page.keyboard.press("Escape")

    for key in ("ArrowRight", "ArrowRight", "ArrowUp"):
        canvas.press(key)
    expect(tab.view.locator(".rl-card").get_by_role("status")).to_contain_text("SARSA at α = 0.2")
    place = tab.view.evaluate("({ parentElement: { sweepView: { plot } } }) => plot.marks.find(m => plot.isChosen(m))")
    canvas.click(position={"x": place["x"], "y": place["y"]})
    page.wait_for_url("**/compare*")
    expect(tab.view.locator(".rl-arm h3")).to_have_text(["SARSA"])
    tab.unfold("Hyperparameters")
    expect(tab.sidebar.get_by_role("slider", name="Step size α")).to_have_attribute("aria-valuetext", "0.2")

    page.get_by_role("link", name="Tuning").click()
    expect(page.locator(".rl-sweep")).to_have_attribute("data-state", "finished")  # its results were kept
    page.reload()
    expect(page.locator(".rl-sweep")).to_have_attribute("data-state", "finished")
    values = page.get_by_label("Values", exact=True)
    values.fill("0.0001 to 0.001, 300 values")  # minutes of work
    values.press("Enter")
    tab.until("ready").press("Run sweep")
    wait_until(lambda: tab.view.locator("progress").evaluate("bar => bar.value") > 1 / 1800)
    tab.press("Stop")
    tab.until("stopped")
    page.reload()
    expect(values).to_have_value("0.0001 to 0.001, 300 values")
    tab.until("stopped").press("Continue")
    tab.until("running").page.reload()
    tab.until("running").close()
    wait_until(lambda: psutil.Process(server.pid).cpu_percent(0.5) < 3)


def test_a_link_opens_the_sweep_and_a_cut_one_says_so(visit):
    tab = visit("/sweeps")
    page = tab.page
    for label, text in (("Values", "0.2, 0.7"), ("Random points", "2")):
        with tab.rerunning():
            page.get_by_label(label, exact=True).fill(text)
            page.get_by_label(label, exact=True).press("Enter")
    page.get_by_role("button", name="Link", exact=True).click()
    link = page.locator("pre code").filter(has_text="?vary=").inner_text()
    for label, text in (("Values", "0.1 to 1, 10 values"), ("Random points", "")):
        with tab.rerunning():
            page.get_by_label(label, exact=True).fill(text)
            page.get_by_label(label, exact=True).press("Enter")

    page.goto(link[:-20])
    expect(page.get_by_test_id("stAlert")).to_contain_text("Nothing was opened")
    page.goto(link)
    expect(page.get_by_label("Values", exact=True)).to_have_value("0.2,0.7")
    expect(page.get_by_label("Random points", exact=True)).to_have_value("2")
    expect(tab.view).to_contain_text("200 seeds of 100 episodes")


def test_a_tuning_survives_a_reload_and_its_winner_opens(visit):
    tab = visit("/sweeps?mode=Automatic").until("ready")
    tab.choose("Environment", "Cliff")
    tab.type("Time limit in seconds", 8)
    tab.press("Tune")
    expect(tab.view).to_contain_text("Leader: ")
    visit("/sweeps?mode=Automatic").view.wait_for()  # a second tab must not take the first one's place
    tab.page.reload()
    tab.until("finished")
    expect(tab.sidebar.get_by_label("Time limit in seconds", exact=True)).to_have_value("8")
    expect(tab.view.locator(".rl-tuning-score")).to_contain_text("−13")
    assert tab.page.get_by_test_id("stMain").evaluate("main => main.scrollHeight <= main.clientHeight")
    tab.press("Watch it learn")
    expect(tab.view.locator(".rl-arm")).to_have_count(1)
