"""The charts: where they are, how they are enlarged, and their keys."""

import re

import pytest
from playwright.sync_api import expect

from rlcore.core.algorithm import ALGORITHMS
from rlui.locations import ASSETS_URL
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
    expect(tab.view.get_by_role("button", name="Shrink: Ratios")).to_be_focused()
    expect(actions).to_be_hidden()
    assert ratios.bounding_box()["width"] > 3 * small["width"]

    tab.press("Play")
    expect(tab.until("playing").view.locator(".rl-rate")).to_contain_text("steps/s")
    tab.press("Pause")  # which would otherwise open the Update tab over the chart
    tab.until("paused").full_speed()
    tab.press("Play")
    tab.until("finished")
    expect(ratios.get_by_role("img")).to_have_accessible_name(re.compile(r"Update \d+ had ratios from 0\.\d+ to 1\.\d"))
    tab.page.keyboard.press("Escape")
    expect(actions).to_be_visible()
    assert ratios.bounding_box() == small

    tab.press("Enlarge: Ratios")
    tab.choose("Algorithm", "A2C")  # which has no such chart
    expect(actions).to_be_visible()


def test_the_previous_run_has_a_key_on_every_chart(visit):
    tab = visit("/tabular").until("paused")
    tab.full_speed()
    tab.press("Play")
    tab.until("finished").press("Reset")
    expect(tab.view.locator(".rl-chart:visible .rl-key")).to_contain_text(["previous run"] * 5)


def test_the_previous_run_does_not_flatten_the_present_one(visit):
    page = visit("/tabular").until("paused").page

    def heights(present, earlier, options, values):
        script = f"""async ([present, earlier, options, values]) => {{
          const {{ axisFor }} = await import("{ASSETS_URL}/live/charts/axis.js");
          return values.map(axisFor(present, options, earlier).share);
        }}"""
        return page.evaluate(script, [present, earlier, options, values])

    low, high = heights([[1, 5]], [[1, 1e6]], {"from_zero": True}, [1, 5])
    assert high - low > 0.25
    assert 0 < heights([[1, 5]], [[1, 9]], {"from_zero": True}, [9])[0] < 1
    assert 0 < heights([[9, 12]], [[9, 500]], {"score": True}, [500])[0] < 1
    assert 0 < heights([], [[1, 1e6]], {}, [1e6])[0] < 1


def test_the_ticks_of_small_values_keep_their_digits(visit):
    page = visit("/tabular").until("paused").page
    script = f"""async (values) => {{
      const {{ axisFor }} = await import("{ASSETS_URL}/live/charts/axis.js");
      return axisFor([values], {{}}).labels(4);
    }}"""
    for values in ([0.00205, 0.00208], [-2.1e-4, -1e-4]):
        ticks, labels = zip(*page.evaluate(script, values), strict=True)
        assert [float(label.replace("−", "-")) for label in labels] == pytest.approx(ticks)


def test_equations_fit_a_phone(visit):
    tab = visit("/", viewport={"width": 320, "height": 700})
    equations = tab.page.locator(".katex-display")
    cut_off = "all => all.filter(each => each.scrollWidth > each.clientWidth).map(each => each.textContent)"
    for name in ("n-step-sarsa", "q-lambda", "trpo", "genetic"):  # the widest of each shape
        tab.page.get_by_role("button", name=f"About {ALGORITHMS[name].title}").click()
        expect(equations.first).to_be_visible()
        wait_until(
            lambda: tab.page.evaluate("document.fonts.status") == "loaded" and not equations.evaluate_all(cut_off)
        )
        expect(tab.page.locator(".katex-error")).to_have_count(0)
        tab.page.keyboard.press("Escape")
        expect(equations).to_have_count(0)
