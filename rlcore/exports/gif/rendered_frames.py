"""An environment's own pictures of episodes that were already played.

Gymnasium draws with pygame, which is safe on a program's main thread only. Other threads start a process for it.
"""

import io
import json
import os
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path
from threading import current_thread, main_thread
from typing import Any, NamedTuple

import gymnasium as gym
import numpy as np
from PIL import Image

from rlcore.envs.catalogue import ENVIRONMENTS
from rlcore.envs.environment import Environment, open_environment
from rlcore.envs.rendering.render_process import NO_WINDOW

_SIDE = 480  # pixels, along a picture's longer side
_FRAME_SKIP = 4  # an agent that is shown stacked frames, as Atari's is, acts on every fourth
_PATIENCE_SECONDS = 300


class Cue(NamedTuple):
    """Reset with this seed, or else take this action; then perhaps take a picture."""

    reset_seed: int | None
    action: Any
    shown: bool


def film(environment: Environment, cues: Sequence[Cue]) -> tuple[np.ndarray, float]:
    """The pictures, and how many steps a second are natural."""
    entry = ENVIRONMENTS.get(environment.name)  # a user's world draws in a process of its own already
    is_gymnasiums = entry.gym_id and not entry.make if entry else environment.name in gym.registry
    if current_thread() is main_thread() or not is_gymnasiums:
        return _film(environment, cues)
    actions = environment.action_space.to_jsonable([cue.action for cue in cues if cue.reset_seed is None])
    order = {"world": environment.name, "actions": actions, "cues": [cue._replace(action=None) for cue in cues]}
    try:
        answer = subprocess.run(
            [sys.executable, "-c", f"from {__name__} import serve; serve()"],
            input=json.dumps(order).encode(),
            capture_output=True,
            check=True,
            cwd=Path(__file__).parents[3],  # so that it imports this very package
            env=os.environ | NO_WINDOW,
            timeout=_PATIENCE_SECONDS,
        )
    except (subprocess.CalledProcessError, subprocess.TimeoutExpired) as error:
        cause = (error.stderr or b"").decode(errors="replace").strip().rpartition("\n")[2]
        raise ValueError(f"{environment.name} could not be filmed. {cause}") from None
    arrays = np.load(io.BytesIO(answer.stdout))
    return arrays["frames"], float(arrays["fps"])


def serve() -> None:
    order = json.load(sys.stdin)
    environment = open_environment(order["world"])
    actions = iter(environment.action_space.from_jsonable(order["actions"]))
    frames, fps = _film(
        environment, [Cue(seed, next(actions) if seed is None else None, on) for seed, _, on in order["cues"]]
    )
    np.savez(archive := io.BytesIO(), frames=frames, fps=fps)  # it seeks, which a pipe cannot
    sys.stdout.buffer.write(archive.getvalue())


def _film(environment: Environment, cues: Sequence[Cue]) -> tuple[np.ndarray, float]:
    frames = []
    with (environment.make_rendered or environment.make)() as env:
        for reset_seed, action, shown in cues:
            if reset_seed is None:
                env.step(action)
            else:
                env.reset(seed=reset_seed)
            if shown:
                frames.append(_fitted(Image.fromarray(np.asarray(env.render(), np.uint8)).convert("RGB")))
        fps = env.metadata.get("render_fps", 30)
    return np.array(frames), fps / (_FRAME_SKIP if environment.frame_stack > 1 else 1)


def _fitted(picture: Image.Image) -> Image.Image:
    """Small pictures grow by a whole factor, so that their pixels stay sharp."""
    if zoom := _SIDE // max(picture.size):
        return picture.resize((picture.width * zoom, picture.height * zoom), Image.Resampling.NEAREST)
    picture.thumbnail((_SIDE, _SIDE), Image.Resampling.BOX)
    return picture
