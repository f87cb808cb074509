"""The live view without a mouse, and without sight of its canvases."""

import re

from playwright.sync_api import expect


def test_an_environment_is_read_plotted_and_painted_from_the_keyboard(visit):
    tab = visit("/tabular").until("paused")
    keys, env = tab.page.keyboard, tab.view.locator(".rl-arm canvas")
    spoken = tab.view.locator(".rl-arm [aria-live]")
    expect(env).to_have_accessible_name(re.compile(r"Q-learning\. A grid of 4 by 12 cells\. The agent is at \(3, 0\)"))
    tab.view.get_by_label("Speed", exact=True).press("End")
    tab.view.get_by_role("button", name="Play", exact=True).press("Enter")
    tab.until("finished")
    expect(env).to_have_accessible_name(re.compile("The greedy path ends after 13 steps"))
    expect(tab.view.get_by_role("img", name="Episode length")).to_have_accessible_name(re.compile("at episode 1,000"))

    tab.view.get_by_role("button", name="Undo all").press("Tab")
    expect(env).to_be_focused()
    expect(tab.view.locator(".rl-arm")).to_have_css("outline-style", "solid")
    keys.press("ArrowUp")
    expect(spoken).to_have_text(re.compile(r"^\(2, 0\), up .*, right −12,"))
    keys.press("Enter")
    expect(tab.view.locator(".rl-cell").first).to_contain_text("Q of (2, 0)")

    tab.view.get_by_role("button", name="Wall").press("Enter")
    expect(env).to_have_accessible_description(re.compile("Enter paints"))
    env.press("ArrowRight")
    env.press("Enter")
    expect(tab.view.get_by_role("application", name="The exact answer")).to_have_accessible_name(re.compile("15 steps"))

    tab.view.get_by_role("tab", name="Curves").press("ArrowDown")
    expect(tab.view.get_by_role("tab", name="Update")).to_have_attribute("aria-selected", "true")
