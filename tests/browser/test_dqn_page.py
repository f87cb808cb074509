import inspect
from pkgutil import resolve_name
from textwrap import dedent

from playwright.sync_api import expect

import rlcore
from rlcore.core.algorithm import ALGORITHMS
from rlcore.envs.catalogue import ENVIRONMENTS
from tests.browser.driving import counters, wait_until


def test_the_agent_plays_while_it_trains_and_the_numbers_are_pythons(visit):
    tab = visit("/dqn").until("paused")
    for title in ("Action values", "Return", "Value", "Exploration ε", "Replay buffer"):
        expect(tab.view.get_by_role("heading", name=title, exact=True)).to_be_visible()
    tab.unfold("More settings")
    tab.type("Steps", 3000)
    before = tab.pictures()
    tab.full_speed()
    tab.press("Play")
    expect(tab.until("finished").view.locator(".rl-counters")).to_contain_text("step 3,000")
    episodes = len(rlcore.train("dqn", "CartPole-v1", steps=3000).episodes)
    expect(tab.view.locator(".rl-counters")).to_have_text(counters(episodes, 3000))
    after = tab.pictures()
    assert after != before
    wait_until(lambda: tab.pictures() != after)  # it goes on playing

    picture = "canvas => canvas.toDataURL()"
    old_map = tab.view.locator(".rl-map canvas").evaluate(picture)
    tab.view.get_by_label("Horizontal axis", exact=True).select_option(label="cart speed")
    wait_until(lambda: tab.view.locator(".rl-map canvas").evaluate(picture) != old_map)

    held = tab.view.get_by_role("group", name="Other inputs")
    expect(held).to_contain_text("held at a typical visited state")
    held.get_by_label("Hold pole angle at").press("End")
    expect(held.locator(".rl-by-hand")).to_contain_text("0.21")


def test_the_source_tab_shows_the_whole_update_and_enlarges_to_fit_it(visit):
    tab = visit("/dqn").until("paused")
    tab.open("Source")
    lines = tab.view.locator(".rl-code").first.locator("div")
    source = dedent(inspect.getsource(resolve_name(ALGORITHMS["dqn"].learner).update))
    expect(lines).to_have_count(len(source.splitlines()))
    assert lines.all_text_contents() == source.splitlines()
    assert not any(lines.evaluate_all("all => all.map(line => line.offsetHeight > 30)")), "a line has wrapped"
    tab.press("Enlarge: The code")
    expect(lines.first).to_be_in_viewport()
    expect(lines.last).to_be_in_viewport()


def test_switches_bring_their_own_views(visit):
    tab = visit("/dqn").until("paused")
    tab.sidebar.get_by_text("Dueling", exact=True).click()
    expect(tab.view.locator(".rl-values:visible")).to_contain_text("V(s) =")
    tab.sidebar.get_by_text("Categorical (C51)").click()
    expect(tab.view.locator(".rl-values:visible")).to_contain_text("Return distributions")
    tab.sidebar.get_by_text("Experience replay").click()
    expect(tab.view.locator(".rl-replay")).to_be_hidden()


def test_every_kind_of_environment_starts_draws_and_resets(visit):
    tab = visit("/dqn").until("paused")
    tab.full_speed()
    # A tabular environment is drawn as on the Tabular page, whose test visits them all.
    tables = ["cliff", "maximisation-bias", "Taxi-v4", "Blackjack-v1"]
    for name in tables + [name for name, entry in ENVIRONMENTS.items() if entry.kind != "table"]:
        tab.choose("Environment", ENVIRONMENTS[name].title)
        tab.start_and_reset()


def test_a_replay_buffer_too_large_for_memory_is_refused(visit):
    tab = visit("/compare").until("paused")
    tab.choose("Algorithm 1", "DQN")
    tab.unfold("Hyperparameters")
    tab.type("Replay buffer size", 10**12)
    tab.unfold("Seeds and budget")
    tab.type("Steps", 10**7)
    tab.type("Seeds", 1000)
    expect(tab.until("error").view.get_by_role("alert")).to_contain_text("Lower buffer_size")


def test_networks_and_tables_as_arms(visit):
    tab = visit("/compare").until("paused")
    tab.choose("Algorithm 2", "Rainbow")
    tab.full_speed()
    tab.start_and_reset()
    tab.choose("Environment", "CartPole")
    expect(tab.view.locator(".rl-arm h3")).to_have_text(["Q-learning", "Rainbow"])
    tab.start_and_reset()
    tab.choose("Environment", "Acrobot")
    expect(tab.view.locator(".rl-arm h3")).to_have_text(["DQN", "PPO"])
    tab.start_and_reset()


def test_a_finished_network_is_reloaded_edited_rewound_and_trained_on(visit):
    tab = visit("/dqn").until("paused")
    tab.choose("Environment", ENVIRONMENTS["cliff"].title)
    tab.unfold("More settings")
    tab.type("Steps", 3000)
    tab.full_speed()
    tab.press("Play")
    tab.until("finished").page.reload()
    expect(tab.until("finished").view).to_have_attribute("data-clock", "3000")
    tab.slide("Discount γ", "ArrowLeft")
    tab.press("Wall")
    tab.drag((1, 5), (2, 5))
    tab.press("Keep going")
    expect(tab.view).to_have_attribute("data-clock", "6000")
    after = tab.until("finished").pictures()
    tab.view.get_by_role("slider", name="Timeline").press("Home")
    expect(tab.view).to_have_attribute("data-moment", "0")
    wait_until(lambda: tab.pictures() != after)
    expect(tab.view.get_by_role("alert")).to_be_hidden()
