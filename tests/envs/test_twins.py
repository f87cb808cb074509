"""When a twin may stand in for Gymnasium's environment. `tests/deep/envs/test_twin.py` compares their steps."""

from dataclasses import replace
from functools import wraps

import gymnasium as gym
import pytest
from gymnasium.envs.classic_control import AcrobotEnv, CartPoleEnv

from rlcore.envs.builtin import twins
from rlcore.envs.builtin.twins import twin_of
from rlcore.envs.environment import open_environment

NAMES = ["CartPole-v1", "MountainCar-v0", "MountainCarContinuous-v0", "Pendulum-v1", "Acrobot-v1"]


class Subclass(CartPoleEnv):
    pass


def twin(env):
    return twin_of(open_environment(env))


def test_each_of_the_five_has_its_own_and_other_environments_have_none():
    assert list(map(twin, NAMES)) == list(range(5))
    assert twin("catch") is None


@pytest.mark.parametrize(
    "make",
    [lambda: gym.make("CartPole-v1"), lambda: gym.Wrapper(gym.make("CartPole-v1")), Subclass, CartPoleEnv],
    ids=["function", "wrapper", "subclass", "class"],
)
def test_a_users_environment_has_none(make):
    assert twin(make) is None


@pytest.mark.parametrize(
    "change",
    [
        {"entry_point": Subclass},
        {"kwargs": {"sutton_barto_reward": True}},
        {"max_episode_steps": 7},
        {"entry_point": lambda: gym.wrappers.TransformReward(CartPoleEnv(), abs)},
    ],
    ids=["subclass", "option", "time limit", "wrapper"],
)
def test_an_id_that_was_registered_anew_has_none(change, monkeypatch):
    assert twin("CartPole-v1") == twins.CARTPOLE
    with monkeypatch.context() as patch:
        patch.setitem(gym.registry, "CartPole-v1", replace(gym.registry["CartPole-v1"], **change))
        assert twin("CartPole-v1") is None
    assert twin("CartPole-v1") == twins.CARTPOLE


@pytest.mark.parametrize("before_import", [False, True])
@pytest.mark.parametrize("method", ["__init__", "reset", "step"])
def test_a_class_with_a_patched_method_has_none(method, before_import, monkeypatch):
    """Such a patch could change what a few trial steps never reach, such as the edge of the track."""
    assert twin("CartPole-v1") == twins.CARTPOLE
    original = getattr(CartPoleEnv, method)
    monkeypatch.setattr(CartPoleEnv, method, wraps(original)(lambda *args, **kwargs: original(*args, **kwargs)))
    if before_import:
        monkeypatch.setattr(twins, "_AS_IMPORTED", twins._definitions())
    assert twin("CartPole-v1") is None


def test_a_class_with_a_patched_constant_has_none(monkeypatch):
    assert twin("Acrobot-v1") == twins.ACROBOT
    monkeypatch.setattr(AcrobotEnv, "MAX_VEL_1", 5.0)
    assert twin("Acrobot-v1") is None


def test_a_version_with_other_dynamics_has_none(monkeypatch):
    monkeypatch.setattr(AcrobotEnv, "LINK_MASS_1", 1.1)
    monkeypatch.setattr(twins, "_AS_IMPORTED", twins._definitions())
    assert twin("Acrobot-v1") is None
