"""Every learner gives the same numbers in the native engine as in eager torch, and its presets run natively."""

from contextlib import closing
from typing import Literal, get_args, get_origin

import numpy as np
import pytest

from rlcore.algorithms.pairing import fits
from rlcore.core.algorithm import ALGORITHMS
from rlcore.core.grid import Grid
from rlcore.core.state_io import StateIO
from rlcore.deep.nn import optimiser
from rlcore.deep.nn.networks import Network
from rlcore.envs.environment import identify
from tests.deep.native.replaying import Draw, assert_same
from tests.deep.tiny import DEEP, learner, learners

GRID = Grid(rows=("S..", ".#G"), time_limit=7)
WORLDS = {
    "discrete": ("CartPole-v1", {}),
    "masked": ("maximisation-bias", {}),
    "continuous": ("puck", {}),
    "table": (GRID, {}),
    "pixels": (GRID, {"pixels": True}),
}
# Each switch and each choice is drawn, and these numbers.
NUMBERS = {
    "gamma": (0.9, 0.99, 1.0),
    "hidden": ((), (9,), (17, 8)),
    "learning_rate": (0.003,),
    "learning_rate_end": (None, 0.001),
    "max_gradient_norm": (None, 0.1),
    "epsilon": (0.5,),
    "n_step": (1, 3),
    "random_hold": (1, 3),
    "learning_starts": (12,),
    "train_every": (2, 3),
    "gradient_steps": (1, 2),
    "target_every": (5,),
    "batch_size": (5, 8, 19),
    "atoms": (7, 21),
    "policy_delay": (1, 2),
    "n_envs": (1, 2, 3),
    "rollout_steps": (3, 4),
    "epochs": (1, 2),
    "lam": (0.0, 0.8),
    "entropy_bonus": (0.0, 0.05),
    "replay_rollouts": (0, 2),
    "cg_steps": (1, 3),
    "batch_episodes": (1, 2),
    "max_wait": (5, 9),
    "population": (2, 3),
    "trials": (1,),
    "tilings": (3, 8),
}
STEPS = 30


def drawn_settings(algorithm, draw):
    settings = {}
    for name, field in ALGORITHMS[algorithm].settings.model_fields.items():
        if name in NUMBERS:
            settings[name] = draw.one_of(*NUMBERS[name])
        elif field.annotation is bool and name != "pixels":
            settings[name] = draw.one_of(True, False)
        elif get_origin(field.annotation) is Literal and name != "device":
            settings[name] = draw.one_of(*get_args(field.annotation))
    return settings


def suits(algorithm, world):
    env, options = WORLDS[world]
    return fits(algorithm, identify(env)[0]) and options.keys() <= ALGORITHMS[algorithm].settings.model_fields.keys()


def _cases():
    for algorithm in (name for name in DEEP if not ALGORITHMS[name].switches):
        for world in WORLDS:
            if suits(algorithm, world):
                has_many = algorithm == "dqn" or ALGORITHMS[algorithm].actions == "continuous"
                yield from ((algorithm, world, trial) for trial in range(4 if has_many else 1))


def trained(algorithm, env, settings):
    """Whether it ran natively, all that it would save, the terms of its latest update, and its curves."""
    with closing(learner(algorithm, env, steps=2 * STEPS, **settings)) as subject:
        for network in (each for each in learners(subject)[0].modules() if isinstance(each, Network)):
            network.weights += 0.1 * Draw(0).normal(network.weights.shape)  # last layers start at 0, which hides much
        subject.watch({})
        subject.advance(STEPS)
        assert (subject.notices, subject.updates[0] > 0) == ([], True)
        subject.declare_state(io := StateIO())
        curves = {name: subject.points()[name] for name in subject.measures}
        return subject._programs.are_native, io.arrays, subject.record().terms, curves


@pytest.mark.parametrize(("algorithm", "world", "trial"), list(_cases()))
def test_state_terms_and_curves_are_those_of_eager_torch(algorithm, world, trial, monkeypatch):
    env, options = WORLDS[world]
    settings = drawn_settings(algorithm, Draw(trial, *(algorithm + world).encode())) | options
    monkeypatch.setattr(optimiser, "_EPSILON", 1e-3)  # or Adam makes a whole step of a gradient's rounding error
    monkeypatch.setenv("RLCORE_EAGER", "0")
    is_native, *native = trained(algorithm, env, settings)
    monkeypatch.setenv("RLCORE_EAGER", "1")
    is_native_too, *eager = trained(algorithm, env, settings)
    assert (is_native, is_native_too) == (True, False), settings
    for found, expected in zip(native, eager, strict=True):
        assert_same(found, expected, 3e-4, f"with {settings}")
    for name, expected in eager[0].items():
        assert expected.dtype.kind == "f" or np.array_equal(native[0][name], expected), name


def test_a_growing_rollout_of_one_step_is_not_normalised_in_either(monkeypatch):
    settings = {"n_envs": 1, "rollout_steps": 1, "replay_rollouts": 2, "normalise_advantages": True}
    for is_eager in "01":
        monkeypatch.setenv("RLCORE_EAGER", is_eager)
        with closing(learner("a2c", "CartPole-v1", steps=9, importance_weights=False, **settings)) as subject:
            subject.watch({})
            subject.advance(1)
            assert subject.record()("weight") == subject.record()("advantage") != 0


@pytest.mark.parametrize("algorithm", DEEP)
def test_presets_run_natively(algorithm, monkeypatch):
    monkeypatch.delenv("RLCORE_EAGER", raising=False)
    worlds = [env for env in ("CartPole-v1", "Pendulum-v1", "cliff", "catch") if fits(algorithm, env)]
    for at, env in enumerate(worlds):
        with closing(learner(algorithm, env, steps=1000)) as subject:
            if at % 2:
                subject.watch({})
            subject.warm_up()
            assert subject._programs.are_native, env
    assert worlds
