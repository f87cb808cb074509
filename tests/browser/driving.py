"""Start the app on loopback and use it as a person would. The benchmarks share this."""

import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import closing, contextmanager
from dataclasses import dataclass
from http.client import HTTPConnection
from pathlib import Path

import psutil
from playwright.sync_api import expect
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg

ROOT = Path(__file__).parents[2]
LAUNCHER = ("-c", "from rlui.launcher import main; main()")
PATIENCE_MS = 90_000  # a cold cache compiles for a while
expect.set_options(timeout=PATIENCE_MS)

_SLID_OPEN = """({ parentElement: details }) =>
  details.open && !details.getAnimations().length && details.scrollHeight <= details.clientHeight + 1"""


@dataclass
class Server:
    port: int
    process: subprocess.Popen
    log: Path

    @property
    def pid(self):
        return self.process.pid

    @property
    def url(self):
        return f"http://127.0.0.1:{self.port}"


@contextmanager
def serve(command=("-m", "streamlit", "run", "app.py"), cwd=ROOT, **environment):
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    environment = {**os.environ, "STREAMLIT_SERVER_PORT": str(port), "STREAMLIT_SERVER_HEADLESS": "true", **environment}
    with tempfile.TemporaryDirectory() as folder, (log := Path(folder, "log")).open("w") as output:
        environment.setdefault("RLCORE_RUNS", str(Path(folder, "runs")))
        process = subprocess.Popen([sys.executable, *command], cwd=cwd, env=environment, stdout=output, stderr=output)
        try:
            wait_until(lambda: process.poll() is not None or _listening(port))
            assert process.poll() is None, log.read_text()
            assert status(port, "/_stcore/health", "localhost") == 200
            yield Server(port, process, log)
        finally:
            process.terminate()
            process.wait(30)


def classroom_command(**limits):
    """For `serve`: a classroom with these limits in place of the usual ones."""
    change = f"quotas.CLASSROOM = replace(quotas.CLASSROOM, **{limits})"
    program = f"from dataclasses import replace; from rlcore.live.resources import quotas; {change}; {LAUNCHER[1]}"
    return ["-c", program, "--classroom"]


def cpu_seconds(server):
    return sum(psutil.Process(server.pid).cpu_times()[:2])


def status(port, path, host):
    with closing(HTTPConnection("127.0.0.1", port)) as connection:
        connection.request("GET", path, headers={"Host": host})
        return connection.getresponse().status


def _listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE_MS / 1000
    while not condition():
        assert time.monotonic() < deadline, "waited too long"
        time.sleep(0.02)


def launch(playwright, *arguments):
    """The Chromium on PATH, or else Playwright's own."""
    found = filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome")))
    return playwright.chromium.launch(executable_path=next(found, None), args=arguments)


def counters(episodes, steps):
    return f"episode {episodes:,} · step {steps:,}"


