import re

import pytest
from playwright.sync_api import expect

from rlcore.lessons.course import COURSE_FOLDER, OPENING_SEED, read_folder, run_part
from rlui.locations import ASSETS_URL
from tests.browser.driving import LAUNCHER, serve

MARKUP = "![x](x.png) <img src=x.png>"
AXIS = """async ([assets, lines, options]) => {
  const axis = (await import(`${assets}/live/charts/axis.js`)).axisFor(lines, options);
  return { labels: axis.labels(2.5).map(([, text]) => text), first: axis.share(lines[0][0]) };
}"""


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    """Started as a teacher would, with a lesson whose first claim is false and a file that is broken."""
    folder = tmp_path_factory.mktemp("lessons")
    text = (COURSE_FOLDER / "04-cliff.toml").read_text(encoding="utf-8").replace("above =", "below =", 1)
    for words in ("Is the best path", "Both agents", "No difference", "Each step", "SARSA earns"):
        text = text.replace(words, MARKUP)
    (folder / "mine.toml").write_text(text, encoding="utf-8")
    (folder / "broken.toml").write_text("format = 1")
    command = (*LAUNCHER, "--lessons", str(folder))
    with serve(command, RLCORE_RUNS=str(tmp_path_factory.mktemp("progress"))) as running:
        yield running
        assert "Traceback" not in running.log.read_text()


def click(tab, name):
    tab.page.get_by_role("button", name=name).click()


def test_from_a_prediction_to_its_verdict_and_on_to_the_playground(visit):
    tab = visit("/lessons?lesson=04-cliff").until("paused")
    headline, cards = tab.page.locator(".lesson-headline"), tab.page.locator(".lesson-claim")
    expect(tab.page.locator(".katex-display")).to_be_visible()
    click(tab, "Q-learning")
    tab.until("playing")
    expect(headline).to_contain_text("Your prediction")
    expect(tab.page.get_by_role("button", name="Q-learning")).to_be_focused()
    click(tab, "Skip to the verdict")
    expect(headline).to_contain_text("while it still explores? You said “Q-learning”. The run says “SARSA”.")
    part = read_folder(COURSE_FOLDER).find("cliff").parts[0]
    for index, verdict in enumerate(run_part(part, range(OPENING_SEED, OPENING_SEED + part.seeds))):
        expect(cards.nth(index)).to_contain_text(verdict.interval.capitalize())
    view = tab.view.bounding_box()
    assert view["y"] + view["height"] <= 768

    first_seeds = headline.inner_text()
    click(tab, "Fresh seeds")
    expect(headline).to_contain_text(re.compile(r"seeds \d{5,}"))
    assert headline.inner_text() != first_seeds
    claims = tab.page.locator(".lesson-claims")
    judged = claims.inner_text()
    tab.press("Keep going")
    expect(tab.until("finished").view).to_contain_text("episode 2,000")
    expect(headline).to_contain_text("1,000 episodes")
    expect(claims).to_have_text(judged, use_inner_text=True)

    click(tab, "Open in the playground")
    expect(tab.page).to_have_url(re.compile("/compare"))
    expect(tab.view.locator(".rl-arm h3")).to_have_text(["Q-learning", "SARSA"])


def test_each_part_keeps_its_verdict_and_lessons_have_addresses(visit):
    tab = visit("/lessons?lesson=03-monte-carlo").until("paused")
    tab.full_speed()
    tab.press("Play")
    expect(tab.page.locator(".lesson-headline")).to_contain_text("The run says “TD”.")
    tab.page.get_by_text("Straight corridor").click()
    expect(tab.page.locator(".lesson-headline")).to_contain_text("Predict first")
    tab.page.get_by_test_id("stButtonGroup").get_by_text("Random walk").click()
    expect(tab.page.locator(".lesson-claim")).to_have_count(2)
    click(tab, "Next lesson")
    expect(tab.page).to_have_url(re.compile("lesson=04-cliff"))
    expect(tab.page.locator("h1")).to_contain_text("Is the best path")
    click(tab, "Lesson 4 of")
    tab.page.get_by_role("menuitem", name="2. Knowing the model: value and policy iteration").click()
    expect(tab.page).to_have_url(re.compile("lesson=02-planning"))


def test_an_axis_shows_every_line_and_at_least_two_labels(visit):
    page = visit("/lessons").page

    def axis(lines, **options):
        return page.evaluate(AXIS, [ASSETS_URL, lines, options])

    assert axis([[0.01, 0.02], [2, 5]], may_be_log=True)["labels"] == ["0.01", "0.1", "1", "10"]
    assert axis([[1, 2], [2, 5]], may_be_log=True, from_zero=True)["labels"][0] == "0"
    assert axis([[0.1] + [0.5] * 4 + [1] * 5], skip_start=True)["first"] > 0
    assert axis([[-900] + [-50] * 4 + [-20] * 5], skip_start=True)["first"] < 0
    assert len(axis([[0.6, 1.37]])["labels"]) > 1


def test_a_teachers_lesson_stays_text_and_is_judged_like_any_other(visit):
    tab = visit("/lessons?lesson=mine").until("paused")
    expect(tab.page.get_by_text("broken.toml: title: This is missing.")).to_be_visible()
    expect(tab.page.locator("h1")).to_contain_text(MARKUP)
    click(tab, MARKUP)
    click(tab, "Skip to the verdict")
    expect(tab.page.locator(".lesson-claim").first).to_contain_text(f"Contradicted {MARKUP}")
    expect(tab.page.locator(".lesson-headline")).to_contain_text("does not bear out")
    assert [address for address in tab.requests if "x.png" in address] == []
