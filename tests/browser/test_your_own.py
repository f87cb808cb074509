"""`rl-playground --env --algorithm`, as a student would start it."""

from playwright.sync_api import expect

from tests.browser.driving import LAUNCHER, ROOT, serve


def test_a_students_algorithm_in_their_own_environment(visit, tmp_path):
    example = (ROOT / "examples/my_env.py").read_text(encoding="utf-8")
    (env := tmp_path / "my_env.py").write_text(
        example.replace("-1.0,", "-1.0 / (self.strokes != 9),"), encoding="utf-8"
    )
    with serve((*LAUNCHER, "--env", str(env), "--algorithm", "examples/my_agent.py")) as server:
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
        tab.close()
        assert "Traceback" not in server.log.read_text()
