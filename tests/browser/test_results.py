import pandas as pd
from playwright.sync_api import expect

import rlcore
from rlcore.exports import compare, export


def test_who_won_and_exports_are_of_the_run_on_screen(visit, tmp_path):
    tab = visit("/compare").until("paused")
    page, dialog = tab.page, tab.page.get_by_role("dialog")

    def download():
        expect(page.get_by_test_id("stApp")).to_have_attribute("data-test-script-state", "notRunning")
        with page.expect_download() as started:
            dialog.get_by_role("button", name="Download").click()
        return started.value

    ask = tab.sidebar.get_by_role("button", name="Who won?")
    expect(ask).to_be_in_viewport()
    ask.click()
    expect(dialog).to_contain_text("nothing to compare")
    page.keyboard.press("Escape")
    tab.full_speed()
    tab.press("Play")
    tab.until("finished")

    runs = [rlcore.train(algorithm, "cliff", seeds=100) for algorithm in ("q-learning", "sarsa")]
    ask.click()
    expect(dialog).to_contain_text("SARSA wins on training return")
    expect(dialog).to_contain_text(compare(runs).verdicts["steps"].measure.figures["SARSA"].text)
    expect(dialog.get_by_role("button", name="Update")).to_be_in_viewport()
    page.keyboard.press("Escape")

    tab.sidebar.get_by_role("button", name="Export").click()
    note = dialog.get_by_label("Note", exact=True)
    expect(note).to_be_visible()
    with tab.rerunning():  # a pause in typing sends it
        note.fill("By Ada")
    assert "By Ada" in download().path().read_text(encoding="utf-8")
    dialog.get_by_role("combobox", name="What to export").click()
    page.get_by_role("option", name="Episodes (CSV)").click()
    expect(dialog.get_by_role("combobox", name="Seed")).to_be_visible()
    table = download()
    assert table.suggested_filename == "comparison-episodes.csv"
    pd.testing.assert_frame_equal(pd.read_csv(table.path()), pd.read_csv(export(runs, tmp_path / "a.csv")))
    page.keyboard.press("Escape")
    tab.until("finished")

    offline = page.context.browser.new_page(offline=True)
    asked = []
    offline.on("request", lambda request: asked.append(request.url))
    offline.goto(url := export(runs, tmp_path / "a.html", "returns").as_uri())
    expect(offline.locator(".legendtext")).to_have_text(["Q-learning", "SARSA"])
    offline.close()
    assert asked == [url]
