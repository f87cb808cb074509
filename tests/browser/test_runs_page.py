"""Saved runs, from Python to the Runs page to a playground and back."""

from playwright.sync_api import expect

import rlcore
from rlcore.storage import store
from tests.browser.driving import counters, serve, wait_until
from tests.helpers import same_numbers

NAME = "<img src=x> **mine**"


def test_upload_continue_save_overlay_download_and_delete(visit, empty_store, tmp_path):
    first = rlcore.train("sarsa", "cliff", episodes=20)
    longer = first.resume(episodes=20)
    with serve() as server:
        tab = visit("/runs", at=server)
        page = tab.page

        def press(name):
            page.get_by_role("button", name=name).last.click()

        expect(page.get_by_role("heading", name="No saved runs yet")).to_be_visible()
        page.locator("input[type=file]").set_input_files(first.save(tmp_path / "sent.rlrun", name=NAME))
        expect(page.get_by_role("heading", name=NAME)).to_be_visible()

        press("Continue")
        tab.until("playing").full_speed()
        expect(tab.until("finished").view).to_contain_text(counters(40, longer.episodes["step"].iloc[-1]))
        press("Save")
        page.get_by_label("Name", exact=True).fill("longer")
        press("Save run")
        (empty_store / "broken.rlrun").write_text("not a run")
        page.get_by_role("link", name="See your saved runs").click()
        expect(page.locator(".rl-saved")).to_have_count(3)
        expect(page.locator(".rl-saved", has_text="broken.rlrun")).to_contain_text("Cannot be opened")

        for name in ("mine", "longer"):
            row = page.locator('[class*="st-key-saved-"]', has_text=name)
            row.locator("label").click()
            expect(row.get_by_role("checkbox")).to_be_checked()
            expect(page.locator(".rl-run-heading")).to_contain_text("mine" if name == "mine" else "2 runs, overlaid")
        expect(page.locator(".legendtext")).to_have_text([NAME, "longer"])

        page.get_by_role("button", name="longer", exact=True).click()
        expect(page.get_by_role("heading", name="longer")).to_be_visible()
        expect(page.locator(".rl-saved[aria-current=true]")).to_have_count(1)
        expect(page.get_by_role("button", name="longer", exact=True)).to_be_focused()
        expect(page.get_by_label("Learning curves. SARSA ends at")).to_be_visible()
        with page.expect_download() as download:
            press("Download")
        assert same_numbers(rlcore.load(download.value.path()), longer)
        press("Delete")
        expect(page.get_by_role("dialog")).to_contain_text("longer")
        assert len(store.entries()) == 3
        press("Yes, delete")
        wait_until(lambda: {entry.title for entry in store.entries()} == {NAME, "broken.rlrun"})
        tab.close()  # before its server stops, or it would log the lost connection
        assert "Traceback" not in server.log.read_text()
