"""Without a GPU: no learner mixes tensors of two devices. `test_gpu.py` is for machines that have one."""

from contextlib import closing

import numpy as np
import pytest
import torch

from rlcore.core.algorithm import ALGORITHMS
from rlcore.core.state_io import StateIO
from tests.deep.native.replaying import Draw, assert_same
from tests.deep.native.test_learners import WORLDS, drawn_settings, suits
from tests.deep.pretend_gpu import DEVICE, pretend_gpu
from tests.deep.tiny import DEEP, learner, learners

CASES = [
    (algorithm, world, trial)
    for algorithm in DEEP
    for world in ("masked", "continuous", "pixels")
    for trial in range(3 if ALGORITHMS[algorithm].actions == "continuous" else 1)
    if "device" in ALGORITHMS[algorithm].settings.model_fields
    and len(ALGORITHMS[algorithm].switches) != 1
    and suits(algorithm, world)
]


def test_the_pretend_gpu_refuses_what_a_real_one_would():
    with pretend_gpu():
        there, here = torch.ones(2, device=DEVICE), torch.ones(2)
        assert (there * here[0] + 1).tolist() == [2, 2]
        for mistake in (lambda: there + here, lambda: here[0].add_(there[0]), lambda: there.clamp(here[0])):
            with pytest.raises(RuntimeError, match="same device"):
                mistake()
        with pytest.raises((TypeError, RuntimeError)):
            there.numpy()


def train_save_and_restore(algorithm, env, settings):
    with closing(learner(algorithm, env, steps=10_000, **settings)) as subject:
        subject.watch({})
        subject.advance(16)
        assert subject.notices == []
        subject.look(), subject.last_update()
        subject.declare_state(saving := StateIO())
        restored = learner(algorithm, env, steps=10_000, **settings)
        restored.declare_state(StateIO(saving.arrays))
        restored.resume_episodes()
        restored.advance(4)
        seen = [subject.interface.environment.observation_space.sample()]
        return learners(subject)[0].device, saving.arrays, restored.agent(0), seen


@pytest.mark.parametrize(("algorithm", "world", "trial"), CASES)
def test_a_run_on_another_device_is_the_same_and_its_agent_comes_back(algorithm, world, trial, monkeypatch):
    env, options = WORLDS[world]
    settings = drawn_settings(algorithm, Draw(trial, *(algorithm + world).encode()))
    settings |= options | ALGORITHMS[algorithm].switches
    monkeypatch.setenv("RLCORE_EAGER", "1")
    _, expected, expected_agent, seen = train_save_and_restore(algorithm, env, settings)
    monkeypatch.delenv("RLCORE_EAGER")
    monkeypatch.setattr("rlcore.deep.learner.find_device", lambda name: DEVICE)
    with pretend_gpu():
        device, found, agent, _ = train_save_and_restore(algorithm, env, settings)
    assert device == DEVICE
    assert_same(found, expected)
    assert_same(agent.explain(seen), expected_agent.explain(seen))
    assert np.array_equal(agent.act(seen[0], greedy=False), expected_agent.act(seen[0], greedy=False))
