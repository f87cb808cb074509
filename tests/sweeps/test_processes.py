"""Real worker processes, and what happens when they or their parent are cut off."""

import os
import signal
import subprocess
import sys
from functools import partial
from pathlib import Path

import gymnasium as gym
import psutil
import pytest

import rlcore
from rlcore.cli import main
from rlcore.core.cores import core_count
from rlcore.sweeps.running import sweep
from tests.browser.driving import ROOT, wait_until

pytestmark = pytest.mark.skipif(os.name != "posix", reason="it sends signals")
ENVIRONMENT = os.environ | {"PYTHONPATH": str(ROOT)}
CART_POLE = "sweep sarsa CartPole-v1 --vary alpha=0.1..0.5:8 --seeds 4 --steps 1500 --csv - --quiet --cores"

# No `if __name__ == "__main__"`, as in most students' scripts. Its environment stalls, so it never ends by itself.
UNGUARDED = """
import time, gymnasium as gym
from rlcore.sweeps.running import sweep
print("started", flush=True)

def stall(reward):
    print("working", flush=True)
    time.sleep(1000)

sweep("sarsa", lambda: gym.wrappers.TransformReward(gym.make("CartPole-v1"), stall), vary={"gamma": [1]}, cores=1)
"""


def gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_workers_neither_rerun_a_script_nor_outlive_it(tmp_path):
    (script := tmp_path / "script.py").write_text(UNGUARDED)
    with subprocess.Popen([sys.executable, script], env=ENVIRONMENT, stdout=subprocess.PIPE, text=True) as parent:
        try:
            lines = [parent.stdout.readline(), parent.stdout.readline()]
            family = psutil.Process(parent.pid).children(recursive=True)
        finally:
            parent.kill()
        assert lines == ["started\n", "working\n"]
        assert family
        wait_until(lambda: all(map(gone, family)))


def test_ctrl_c_stops_quietly_and_the_same_command_carries_on(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    words = CART_POLE.split()
    command = [sys.executable, "-m", "rlcore.cli", *words, "1"]
    heed = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)  # a background job, as in CI, is started deaf to it
    with subprocess.Popen(
        command, env=ENVIRONMENT, stderr=subprocess.PIPE, text=True, start_new_session=True, preexec_fn=heed
    ) as parent:
        wait_until(lambda: parent.poll() is not None or any("scores" in path.read_text() for path in Path().iterdir()))
        family = psutil.Process(parent.pid).children(recursive=True)
        os.killpg(parent.pid, signal.SIGINT)  # as a terminal does
        said = parent.communicate()[1]
    assert parent.returncode == 130
    assert said.startswith("Stopped.")
    assert len(said.splitlines()) == 1
    wait_until(lambda: all(map(gone, family)))

    assert main([*words, "2"]) == 0
    first_point = rlcore.train("sarsa", "CartPole-v1", alpha=0.1, seeds=4, steps=1500).episodes
    rows = capsys.readouterr().out.splitlines()[1:]
    assert float(rows[0].split(",")[2]) == pytest.approx(first_point.groupby("seed")["return"].mean().mean())
    assert [row.split(",")[5] for row in rows] == ["4"] * 8
    assert list(Path().iterdir()) == []


def test_a_crash_costs_one_job_and_a_networks_numbers_are_those_of_train(tmp_path):
    here, mark = os.getpid(), tmp_path / "crashed"

    def crashes_the_first_worker():
        if os.getpid() != here and not mark.exists():
            mark.touch()
            os._exit(3)
        return gym.make("CartPole-v1")

    options = {"steps": 250, "learning_starts": 100, "train_every": 10, "hidden": (16,)}
    with pytest.warns(RuntimeWarning, match="worker process died"):
        table = sweep("dqn", crashes_the_first_worker, vary={"gamma": [0.9]}, seeds=6, cores=1, by_seed=True, **options)
    episodes = rlcore.train("dqn", crashes_the_first_worker, gamma=0.9, seeds=[4, 5], **options).episodes
    assert table["score"][:4].isna().all()
    assert table["score"][4:].tolist() == episodes.groupby("seed")["return"].mean().tolist()


def test_a_worker_keeps_to_one_core(monkeypatch):
    monkeypatch.delenv("RLCORE_CORES", raising=False)

    def pays_its_cores():
        return gym.wrappers.TransformReward(gym.make("CartPole-v1", max_episode_steps=1), lambda _: core_count())

    table = sweep("sarsa", pays_its_cores, vary={"gamma": [0.9]}, seeds=2, episodes=3, cores=1, by_seed=True)
    assert table["score"].tolist() == [1, 1]
    assert "RLCORE_CORES" not in os.environ
