"""Safe defaults and installation, on servers that these tests start."""

import subprocess
import sys
import zipfile

import psutil
import pytest
from playwright.sync_api import expect
from websockets.exceptions import ConnectionClosed, InvalidStatus
from websockets.sync.client import connect

from tests.browser.driving import ROOT, serve, status

SEND_BINARY = """({ parentElement: { liveView } }) => new Promise((resolve) => {
  const socket = new WebSocket(`ws://${location.host}${liveView.connection.path}`);
  socket.onopen = () => socket.send(new Uint8Array(1));
  socket.onclose = ({ code }) => resolve(code);
})"""


def test_it_listens_on_loopback_only(server):
    listening = [each.laddr.ip for each in psutil.Process(server.pid).net_connections() if each.status == "LISTEN"]
    assert listening == ["127.0.0.1"]


@pytest.mark.parametrize("path", ["/", "/tabular", "/rl/assets/app.css", "/_stcore/health"])
def test_the_host_header_is_checked(server, path):
    assert status(server.port, path, f"localhost:{server.port}") == 200
    assert status(server.port, path, "elsewhere.example") == 400


@pytest.mark.parametrize("path", ["/rl/live/token", "/_stcore/stream"])
def test_sockets_refuse_other_sites(server, path):
    with pytest.raises(InvalidStatus, match="403"):
        connect(f"ws://127.0.0.1:{server.port}{path}", origin="http://elsewhere.example", proxy=None).close()


def test_a_run_cannot_be_watched_without_its_token(server):
    with (
        connect(f"ws://127.0.0.1:{server.port}/rl/live/guess", proxy=None) as socket,
        pytest.raises(ConnectionClosed, match="4404"),
    ):
        socket.recv(10)


def test_the_wheel_runs_the_whole_app_outside_the_checkout(visit, tmp_path):
    subprocess.run([sys.executable, "-m", "build", "--wheel", "--no-isolation", "-o", tmp_path, ROOT], check=True)
    (wheel,) = tmp_path.glob("*.whl")
    assert {name.split("/")[0] for name in zipfile.ZipFile(wheel).namelist() if "dist-info" not in name} == {
        "rlcore",
        "rlui",
    }
    site = tmp_path / "site"
    subprocess.run(
        [sys.executable, "-m", "pip", "install", "--no-deps", "--no-index", "--target", site, wheel], check=True
    )
    with serve([site / "bin" / "rl-playground"], cwd=tmp_path, PYTHONPATH=str(site)) as installed:
        tab = visit("/", at=installed)
        tab.page.get_by_role("button", name="Try it yourself").click()
        expect(tab.until("playing").view.locator(".rl-arm")).to_have_count(2)
        assert status(installed.port, "/", "elsewhere.example") == 400
        assert list(site.glob("rlcore/tabular/**/*.nbi")), "the installed engine should be the one that ran"
        tab.close()


def test_a_binary_message_closes_the_live_socket_cleanly(visit):
    tab = visit("/tabular").until("paused")
    assert tab.view.evaluate(SEND_BINARY) == 1008
