"""Spaces, catalogue environments, extras and wrong pairings."""

import gymnasium as gym
import numpy as np
import pytest
import torch
from gymnasium import spaces
from gymnasium.utils.env_checker import check_env

import rlcore
from rlcore.algorithms.pairing import fits, require_fit
from rlcore.algorithms.presets import preset_settings
from rlcore.cli import main
from rlcore.core.algorithm import ALGORITHMS
from rlcore.core.experiment import Arm
from rlcore.deep.nn.inputs import Inputs
from rlcore.envs.catalogue import ENVIRONMENTS
from rlcore.envs.environment import open_environment
from rlcore.envs.spaces.encoding import encoder_for, number_actions
from tests.deep.tiny import QUICK, Strict, learner

SPACES = [
    spaces.Discrete(3, start=5),
    spaces.Box(-np.inf, np.inf, (2, 3), np.float64),
    spaces.Box(-1, 1, ()),
    spaces.MultiDiscrete([2, 3], start=[1, -1]),
    spaces.Tuple([spaces.Discrete(2, start=3), spaces.Box(0, 9, (2,))]),
    spaces.Dict(at=spaces.Box(-1, 1, (2,)), has=spaces.Dict(keys=spaces.MultiBinary(2))),
]
PICTURES = [spaces.Box(0, 255, shape, np.uint8) for shape in [(6, 7), (6, 7, 3), (3, 6, 7), (40, 36, 3)]]


@pytest.mark.parametrize(
    ("algorithm", "space"),
    [("dqn", space) for space in SPACES + PICTURES] + [("linear-sarsa", each) for each in SPACES],
)
def test_any_observation_space_with_offset_actions(algorithm, space):
    run = rlcore.train(algorithm, lambda: Strict(space), seeds=2, steps=30, **(QUICK if algorithm == "dqn" else {}))
    assert run.agent(1).act(space.sample()) in (-7, -6)
    assert run.agent(1).explain([space.sample(), space.sample(), space.sample()])["q"].shape == (3, 2)
    assert run.evaluate(2).tolist() == [[1, 1], [1, 1]]


@pytest.mark.parametrize("name", ENVIRONMENTS)
def test_every_catalogue_environment_trains_with_whatever_is_said_to_fit(name):
    environment = open_environment(name, ENVIRONMENTS[name].grid)
    for algorithm in ALGORITHMS:
        arm = Arm(algorithm=algorithm, settings=preset_settings(algorithm, name))
        if fits(algorithm, name):
            require_fit(arm, environment)
        elif not environment.table:
            with pytest.raises(ValueError, match=r"These algorithms fit.*rainbow"):
                require_fit(arm, environment)
    subject = learner("rainbow", name, steps=24, buffer_size=100, **QUICK)
    subject.advance(24)
    assert subject.look()["counters"]["updates"] == 3


def test_continuous_actions_are_cut_into_levels_that_reach_both_bounds():
    actions = number_actions(
        open_environment(lambda: Strict(SPACES[0], spaces.Box(np.float32([0, -3]), np.float32([1, 5])))), 3
    )
    levels = [actions.decode(number).tolist() for number in range(actions.size)]
    assert levels == [[first, second] for first in (0, 0.5, 1) for second in (-3, 1, 5)]
    assert [actions.encode(np.array(level)) for level in levels] == list(range(9))
    torque = rlcore.train("dqn", "Pendulum-v1", steps=20, **QUICK).agent().act([1, 0, 0])
    assert gym.make("Pendulum-v1").action_space.contains(torque)


def test_actions_that_a_state_lacks_are_never_chosen():
    subject = learner("dqn", "maximisation-bias", steps=200, **QUICK)
    subject.advance(200)
    assert subject.loops[0].envs.visits[0, 2:].sum() == 0
    assert np.array_equal(np.isinf(subject.look()["q"]), np.isinf(rlcore.solve("maximisation-bias").q))


