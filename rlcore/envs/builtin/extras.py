"""Environments that need an optional package: Box2D's and Atari's."""

from importlib import import_module
from importlib.util import find_spec
from typing import Any

import gymnasium as gym
from gymnasium.wrappers import AtariPreprocessing, FrameStackObservation

from rlcore.envs.entry import Entry

ENTRIES = {
    "LunarLander-v3": Entry(
        "LunarLander", "Land gently between the flags. Needs the box2d extra.", gym_id="LunarLander-v3", kind="vector"
    ),
    "LunarLanderContinuous-v3": Entry(
        "LunarLander, continuous",
        "Land gently, with a throttle for the main engine and one for steering. Needs the box2d extra.",
        gym_id="LunarLanderContinuous-v3",
        kind="vector",
        continuous=True,
    ),
    "ALE/Pong-v5": Entry("Pong", "Atari from its screen: hours on a GPU. Needs the atari extra.", kind="pixels"),
}
_MODULES = {"box2d": ("Box2D", "pygame"), "atari": ("ale_py", "cv2")}


def is_atari(name: str) -> bool:
    return name.startswith("ALE/") or "NoFrameskip-" in name


def missing_extra(name: str) -> str | None:
    """What to tell someone who lacks a package that this environment needs. None if nothing is missing."""
    in_box2d = name in gym.registry and ".box2d." in str(gym.registry[name].entry_point)
    extra = "atari" if is_atari(name) else "box2d" if in_box2d else None
    if extra is None or all(map(find_spec, _MODULES[extra])):
        return None
    return needs_extra(name, extra)


def needs_extra(what: str, extra: str) -> str:
    return f'{what} needs the {extra} extra. In the checkout, run: pip install ".[{extra}]"'


def make_atari(name: str, render_mode: str | None = None) -> gym.Env[Any, Any]:
    """Frames as Mnih et al. (2015) prepared them: every fourth, grey, 84×84, the latest four stacked.

    The id decides the rules. Unlike that paper, ALE/…-v5 has sticky actions (Machado et al., 2018).
    """
    gym.register_envs(import_module("ale_py"))
    return FrameStackObservation(AtariPreprocessing(gym.make(name, frameskip=1, render_mode=render_mode)), 4)
