"""Reading and checking an environment's action masks."""

import gymnasium as gym
import numpy as np
import pytest
from gymnasium import spaces

import rlcore
from rlcore.envs.environment import open_environment
from rlcore.envs.spaces.masks import MaskReader
from rlcore.envs.spaces.numbering import number_space
from rlcore.envs.user.guard import action_mask, sample_action
from tests.envs.masked import Shelves, ShelvesByMethod


def in_observation():
    space = spaces.Dict(shelf=spaces.Discrete(4), action_mask=spaces.MultiBinary(4))
    env = Shelves()
    env.info = dict
    return gym.wrappers.TransformObservation(env, lambda at: {"shelf": at, "action_mask": Shelves.LEGAL[at]}, space)


@pytest.mark.parametrize(
    "make",
    [
        Shelves,
        lambda: Shelves(list, start=-2),
        lambda: Shelves(lambda mask: np.array(mask, bool)),
        lambda: Shelves(lambda mask: np.array([mask], np.float32)),
        lambda: gym.wrappers.RecordEpisodeStatistics(gym.wrappers.TimeLimit(ShelvesByMethod(), 9)),
        in_observation,
    ],
)
def test_every_form_of_a_mask_is_read_alike(make):
    environment = open_environment(make)
    assert environment.has_masks
    env = environment.make()
    for seed in range(5):
        env.reset(seed=seed)
        masks = [action_mask(env)]
        for _ in range(3):
            env.step(sample_action(env))
            masks.append(action_mask(env))
        assert np.array(masks).dtype == bool
        assert np.array(masks).tolist() == [*Shelves.LEGAL[:3], [1, 1, 1, 1]]


@pytest.mark.parametrize(
    "env", ["Taxi-v4", lambda: gym.make("Taxi-v4"), "FrozenLake-v1", lambda: gym.make("Pendulum-v1")]
)
def test_taxi_keeps_its_textbook_rules_and_others_have_no_masks(env):
    environment = open_environment(env)
    made = environment.make()
    made.reset(seed=0)
    assert not environment.has_masks
    assert action_mask(made) is None


@pytest.mark.parametrize(
    ("space", "mask", "legal"),
    [
        (spaces.MultiDiscrete([2, 3]), [0, 1, 1, 0, 1], [[1, 0], [1, 2]]),
        (spaces.MultiDiscrete([2, 3], start=[5, 0]), ([0, 1], np.array([1, 0, 1])), [[6, 0], [6, 2]]),
        (spaces.MultiDiscrete([2, 3]), np.array([[0, 1, 0], [0, 0, 1]]), [[0, 1], [1, 2]]),
        (spaces.MultiDiscrete([2, 2]), [1, 0, 1, 1], [[0, 0], [0, 1]]),
        (spaces.MultiBinary(3), [1, 0, 0, 1, 1, 1], [[0, 1, 0], [0, 1, 1]]),
        (spaces.Dict(a=spaces.Discrete(2), b=spaces.Discrete(3)), {"b": [0, 0, 1], "a": [1, 0]}, [{"a": 0, "b": 2}]),
    ],
)
def test_actions_of_several_parts(space, mask, legal):
    actions = map(number_space(space).decode, np.flatnonzero(MaskReader(space).read(mask)))
    assert [np.asarray(action).tolist() for action in actions] == legal


@pytest.mark.parametrize(
    ("form", "words"),
    [
        (lambda mask: mask[:3], r"has 3 entries, but needs 4 .* reset\(\) \(masked.py, line \d+\)"),
        (lambda mask: [0, 1, 2, 3], "only True and False"),
        (lambda mask: np.where(mask, 0, -np.inf), "only True and False"),
        (lambda mask: {0, 1}, "must be a list or an array"),
        (lambda mask: mask if mask[0] else [0] * 4, r"allows no action, after the environment's step\(\)"),
        (lambda mask: mask if mask[0] else None, r"step\(\) gave no action mask"),
        (lambda mask: None if mask[0] else mask, r"reset\(\) gave no action mask"),
    ],
)
def test_a_bad_mask_is_named(form, words):
    def take_a_step():
        env = rlcore.make(lambda: Shelves(form))
        env.reset(seed=0)
        env.step(0)

    with pytest.raises(ValueError, match=words):
        take_a_step()