class Tab:
    def __init__(self, browser, url, **options):
        """Given a context in place of a browser, it shares that context's cache."""
        viewport = options.pop("viewport", {"width": 1366, "height": 768})
        self.page = browser.new_page(**options)
        self.page.set_viewport_size(viewport)
        self.page.set_default_timeout(PATIENCE_MS)
        self.errors, self.requests = [], []
        self.page.on("console", lambda message: message.type == "error" and self.errors.append(message.text))
        self.page.on("pageerror", lambda error: self.errors.append(error.stack))
        self.page.on("request", lambda request: self.requests.append(request.url))
        self._reruns_asked = self._reruns_answered = 0
        self.page.on("websocket", self._count_reruns)
        self.page.goto(url)
        self.view = self.page.locator(".rl-live")
        self.sidebar = self.page.get_by_test_id("stSidebar")

    def close(self):
        self.page.close()

    def until(self, state):
        expect(self.view).to_have_attribute("data-state", state)
        return self

    def press(self, name):
        self.view.get_by_role("button", name=name, exact=True).click()

    def open(self, name):
        self.view.get_by_role("tab", name=name).click()

    def full_speed(self):
        self.view.get_by_label("Speed", exact=True).press("End")
        expect(self.view).to_contain_text("full speed")

    def choose(self, label, option):
        box = self.sidebar.get_by_role("combobox", name=label, exact=True)
        if box.input_value() == option:
            return
        with self.rerunning():
            wait_until(lambda: self._try_to_choose(box, option))

    def _try_to_choose(self, box, option):
        """A scroll closes the menu, and the page may still be scrolling the box into view."""
        box.click()
        box.fill(option)
        choice = self.page.get_by_role("option", name=option, exact=True)
        wait_until(lambda: choice.count() or box.get_attribute("aria-expanded") == "false")
        return choice.evaluate_all("found => found.map(option => option.click()).length")

    def type(self, label, text):
        box = self.sidebar.get_by_label(label, exact=True)
        if box.input_value() == str(text):
            return
        with self.rerunning():
            box.fill(str(text))
            box.press("Enter")

    def slide(self, label, key):
        with self.rerunning():
            self.sidebar.get_by_role("slider", name=label).press(key)

    def unfold(self, label):
        summary = self.sidebar.locator("summary").filter(has_text=label).first
        summary.click()
        wait_until(lambda: summary.evaluate(_SLID_OPEN))

    def upload(self, text):
        file = {"name": "map.txt", "mimeType": "text/plain", "buffer": text.encode()}
        with self.rerunning():
            self.sidebar.locator("input[type=file]").set_input_files(file)

    @contextmanager
    def rerunning(self):
        """Around what reruns the script. It ends once the page has asked for a rerun and the server has finished it."""
        asked, app = self._reruns_asked, self.page.get_by_test_id("stApp")
        yield
        wait_until(lambda: app.count() and self._reruns_answered > asked)  # events arrive only during a call
        expect(app).to_have_attribute("data-test-script-state", "notRunning")
        expect(self.view.locator(".rl-state")).not_to_contain_text("Preparing")

    def _count_reruns(self, socket):
        def sent(frame):
            self._reruns_asked += BackMsg.FromString(frame).HasField("rerun_script")

        def received(frame):
            message = ForwardMsg.FromString(frame)
            if message.HasField("script_finished") and message.script_finished != ForwardMsg.FINISHED_EARLY_FOR_RERUN:
                self._reruns_answered = self._reruns_asked

        if socket.url.endswith("/_stcore/stream"):
            socket.on("framesent", sent)
            socket.on("framereceived", received)

    @property
    def clock(self):
        return int(self.view.get_attribute("data-clock"))

    def pictures(self):
        return self.view.locator(".rl-arm canvas").evaluate_all("all => all.map(canvas => canvas.toDataURL())")

    def start_and_reset(self, unchanging=()):
        """The picture of every arm must change, except those at these places."""
        before = self.until("paused").pictures()
        self.press("Play")
        wait_until(lambda: self.clock > 0)
        watched = [place for place in range(len(before)) if place not in unchanging]
        wait_until(lambda: (now := self.pictures()) and all(now[place] != before[place] for place in watched))
        self.press("Reset")
        expect(self.view).to_have_attribute("data-clock", "0")

    def drag(self, start, end, shape=(4, 12)):
        """Drag across the first environment, from one (row, column) to another."""
        box = self.view.locator(".rl-arm canvas").first.bounding_box()
        size = int(min(box["width"] / shape[1], box["height"] / shape[0]))
        for (row, column), then in ((start, self.page.mouse.down), (end, self.page.mouse.up)):
            x = box["x"] + box["width"] / 2 + (column + 0.5 - shape[1] / 2) * size
            self.page.mouse.move(x, box["y"] + box["height"] / 2 + (row + 0.5 - shape[0] / 2) * size)
            then()
