"""Workers start from any program, say why they failed, and never outlive their run."""

import gc
import os
import subprocess
import sys
import threading
import time
from pathlib import Path

import gymnasium as gym
import psutil
import pytest

from rlcore.core.model import TrainingError
from tests.deep.tiny import learner
from tests.deep.tiny_distributed import SMALL, learned

ONE = SMALL | {"workers": 1}

# It has no `__main__` guard, and its environment exists nowhere else. On its 30th step that gets stuck.
SCRIPT = """
import os, time, gymnasium as gym, rlcore
print("script", os.getpid(), flush=True)

class Stuck(gym.Env):
    observation_space, action_space, steps = gym.spaces.Discrete(1), gym.spaces.Discrete(2), 0
    def reset(self, *, seed=None, options=None):
        return 0, {}
    def step(self, action):
        self.steps += 1
        if self.steps == 30:
            print("stuck", os.getpid(), flush=True)
            time.sleep(600)
        return 0, 1.0, True, False, {}

gym.register("Stuck-v0", Stuck)
rlcore.train("a3c", lambda: gym.make("Stuck-v0"), workers=1, n_envs=1)
"""


def is_gone(process):
    for _ in range(600):
        try:
            if process.status() == psutil.STATUS_ZOMBIE:
                return True
        except psutil.NoSuchProcess:
            return True
        time.sleep(0.05)
    process.kill()
    return False


def test_a_script_runs_once_and_its_stuck_worker_ends_when_it_is_killed(tmp_path):
    (tmp_path / "script.py").write_text(SCRIPT)
    command = [sys.executable, tmp_path / "script.py"]
    variables = os.environ | {"PYTHONPATH": str(Path(__file__).parents[2])}
    with subprocess.Popen(
        command, env=variables, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    ) as parent:
        try:
            said = [parent.stdout.readline().split() for _ in range(2)]
            assert [words[0] for words in said] == ["script", "stuck"]
            worker = psutil.Process(int(said[1][1]))
            assert worker.ppid() == parent.pid
        finally:
            parent.kill()
    assert is_gone(worker)


def test_a_worker_shares_its_weights_rests_between_orders_and_ends_when_its_run_is_dropped():
    subject = learner("a3c", "CartPole-v1", (0, 1, 2), steps=999, **ONE)
    before = learned(subject)
    subject.advance(25)
    (process,) = subject.worker_pool.processes
    assert (learned(subject) != before).any(axis=1).all()
    shared = subject.shared.tobytes()
    time.sleep(0.2)
    assert (subject.updates, subject.shared.tobytes()) == ([2, 2, 2], shared)
    agent = subject.agent(0)
    del subject
    gc.collect()
    assert process.poll() == 0  # it left by itself, when its pipe closed
    assert agent.act([0, 0, 0, 0]) in (0, 1)


def test_a_failing_environment_is_reported_with_its_cause():
    def broken():
        return gym.wrappers.TransformReward(gym.make("CartPole-v1"), lambda reward: reward / 0)

    subject = learner("a3c", broken, steps=99, **ONE)
    with pytest.raises(TrainingError, match=r"Worker 1 of 1 .* failed: .*ZeroDivisionError") as caught:
        subject.advance(9)
    assert "in <lambda>" in caught.value.__notes__[0]
    assert subject.worker_pool.processes[0].poll() is not None


def test_what_cannot_reach_a_worker_is_refused_before_any_starts(monkeypatch):
    lock = threading.Lock()
    with pytest.raises(TrainingError, match="cannot be sent to a worker"):
        learner("a3c", lambda: lock and gym.make("CartPole-v1"), steps=9).advance(1)
    monkeypatch.setenv("RLCORE_WORKER", "1")
    with pytest.raises(TrainingError, match="A worker imported a module that starts a parallel run"):
        learner("a3c", "CartPole-v1", steps=9).advance(1)
