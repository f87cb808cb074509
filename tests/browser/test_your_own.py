"""`rl-playground --env --algorithm`, as a student would start it."""

import re

import pandas as pd
from playwright.sync_api import expect

from tests.browser.driving import LAUNCHER, ROOT, serve


def reload_after_a_failed_attempt(tab, file, text):
    reload = tab.sidebar.get_by_role("button", name="Reload")
    file.write_text(text.replace("class River", "clas River"), encoding="utf-8")
    reload.click()
    expect(tab.sidebar).to_contain_text("Nothing was reloaded. Importing my_env.py raised SyntaxError")
    file.write_text(text, encoding="utf-8")
    expect(tab.sidebar).not_to_contain_text("SyntaxError")
    reload.click()
    tab.until("playing").press("Pause")
    expect(reload).to_have_count(0)


def test_a_students_algorithm_in_their_own_environment(visit, tmp_path):
    example = (ROOT / "examples/my_env.py").read_text(encoding="utf-8")
    (env := tmp_path / "my_env.py").write_text(
        example.replace("-1.0,", "-1.0 / (self.strokes != 9),"), encoding="utf-8"
    )
    own = "--env", str(env), "--algorithm", "examples/my_agent.py", "--compare-with", "examples/my_rule.py"
    with serve((*LAUNCHER, *own)) as server:
        tab = visit("/tabular", at=server).until("paused")
        expect(tab.view.locator(".rl-arm h3")).to_have_text("MySarsa")
        expect(tab.sidebar).to_contain_text("Row across to the jetty")
        tab.press("Play")
        expect(tab.until("error").view.locator(".rl-error")).to_contain_text("ZeroDivisionError")
        expect(tab.view.locator(".rl-error")).to_contain_text("my_env.py, line")
        # The boat's orange is in no palette: it can only have come from render().
        assert tab.view.locator(".rl-arm canvas").evaluate(
            """canvas => {
              const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
              return data.some((red, at) => at % 4 === 0 && red === 240 && data[at + 1] === 120 && data[at + 2] === 40);
            }"""
        )
        reload_after_a_failed_attempt(tab, env, example)
        expect(tab.view.get_by_role("img", name=re.compile(r"^Return.*my_rule.py: −9.7"))).to_be_visible()

        tab.sidebar.get_by_role("button", name="Trajectory").click()
        with tab.page.expect_download() as started:
            tab.page.get_by_role("button", name="Download CSV").click()
        first = pd.read_csv(started.value.path()).iloc[0]
        assert first[["obs(row)", "obs(column)", "reward"]].tolist() == [2, 0, -1]
        tab.close()
        assert "Traceback" not in server.log.read_text()
