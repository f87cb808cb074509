"""The charts: where they are, how they are enlarged, and their keys."""

import re

from playwright.sync_api import expect

from tests.browser.driving import wait_until


def card(tab, title):
    return tab.view.locator(".rl-card", has=tab.page.get_by_role("img", name=re.compile(rf"^{title}\.")))


def test_a_network_is_paced_and_an_enlarged_chart_follows_it(visit):
    tab = visit("/policy-gradient").until("paused")
    returns, ratios = card(tab, "Return"), card(tab, "Ratios")
    actions = tab.view.locator(".rl-values:visible")
    wait_until(lambda: returns.bounding_box()["height"] > 1.5 * actions.bounding_box()["height"])
    small = ratios.bounding_box()
    tab.view.get_by_role("button", name="Enlarge: Ratios").press("Enter")
    expect(tab.view.get_by_role("button", name="Put back: Ratios")).to_be_focused()
    expect(actions).to_be_hidden()
    assert ratios.bounding_box()["width"] > 3 * small["width"]

    tab.press("Play")
    expect(tab.until("playing").view.locator(".rl-rate")).to_contain_text("steps/s")
    tab.press("Pause")  # which would otherwise open the Update tab over the chart
    tab.until("paused").flat_out()
    tab.press("Play")
    tab.until("finished")
    expect(ratios.get_by_role("img")).to_have_accessible_name(re.compile(r"Batch \d+ had ratios from 0\.\d+ to 1\.\d"))
    tab.page.keyboard.press("Escape")
    expect(actions).to_be_visible()
    assert ratios.bounding_box() == small

    tab.press("Enlarge: Ratios")
    tab.choose("Algorithm", "A2C")  # which has no such chart
    expect(actions).to_be_visible()
