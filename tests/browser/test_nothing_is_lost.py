"""Whatever replaces a run leaves a way back, and every button acts on what it was drawn beside."""

import re
from datetime import UTC, datetime, timedelta

import psutil
import pytest
from playwright.sync_api import expect

from rlcore.core.experiment import Change
from rlcore.storage import saved_run, store
from rlcore.storage.about import About
from rlcore.storage.run_state import capture
from rlcore.storage.sharing import to_link
from rlcore.training.lockstep import Lockstep
from tests.browser.driving import serve, wait_until
from tests.browser.test_links import in_address_bar
from tests.helpers import experiment


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("runs")


@pytest.fixture(scope="module")
def server(folder):
    with serve(RLCORE_RUNS=str(folder)) as running:
        yield running
        assert "Traceback" not in running.log.read_text()


@pytest.fixture(autouse=True)
def _same_store(folder, monkeypatch):
    monkeypatch.setenv("RLCORE_RUNS", str(folder))


def click(tab, name):
    tab.page.get_by_role("button", name=name).last.click()


def go_to(tab, page):
    tab.page.get_by_test_id("stTopNavLink").filter(has_text=page).last.click()


def paint_and_train(tab):
    """Gives the step."""
    tab.until("paused").press("Episode")
    wait_until(lambda: tab.clock > 0)
    tab.until("paused").press("Wall")
    tab.drag((1, 5), (2, 5))
    wait_until(lambda: in_address_bar(tab).changes)
    return tab.clock


def test_a_painted_run_comes_back_from_recent_and_its_paint_can_be_undone(visit):
    tab = visit("/tabular")
    step = paint_and_train(tab)
    tab.choose("Environment", "Windy grid")
    expect(tab.page.get_by_test_id("stToast")).to_contain_text("kept under Recent")
    go_to(tab, "Runs")
    expect(tab.page.locator(".rl-saved").first).to_contain_text(f"step {step:,} · Painted map")
    click(tab, re.compile("Open$"))
    expect(tab.view).to_have_attribute("data-clock", str(step))
    assert in_address_bar(tab).settled().grid.rows[1][5] == "#"
    tab.press("Undo all")
    wait_until(lambda: in_address_bar(tab).settled().grid.rows[1][5] == ".")


def test_delete_acts_on_the_run_on_show_whatever_arrives(visit):
    run = Lockstep(experiment("sarsa"))
    run.advance(40)

    def save(name, days):
        """Dated ahead, so that it is newer than the runs that other tests' tabs leave."""
        about = About.of(run, name=name).but(saved=datetime.now(UTC) + timedelta(days))
        saved_run.write_state(store.new_path(), about, capture(run))

    save("older", 1)
    tab = visit("/runs")
    expect(tab.page.get_by_role("heading", name="older")).to_be_visible()
    save("newer", 2)
    click(tab, "Delete")
    expect(tab.page.get_by_role("dialog")).to_contain_text(re.compile(r"older\s+step 40 · \d+ \w+ 20\d\d"))
    click(tab, "Yes, delete")
    expect(tab.page.get_by_role("heading", name="newer")).to_be_visible()
    assert [entry.title for entry in store.entries()] == ["newer"]

    store.delete(store.entries()[0])  # as another tab would
    save("newest", 3)
    click(tab, "Delete")
    expect(tab.page.get_by_role("heading", name="newest")).to_be_visible()
    expect(tab.page.get_by_role("dialog")).to_have_count(0)
    store.delete(store.entries()[0])


def test_a_double_click_saves_once_and_the_message_does_not_outlast_the_run(visit):
    tab = visit("/tabular").until("paused")
    tab.press("Play")
    click(tab, "Save")
    tab.page.get_by_label("Name", exact=True).fill("once")
    tab.page.get_by_role("button", name="Save run").dblclick()
    expect(tab.page.get_by_text("Saved at step")).to_be_visible()
    tab.press("Reset")
    tab.sidebar.get_by_role("button", name="Save").click()
    expect(tab.page.get_by_role("button", name="Save run")).to_be_visible()
    expect(tab.page.get_by_text("Saved at step")).to_have_count(0)
    assert [entry.title for entry in store.entries()].count("once") == 1


