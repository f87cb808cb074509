"""Distributed PPO: with its workers in this process, in processes that the run starts, and under torchrun."""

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

from rlcore.algorithms.dppo import run as dppo
from rlcore.core.model import TrainingError
from rlcore.deep.distributed.parameters import load_parameters, parameters_of
from rlcore.storage import run_state
from tests.deep.tiny import learner, lockstep
from tests.deep.tiny_distributed import SMALL, InlineWorkerPool, Spoiled, learned

SETTINGS = SMALL | {"epochs": 2, "batch_size": 4, "learning_rate_end": 0.0}
SCRIPT = f"""
import json, os, sys, rlcore
settings = {{name: value for name, value in {SETTINGS}.items() if name != "workers"}}
run = rlcore.train("dppo", "CartPole-v1", seeds=2, episodes=9, **settings)
results = [run.episodes.values.tolist(), run.agent(1).probabilities([0.1, 0, 0.1, 0]).tolist()]
open(f"{{sys.argv[1]}}/{{os.environ['RANK']}}.json", "w").write(json.dumps(results))
"""


@pytest.fixture
def inline(monkeypatch):
    monkeypatch.setattr(dppo, "WorkerPool", InlineWorkerPool)


@pytest.mark.parametrize("workers", [2, 3])
def test_an_update_is_that_of_one_process_on_the_joined_rollout(inline, workers):
    plain = {"optimiser": "sgd", "learning_rate_end": None, "normalise_observations": True, "entropy_bonus": 0.1}
    settings = SMALL | plain | {"epochs": 2, "batch_size": 99, "workers": workers}
    with closing(learner("dppo", "CartPole-v1", (0, 1), steps=999, **settings)) as subject:
        subject.advance(50 * workers - 1)  # one step short of the fifth update
        del settings["workers"]
        alone = learner("ppo", "CartPole-v1", (0, 1), steps=999, **settings | {"n_envs": 2 * workers})
        alone.warm_up()
        before = learned(subject)
        for loop, mirror in zip(alone.loops, subject.loops, strict=True):
            load_parameters(loop, parameters_of(mirror))
        subject.advance(1)
        team = subject.worker_pool.workers
    for seed, loop in enumerate(alone.loops):
        rollouts = [worker.loops[seed].buffer.steps for worker in team]
        assert not np.array_equal(rollouts[0].obs, rollouts[1].obs)
        for joined, *fields in zip(loop.buffer.steps, *rollouts, strict=True):  # as environments that take turns
            joined[:] = np.concatenate([f.reshape(5, 2, *f.shape[1:]) for f in fields], 1).reshape(joined.shape)
        loop.buffer.counts["filled"] = 10 * workers
        loop.learn()
    assert all(np.array_equal(learned(worker), learned(subject)) for worker in team)
    assert (np.abs(learned(subject) - before)[:, :58].max(axis=1) > 1e-4).all()  # the actor's weights
    np.testing.assert_allclose(learned(subject), learned(alone), atol=2e-7, rtol=1e-6)


def test_a_seed_that_stops_in_one_worker_leaves_no_other_waiting(inline):
    with closing(learner("dppo", lambda: Spoiled(60), (7,), steps=299, **SETTINGS)) as subject:
        subject.advance(299)
    assert subject.notices[0].startswith("Seed 7 stopped at step 236: its environment returned a reward of nan")
    wild = {"optimiser": "sgd", "learning_rate": 10.0, "max_gradient_norm": None, "scale_rewards": False}
    with closing(learner("dppo", "Pendulum-v1", (0, 1), steps=4000, **SMALL | wild)) as subject:
        subject.advance(4000)
    assert ["it diverged" in notice for notice in subject.notices] == [True, True]


def test_workers_connect_on_this_machine_only_and_a_death_is_reported():
    with closing(learner("dppo", "CartPole-v1", (0, 1), steps=999, **SMALL)) as subject:
        subject.advance(119)
        workers = [psutil.Process(process.pid) for process in subject.worker_pool.processes]
        links = [link for worker in workers for link in worker.net_connections()]
        assert {(link.laddr.ip, link.status) for link in links} == {("127.0.0.1", psutil.CONN_ESTABLISHED)}
        seeds, until = np.arange(2), np.full(2, 120)
        subject._gather_reports("play", seeds, until)
        workers[1].send_signal(signal.SIGKILL)
        with pytest.raises(TrainingError, match=r"Worker 2 of 2 .* died by signal 9"):
            subject._gather_reports("update", seeds, until)  # the first waits in vain for its partner
        assert not any(worker.is_running() for worker in workers)
        with pytest.raises(TrainingError, match="Worker 2 of 2"):
            subject.advance(1)
    assert np.isfinite(learned(subject)).all()


def test_a_run_that_is_saved_while_one_worker_waits_with_a_full_rollout_goes_on_exactly():
    with closing(lockstep("dppo", "CartPole-v1", (0, 1), steps=200, **SETTINGS)) as whole:
        whole.advance(39)
        state = run_state.copy_of(whole, 10**9)
        assert state.arrays["arms/0/workers/0/rollout/filled"].tolist() == [10, 10]
        whole.advance(200)
    with closing(run_state.restore(state)) as continued:
        run_state.carry_on(continued)
        continued.advance(200)
    assert np.array_equal(learned(continued.learners[0]), learned(whole.learners[0]))


def test_torchrun_gives_the_numbers_of_a_watched_run_in_pieces(tmp_path):
    (tmp_path / "train.py").write_text(SCRIPT)
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    launcher = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2", "--master-addr=127.0.0.1"]
    addresses = psutil.net_if_addrs()
    loopback = next(name for name in addresses if any(each.address == "127.0.0.1" for each in addresses[name]))
    variables = os.environ | {"GLOO_SOCKET_IFNAME": loopback, "PYTHONPATH": str(Path(__file__).parents[2])}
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