def test_gymnasiums_cliff_is_drawn_like_ours():
    ours, theirs = (
        encoder_for(open_environment(name, ENVIRONMENTS[name].grid), pixels=True)
        for name in ("cliff", "CliffWalking-v1")
    )
    picture, other = (Inputs(each)(torch.tensor([[13.0]])).numpy().reshape(each.input_shape) for each in (ours, theirs))
    assert np.array_equal(picture, other)
    assert np.argwhere((picture == 1).all(axis=0)).tolist() == [[1, 1]]


def test_catch_is_a_sound_environment_that_can_always_be_won():
    env = rlcore.make("catch")
    check_env(env, skip_render_check=True)
    for seed in range(200):
        picture, over = env.reset(seed=seed)[0], False
        while not over:
            ball, paddle = np.argwhere(picture)[:, 1]
            picture, reward, over, _, _ = env.step(1 + np.sign(ball - paddle))
        assert reward == 1


@pytest.mark.parametrize("name", ["catch", "CartPole-v1", "ALE/Pong-v5"])
def test_environments_draw_their_own_frames(name):
    with open_environment(name).make_rendered() as env:
        env.reset(seed=0)
        assert env.render().shape[2] == 3


def test_atari_keeps_each_frame_once_as_bytes():
    replay = learner("dqn", "ALE/Pong-v5", steps=1, buffer_size=100).loops[0].buffer
    replay.reserve(1000)
    assert replay.frames.nbytes == (100 + 4 + 5) * 84 * 84  # with room for five truncated episodes' final frames


@pytest.mark.parametrize(("name", "extra"), [("BipedalWalker-v3", "box2d"), ("ALE/Breakout-v5", "atari")])
def test_a_missing_extra_gives_its_install_command(name, extra, monkeypatch):
    monkeypatch.setattr("rlcore.envs.builtin.extras.find_spec", lambda module: None)
    with pytest.raises(ValueError, match=rf'pip install "\.\[{extra}\]"'):
        rlcore.train("dqn", name)


@pytest.mark.parametrize(
    ("algorithm", "env", "settings", "message"),
    [
        ("dqn", lambda: Strict(spaces.Discrete(2), spaces.Box(0, 1)), {}, "action_bins=5"),
        ("dqn", "CartPole-v1", {"pixels": True}, "has none"),
        ("dqn", "CartPole-v1", {"hidden": (64, 0)}, "hidden"),
        ("c51", "CartPole-v1", {"v_min": 5, "v_max": 5}, "below v_max"),
        ("dqn", lambda: Strict(spaces.Sequence(spaces.Discrete(2))), {}, "no fixed size"),
        ("dqn", "ALE/Pnog-v5", {}, "Pong"),
        ("linear-sarsa", "catch", {}, "shows pictures. These algorithms fit: dqn"),
        ("sarsa", "Acrobot-v1", {}, "These algorithms fit: linear-sarsa, dqn"),
    ],
)
def test_bad_input_names_the_way_out(algorithm, env, settings, message):
    with pytest.raises(ValueError, match=message):
        rlcore.train(algorithm, env, steps=1, **settings)


def test_without_a_gpu_auto_takes_the_cpu_and_cuda_is_refused(monkeypatch):
    monkeypatch.setattr(torch.accelerator, "current_accelerator", lambda check_available: None)
    assert learner("dqn", "cliff", steps=1, device="auto").loops[0].learner.online.weights.device.type == "cpu"
    with pytest.raises(ValueError, match="no such GPU"):
        rlcore.train("dqn", "cliff", device="cuda")


def test_settings_given_alone_imply_their_partners():
    preset = preset_settings("dqn", "CartPole-v1").but(gradient_steps=9)
    assert preset.revised(train_every=1).gradient_steps == 1
    assert preset.revised(tau=0.1).target_update == "soft"
    assert preset.revised(epsilon=0.3).epsilon_end is None


def test_the_command_line(capsys):
    assert main(["train", "dqn", "CartPole-v1", "--steps", "600", "--hidden", "8,8", "--double", "--csv", "-"]) == 0
    assert capsys.readouterr().out.startswith("seed,episode,step,return,length\n0,0,")
