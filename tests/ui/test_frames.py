"""What a frame works out for the browser, which only draws."""

import json
import struct

import gymnasium as gym
import numpy as np
import pytest

from rlcore.live.run_thread import Snapshot
from rlui.live.layouts import binned_actions
from rlui.live.playing_layout import playing_layout
from rlui.server.frames import encode_frame


def decoded_bands(frame):
    (length,) = struct.unpack_from("<I", frame)
    (arm,) = json.loads(frame[4 : 4 + length])["curves"]
    types = {"u8": np.uint8, "f32": "<f4"}
    return {
        name: np.frombuffer(frame, types[band["$array"]], band["length"] // 3, 4 + length + band["at"])
        for name, band in arm["bands"].items()
    }


def test_a_greedy_curve_has_gaps_from_each_point_where_most_episodes_loop_until_the_next_is_measured():
    scene = {"greedy_median": True}
    rows = {"arrived": [np.nan, 0.5, np.nan, 0.6, np.nan, 0], "greedy_return": [np.nan, -99, np.nan, -13, np.nan, -99]}
    arm = {"x": np.arange(6.0), "bands": {name: np.tile(row, (3, 1)) for name, row in rows.items()}}
    bands = decoded_bands(encode_frame(Snapshot({}, scene=scene, curves=[arm]), Snapshot({}, scene=scene)))
    assert bands["loops"].tolist() == [0, 1, 1, 0, 0, 1]
    np.testing.assert_equal(bands["greedy_return"], [np.nan, np.nan, np.nan, -13, np.nan, np.nan])


def test_discretised_actions_are_named_by_their_values():
    assert binned_actions("Pendulum-v1", 3) == {
        "levels": [[-2], [0], [2]],
        "actions": ["torque −2", "torque 0", "torque +2"],
        "glyphs": ["−", "·", "+"],
    }


@pytest.mark.parametrize(
    ("names", "glyphs"),
    [
        (["sell", "hold", "buy"], ["S", "H", "B"]),
        (["left", "stay", "fire"], ["←", "·", "F"]),
        (["order 0", "order 5", "up"], ["a0", "a1", "↑"]),
        (["5 kW", "10 kW", "20 kW"], ["a0", "a1", "a2"]),
        ([], ["a0", "a1", "a2"]),
    ],
)
def test_named_actions_are_drawn_as_their_initials_if_those_differ(names, glyphs):
    env = gym.Env()
    env.observation_space, env.action_space = gym.spaces.Box(0, 1, (2,)), gym.spaces.Discrete(3)
    env.metadata = {"action_names": names}
    assert playing_layout(env)["glyphs"] == glyphs
