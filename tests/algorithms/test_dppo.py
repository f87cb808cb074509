"""Distributed PPO in real processes: started by the run, and by torchrun."""

import json
import os
import signal
import socket
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import numpy as np
import psutil
import pytest
import torch

from rlcore.algorithms.dppo import dppo
from rlcore.core.model import TrainingError
from rlcore.deep.buffers.rollout_buffer import Steps
from tests.deep.tiny import learner
from tests.deep.tiny_distributed import SMALL, learned

SETTINGS = SMALL | {"epochs": 2, "batch_size": 4, "learning_rate_end": 0.0}
SCRIPT = f"""
import json, os, sys, rlcore
settings = {{name: value for name, value in {SETTINGS}.items() if name != "workers"}}
run = rlcore.train("dppo", "CartPole-v1", seeds=2, episodes=9, **settings)
results = [run.episodes.values.tolist(), run.agent(1).probabilities([0.1, 0, 0.1, 0]).tolist()]
open(f"{{sys.argv[1]}}/{{os.environ['RANK']}}.json", "w").write(json.dumps(results))
"""


def test_the_mean_gradient_is_that_of_one_process_on_the_joined_batch_and_a_death_is_reported():
    def of_workers(name):
        return subject.worker_pool.ask("__getattribute__", name).values()

    one_step = {"epochs": 1, "batch_size": 99, "max_gradient_norm": None, "entropy_bonus": 0.1}
    with closing(learner("dppo", "CartPole-v1", (0, 1), steps=999, **SMALL | one_step)) as subject:
        subject.advance(99)  # one step short of the fifth update
        alone = learner("ppo", "CartPole-v1", (0, 1), steps=999, **one_step, hidden=(8,), gamma=0.9, n_envs=4)
        dppo.load_parameters(alone.policy, dppo.parameters_of(subject.policy))
        subject.advance(1)
        first, second = (rollout.steps for rollout in of_workers("rollout"))
        gradients, theirs = ((each.actor.gradient, each.critic.gradient) for each in of_workers("policy"))

        def join(*fields):  # as four environments that take turns
            return np.concatenate([f.reshape(2, 5, 2, *f.shape[2:]) for f in fields], 2).reshape(
                2, 20, *fields[0].shape[2:]
            )

        alone.compute_gradient(alone.prepare([0, 1], Steps(*map(join, first, second)), np.ones((2, 20), bool)).batch)
        for ours, others, network in zip(gradients, theirs, (alone.policy.actor, alone.policy.critic), strict=True):
            assert torch.equal(ours, others)
            assert ours.abs().max() > 1e-3
            torch.testing.assert_close(ours, network.gradient, atol=1e-6, rtol=1e-4)
        assert not np.array_equal(first.observation, second.observation)

        workers = [psutil.Process(process.pid) for process in subject.worker_pool.processes]
        assert {link.laddr.ip for worker in workers for link in worker.net_connections()} == {"127.0.0.1"}
        subject.advance(19)
        subject.worker_pool.ask("play", subject._request({0: 120, 1: 120}))
        workers[1].send_signal(signal.SIGKILL)
        with pytest.raises(TrainingError, match=r"Worker 2 of 2 .* died by signal 9"):
            subject._ask("update", subject._request({0: 120, 1: 120}))  # the first waits in vain for its partner
        assert not any(worker.is_running() for worker in workers)
        with pytest.raises(TrainingError, match="Worker 2 of 2"):
            subject.advance(1)
    assert np.isfinite(learned(subject)).all()


def test_torchrun_gives_the_numbers_of_a_watched_run_in_pieces(tmp_path):
    (tmp_path / "train.py").write_text(SCRIPT)
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    launcher = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2", "--master-addr=127.0.0.1"]
    variables = os.environ | dppo.on_loopback() | {"PYTHONPATH": str(Path(__file__).parents[2])}
    command = [*launcher, f"--master-port={port}", tmp_path / "train.py", tmp_path]
    subprocess.run(command, env=variables, check=True, timeout=300)

    with closing(learner("dppo", "CartPole-v1", (0, 1), episodes=9, **SETTINGS)) as subject:
        subject.watch({})
        while not subject.finished:
            subject.advance(7)
            subject.advance_episode(2)
            view = subject.look()
    rows = np.column_stack(list(subject.history.columns((0, 1)).values())).tolist()
    expected = [rows, subject.agent(1).probabilities([0.1, 0, 0.1, 0]).tolist()]
    assert len(rows) == 18
    assert [json.loads((tmp_path / f"{rank}.json").read_text()) for rank in (0, 1)] == [expected] * 2
    assert sum(len(worker["x"]) for worker in view["workers"]) == 9
    assert len(view["ratios"]["ratio"]) == 10
    assert all(np.isfinite(subject.points()[name][:, -1]).all() for name in subject.measures)
    assert subject.last_update().lines[-1].name == "Policy loss"


def test_workers_must_match_torchruns_ranks(monkeypatch):
    monkeypatch.setenv("TORCHELASTIC_RUN_ID", "none")
    monkeypatch.setenv("WORLD_SIZE", "3")
    assert learner("dppo", "CartPole-v1", steps=9).settings.workers == 3
    with pytest.raises(ValueError, match="torchrun started 3 ranks"):
        learner("dppo", "CartPole-v1", steps=9, workers=2)
