"""On a machine with a GPU: every network trains there as it does on the CPU, and its agent comes back to the CPU."""

from contextlib import closing

import numpy as np
import pytest
import torch

import rlcore
from rlcore.algorithms.pairing import fits
from rlcore.algorithms.presets import preset_settings
from rlcore.core.algorithm import ALGORITHMS
from rlcore.core.experiment import Budget
from rlcore.training.live_run import LiveRun
from tests.helpers import experiment

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")

BRIEF = {"learning_starts": 50, "rollout_steps": 16, "n_envs": 2, "batch_size": 16, "epochs": 2, "population": 4}
PAIRS = [
    (name, world)
    for name, algorithm in ALGORITHMS.items()
    for world in ("CartPole-v1", "puck", "maximisation-bias", "catch")
    if "device" in algorithm.settings.model_fields and fits(name, world)
]


@pytest.mark.parametrize(("algorithm", "world"), PAIRS)
def test_a_short_run_ends_near_the_same_one_on_the_cpu(algorithm, world):
    brief = {name: value for name, value in BRIEF.items() if hasattr(preset_settings(algorithm, world), name)}
    seen, values = [rlcore.make(world).reset(seed=seed)[0] for seed in range(5)], {}
    for device in ("cpu", "auto"):
        plan = experiment(algorithm, env=world, seeds=(0, 1), device=device, **brief).but(budget=Budget(steps=100))
        with closing(LiveRun(plan)) as run:
            run.advance(100)
            [learner] = run.learners
            assert not [notice for notice in learner.notices if "stopped" in notice]
            update = learner.last_update()
            assert run.scene_builder.views([learner.look()])["arms"]
            assert update is None or np.isfinite([line.value for line in update.lines]).all()
            values[device] = learner.agent(1).explain(seen)
    for name, on_cpu in values["cpu"].items() if algorithm != "a3c" else ():
        assert values["auto"][name] == pytest.approx(on_cpu, rel=0.1, abs=0.1), name


@pytest.mark.parametrize(("algorithm", "world", "goal"), [("dqn", "catch", 0.9), ("ppo", "CartPole-v1", 400)])
def test_presets_learn_there(algorithm, world, goal):
    torch.cuda.reset_peak_memory_stats()
    before = torch.cuda.memory_allocated()
    run = rlcore.train(algorithm, world, seeds=3, device="cuda")
    assert torch.cuda.max_memory_allocated() > before
    assert np.median(run.evaluate(20).mean(axis=1)) >= goal
