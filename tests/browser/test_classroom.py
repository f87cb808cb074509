"""A server for others, on loopback."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from contextlib import AsyncExitStack

import pytest
from playwright.sync_api import expect

import rlcore
from tests.browser.driving import classroom_command, serve
from tests.browser.visiting import new_cookie, visiting

NETWORKS = 2  # that may train at once


@pytest.fixture(scope="module")
def classroom(tmp_path_factory):
    runs = tmp_path_factory.mktemp("runs")
    rlcore.train("sarsa", "cliff", episodes=5).save(runs / "teachers.rlrun", name="The teacher's")
    with serve(classroom_command(networks=NETWORKS), RLCORE_RUNS=str(runs)) as server:
        yield server
        assert "Traceback" not in server.log.read_text()


def test_each_visitor_sees_only_their_own_runs(visit, classroom):
    tab = visit("/tabular", at=classroom).until("paused")
    tab.press("Step")
    expect(tab.view).to_have_attribute("data-clock", "1")
    tab.page.get_by_role("button", name="Save").last.click()
    tab.page.get_by_label("Name", exact=True).fill("Mine")
    tab.page.get_by_role("button", name="Save run").last.click()
    expect(tab.page.get_by_text("Saved at step 1.")).to_be_visible()
    tab.page.reload()
    expect(tab.view).to_have_attribute("data-clock", "1")

    tab.page.goto(classroom.url + "/runs")
    expect(tab.page.locator(".rl-saved")).to_have_count(1)
    expect(tab.page.locator(".rl-saved")).to_contain_text("Mine")
    tab.page.context.clear_cookies()
    tab.page.reload()
    expect(tab.page.get_by_role("heading", name="No saved runs yet")).to_be_visible()


def test_a_browser_that_has_the_page_in_its_cache_gets_a_cookie_too(classroom):
    assert new_cookie(classroom.port, **{"If-Modified-Since": "Fri, 01 Jan 2100 00:00:00 GMT"}).startswith("rl-visitor")


def test_networks_past_the_limit_wait_and_then_get_their_turn(classroom):
    async def crowd():
        async with AsyncExitStack() as visits:
            visitors = []
            for _ in range(NETWORKS + 1):
                visitors.append(visitor := await visits.enter_async_context(visiting(classroom.port, "dqn")))
                await visitor.send("speed", speed=1)
            for visitor in visitors:
                await visitor.send("play")
            last = visitors[-1]
            await last.seeing(lambda: last.status["waiting"] == "Waiting for a turn: yours is next.")
            clock = last.status["clock"]
            await last.seeing(lambda: last.status["clock"] > clock)
            return [error for visitor in visitors for error in visitor.errors]

    with ThreadPoolExecutor(1) as pool:  # Playwright's event loop has this thread
        assert pool.submit(asyncio.run, crowd()).result() == []