def test_the_sidebar_follows_a_replay(visit):
    plan = experiment("sarsa", alpha=0.5)
    bolder = experiment("sarsa", alpha=0.123).arms
    plan = plan.but(changes=[Change(step=900, label="α", arms=bolder, grid=plan.grid.but(slip=0.25))])
    tab = visit(f"/tabular?experiment={to_link(plan)}").until("paused")
    alpha = tab.sidebar.get_by_test_id("stSlider").filter(has_text="Step size α").get_by_test_id("stSliderThumbValue")
    expect(tab.sidebar).to_contain_text("1 change waits to be replayed, up to step 900.")
    expect(alpha).to_have_text("0.5")
    click(tab, "Skip to the last change")
    expect(alpha).to_have_text("0.123")
    expect(tab.sidebar).not_to_contain_text("to be replayed")
    tab.slide("Exploration ε", "ArrowRight")
    wait_until(lambda: len(in_address_bar(tab).changes) == 2)
    now = in_address_bar(tab).settled()
    assert (now.arms[0].settings.alpha, now.arms[0].settings.epsilon, now.grid.slip) == (0.123, 0.15, 0.25)


def test_a_click_straight_after_typing_acts_on_what_was_typed(visit):
    tab = visit("/tabular").until("paused")
    tab.full_speed()
    tab.unfold("More settings")
    tab.sidebar.get_by_label("Episodes", exact=True).fill("7")
    tab.press("Play")
    expect(tab.until("finished").view).to_contain_text("episode 7 ")

    go_to(tab, "Tuning")
    tab.until("ready").page.get_by_role("textbox", name="Values").fill("0.05, 0.15")
    tab.press("Run sweep")
    expect(tab.until("finished").view).to_contain_text("Q-learninghighest at α = 0.15")


def test_an_upload_keeps_the_algorithm(visit):
    tab = visit("/tabular").until("paused")
    tab.choose("Algorithm", "Value iteration")
    tab.unfold("Map")
    tab.upload("S..\n..G")
    expect(tab.view).to_have_attribute("data-env", "map")
    expect(tab.view.locator(".rl-arm h3").first).to_have_text("Value iteration")


def test_a_run_and_a_lesson_outlast_a_server_that_is_killed(visit, empty_store):
    with serve() as first:
        lesson = visit("/lessons?lesson=03-monte-carlo", at=first).until("paused")
        lesson.page.get_by_text("Straight corridor").click()
        expect(lesson.page.locator(".lesson-setup")).not_to_contain_text("Random")
        lesson.page.locator(".st-key-lesson-choices button").first.click()
        click(lesson, "Skip to the verdict")
        expect(lesson.page.locator(".lesson-claim").first).to_be_visible()
        verdict = lesson.page.locator(".st-key-lesson-panel").inner_text()
        tab = visit("/tabular", at=first)
        step, plan = paint_and_train(tab), in_address_bar(tab)
        remembered = tab.page.evaluate("JSON.stringify(sessionStorage)")
        psutil.Process(first.pid).kill()

    for each in (lesson, tab):
        each.close()
        each.errors.clear()  # of its sockets, once there was no server

    with serve() as second:
        tab = visit("/runs", at=second)  # on another port, so the tab's memory is carried over by hand
        tab.page.evaluate(f"Object.assign(sessionStorage, {remembered})")
        tab.page.goto(f"{second.url}/tabular?experiment={to_link(plan)}")
        expect(tab.view).to_have_attribute("data-clock", str(step))
        expect(tab.sidebar).not_to_contain_text("to be replayed")
        assert in_address_bar(tab) == plan
        home = visit("/", at=second)
        expect(home.page.locator(".st-key-course a").nth(2)).to_contain_text("1 of 2 done · You are here")
        go_to(home, "Lessons")
        expect(home.page.locator(".st-key-lesson-panel")).to_have_text(verdict, use_inner_text=True)
        home.close()
        tab.press("Step")
        expect(tab.view).to_have_attribute("data-clock", str(step + 1))
        assert "Traceback" not in second.log.read_text()
    assert step + 1 in [entry.about.steps for entry in store.recent_entries()]  # a server that is stopped keeps it
    tab.close()
    tab.errors.clear()
