"""The policy gradient and continuous control pages, the map of the algorithms, and an uploaded MDP."""

from playwright.sync_api import expect

from rlcore.core.algorithm import ALGORITHMS
from tests.browser.driving import wait_until
from tests.envs.test_mdps import CLEAN


def cards(tab):
    return tab.view.locator(".rl-card h3:visible")


def play_until(tab, *titles, text=""):
    tab.until("paused").press("Play")
    expect(tab.view).to_contain_text(text)
    for title in titles:
        expect(cards(tab).filter(has_text=title)).to_be_visible()
    wait_until(lambda: tab.clock > 0)
    tab.press("Pause")
    tab.until("paused")


def test_each_kind_of_actor_shows_its_own_cards(visit):
    tab = visit("/policy-gradient")
    play_until(tab, "Action probabilities", "Ratios", text="% clipped")
    tab.press("π")
    expect(tab.view.locator(".rl-legend")).to_contain_text("push left")
    tab.choose("Algorithm", "TRPO")
    play_until(tab, "Line search")
    tab.choose("Algorithm", "A3C")
    play_until(tab, "Workers' returns")
    tab.choose("Environment", "Three routes")
    tab.choose("Algorithm", "REINFORCE")
    play_until(tab, "Action probabilities", "Exact answer")


def test_continuous_control_offers_only_continuous_environments(visit):
    tab = visit("/continuous")
    play_until(tab, "Actor and critic", "Replay buffer")
    tab.choose("Environment", "LunarLander, continuous")
    tab.choose("Algorithm", "PPO")
    play_until(tab, "Policy in this state")
    tab.sidebar.get_by_role("combobox", name="Environment", exact=True).fill("CartPole")
    expect(tab.page.get_by_role("option", name="CartPole")).to_have_count(0)


def test_the_map_has_every_algorithm_and_starts_one_in_a_click(visit):
    tab = visit("/")
    expect(tab.page.locator('[class*="st-key-entry-"]')).to_have_count(len(ALGORITHMS))
    title = ALGORITHMS["td3"].title
    tab.page.get_by_role("button", name=f"About {title}").click()
    expect(tab.page.get_by_test_id("stPopoverBody")).to_contain_text("When it fails")
    expect(tab.page.locator(".katex-error")).to_have_count(0)
    tab.page.keyboard.press("Escape")
    tab.page.get_by_role("button", name=title, exact=True).click()
    expect(tab.view.locator(".rl-arm h3")).to_have_text([title])
    tab.until("playing")
    assert "/continuous" in tab.page.url


def test_a_blackboard_example_is_drawn_and_solved(visit):
    tab = visit("/tabular").until("paused")
    tab.unfold("Map")
    tab.upload(CLEAN.replace("home", "<b>home"))
    tab.choose("Algorithm", "Value iteration")
    tab.full_speed()
    tab.press("Play")
    tab.until("finished").press("Table")
    expect(tab.view.get_by_role("row").nth(1)).to_contain_text("<b>home5.545")
