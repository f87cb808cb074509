"""The inspector, the timeline, presenting, and playing in person."""

import re

from playwright.sync_api import expect

import rlcore
from rlcore.storage.sharing import to_link
from rlcore.training.live_run import LiveRun
from tests.browser.driving import counters
from tests.helpers import experiment


def shown_number(locator):
    return float(locator.inner_text().strip("= ").replace("−", "-"))


def test_inspect_rewind_and_branch_on_the_compare_page(visit):
    tab = visit("/compare").until("paused")
    tab.press("Until")
    tab.view.get_by_label("Episode to run until").fill("40")
    tab.press("Go")
    step = rlcore.train("q-learning", "cliff").episodes["step"][39]
    expect(tab.view.locator(".rl-counters").first).to_have_text(counters(40, step))
    tab.until("paused").open("Update")
    tab.view.locator(".rl-alternatives button").first.click()
    expect(tab.view).not_to_have_attribute("data-clock", str(step))
    rivals = tab.until("paused").view.locator(".rl-update .rl-alternatives").first
    expect(rivals).to_contain_text("The targets differ here")
    best, taken = map(shown_number, rivals.locator("b").all())
    assert best > taken
    tab.open("Source")
    expect(tab.view.locator(".rl-source").last).to_contain_text("next_action = commit_to_action")

    tab.full_speed()
    tab.press("Play")
    tab.until("finished").open("Diagnosis")
    expect(tab.view.locator(".rl-finding").first).to_contain_text("shortest path")
    end = tab.clock
    tab.view.get_by_label("Timeline").fill(str(step + 1))
    expect(tab.view).to_have_attribute("data-moment", str(step + 1))
    tab.press("Back")
    expect(tab.view.locator(".rl-counters").first).to_have_text(counters(40, step))
    assert tab.clock == end
    tab.press("Branch here")
    expect(tab.view).to_have_attribute("data-clock", str(step))
    expect(tab.view.locator(".rl-charts")).to_contain_text("original run")
    assert tab.page.get_by_test_id("stMain").evaluate("main => main.scrollHeight <= main.clientHeight")


def test_a_clicker_steps_hides_reveals_and_blanks(visit):
    tab = visit("/tabular").until("paused")
    tab.press("Table")
    tab.press("Present")
    keys, result = tab.page.keyboard, tab.view.locator(".rl-result").first
    keys.press("h")
    keys.press("PageDown")
    expect(result).to_have_text("= Reveal")
    expect(tab.view.get_by_role("table")).not_to_contain_text("−")
    keys.press("PageDown")
    expect(result).to_have_text(re.compile("= −(0.1|10)$"))
    expect(tab.view.get_by_role("table")).to_contain_text(result.inner_text().strip("= "))
    keys.press("PageUp")
    expect(tab.view).to_have_attribute("data-moment", "0")
    keys.press(".")
    expect(tab.view.locator(".rl-blank-screen")).to_be_visible()
    keys.press("b")
    keys.press("Escape")
    expect(tab.sidebar).to_be_visible()
    keys.press("F5")
    expect(tab.sidebar).to_be_hidden()


def test_walking_the_cliff_by_keyboard_and_plotting_a_cell(visit):
    tab = visit("/tabular").until("paused")
    tab.press("Play yourself")
    expect(tab.view.locator(".rl-keys button")).to_have_text(["←left", "↑up", "↓down", "→right"])
    for key in ("Up", *["Right"] * 11, "Down"):
        tab.page.keyboard.press(f"Arrow{key}")
    expect(tab.view.locator(".rl-scores")).to_contain_text("Your last−13")
    expect(tab.view.locator(".rl-counters")).to_have_text(counters(1, 13))
    tab.drag((2, 4), (2, 4))
    expect(tab.view.locator(".rl-cell").first).to_contain_text("Q of (2, 4)")


def test_a_real_time_environment_runs_until_the_pole_falls(visit):
    tab = visit("/tabular").until("paused")
    tab.choose("Environment", "CartPole")
    tab.press("Play yourself")
    expect(tab.view.locator(".rl-game")).to_contain_text("Press a key to start")
    tab.page.keyboard.down("ArrowRight")
    expect(tab.view.locator(".rl-scores")).to_contain_text(re.compile(r"Your last(8|9|10|11)Your"))
    expect(tab.view.locator(".rl-game")).to_contain_text("Press a key to start")


def click_twice_slowly(tab, button, between):
    """A double click whose second half comes once the page has answered the first."""
    button.hover()
    for count in (1, 2):
        tab.page.mouse.down(click_count=count)
        tab.page.mouse.up(click_count=count)
        between()


def test_a_finished_run_survives_a_double_click_and_a_clicker(visit):
    tab = visit("/tabular").until("paused")
    tab.full_speed()
    tab.press("Play")
    end = tab.until("finished").clock
    tab.press("Back")
    click_twice_slowly(tab, tab.view.get_by_role("button", name="Back to now"), lambda: tab.until("finished"))
    tab.press("Present")
    tab.view.get_by_label("Exact answer", exact=True).click()
    tab.page.keyboard.press("Enter")  # which closes the dropdown, and leaves it the focus
    tab.page.keyboard.press("Space")
    expect(tab.view.locator(".rl-notice")).to_contain_text("The run has finished")
    for steps, key in enumerate(("PageUp", "ArrowUp"), 1):
        tab.page.keyboard.press(key)
        expect(tab.view).to_have_attribute("data-moment", str(end - steps))
    expect(tab.view.get_by_label("Exact answer", exact=True)).to_have_value("exact")
    assert tab.clock == end


def test_sliders_keep_their_keys_in_a_game_and_every_action_has_its_own_button(visit):
    tab = visit("/tabular").until("paused")
    tab.unfold("Map")
    rows = (f"shop,price {price},closed,1,{price}" for price in range(1, 13))
    tab.upload("\n".join(["state,action,next state,probability,reward", "shop,left,closed,1,-5", *rows]))
    tab.press("Play yourself")
    scores = tab.view.locator(".rl-scores")
    tab.press("price 12")
    expect(scores).to_contain_text("Your last12")
    tab.page.keyboard.press("3")
    expect(scores).to_contain_text("Your last2")

    alpha = tab.sidebar.get_by_role("slider", name="Step size α")
    before = alpha.input_value()
    tab.slide("Step size α", "ArrowLeft")
    assert alpha.input_value() != before
    expect(tab.view.locator(".rl-game")).to_contain_text("Another control has the keyboard focus")
    assert tab.clock == 2
    scores.click()
    tab.page.keyboard.press("ArrowLeft")
    expect(scores).to_contain_text("Your last−5")


def test_targets_that_differ_are_shown_to_differ(visit):
    plan = experiment("q-learning", alpha=0.5, epsilon=1.0, env="corner-grid", episodes=200)
    run = LiveRun(plan, draws=False)

    def close_but_different():
        run.advance(1)
        targets = [line.value for line in run.learners[0].last_update().alternatives]
        return targets and targets[0] - targets[1] > 1e-8 and f"{targets[0]:.4g}" == f"{targets[1]:.4g}"

    while not close_but_different():
        assert not run.finished
    tab = visit(f"/tabular?experiment={to_link(plan)}").until("paused")
    tab.full_speed()
    tab.press("Play")
    tab.until("finished").view.get_by_label("Timeline").fill(str(run.clock))
    expect(tab.view).to_have_attribute("data-moment", str(run.clock))
    tab.open("Update")
    rivals = tab.view.locator(".rl-alternatives:visible")
    expect(rivals).to_contain_text("The targets differ here")
    best, taken = map(shown_number, rivals.locator("b").all())
    assert best > taken
