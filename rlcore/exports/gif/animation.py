"""A GIF of an agent playing greedily."""

import io
from collections.abc import Callable, Iterator
from threading import current_thread, main_thread
from typing import Any

import numpy as np
from PIL import Image

from rlcore.analysis.numbers import number
from rlcore.envs.copies.copier import give_learned
from rlcore.envs.environment import Environment
from rlcore.envs.playing import choose, episode_seed
from rlcore.envs.rendering.render_process import RemoteEnv, RendererFailed
from rlcore.envs.user.guard import action_mask
from rlcore.exports.gif import frame_drawing
from rlcore.exports.gif.frame_drawing import THE_END, Moment
from rlcore.exports.run_set import NamedRun

Frames = Callable[[int], Image.Image]  # from a frame's index to its image

MAX_STEPS = 1000  # of one episode
_MAX_FRAMES = 250  # beyond this, steps are skipped
_MIN_STEPS = 12  # shorter episodes are followed by others
_MAX_LOOP_STEPS = 60  # for a small environment with no time limit, in which a greedy agent may loop
_MIN_FRAME_MS, _PAUSE_MS = 20, 900  # browsers slow down any frame that is shorter
_SIDE = 480  # pixels, along a rendered frame's longer side
_FRAME_SKIP = 4  # an agent that observes stacked frames, as in Atari, acts on every fourth


def check(member: NamedRun, position: int) -> None:
    environment = member.environment
    if frame_drawing.drawer_for(member) or environment.make_rendered:
        return
    with environment.make() as env:
        if env.render_mode != "rgb_array" or current_thread() is not main_thread():
            raise ValueError(
                f"A GIF needs frames, and {member.environment_title} renders none. Train on a function that "
                'makes it with render_mode="rgb_array", and export from the main thread of a script or notebook.'
            )


def make(member: NamedRun, position: int) -> bytes:
    agent, seed = member.run.agent(position), member.run.seeds[position]
    moments = list(_play(member, agent, seed))
    stride = -(-len(moments) // _MAX_FRAMES)
    shown = [at for at, moment in enumerate(moments) if at % stride == 0 or moment.ending]
    draw, fps = _frames(member, agent, moments, shown)

    def captioned(index: int) -> Image.Image:
        return frame_drawing.captioned(draw(index), member.name, member.colour, _caption(moments[shown[index]]))

    each_ms = max(round(1000 * stride / fps, -1), _MIN_FRAME_MS)
    return _gif(captioned, [_PAUSE_MS if moments[at].ending else each_ms for at in shown])


def _frames(member: NamedRun, agent: Any, moments: list[Moment], shown: list[int]) -> tuple[Frames, float]:
    """The frames of the moments that are shown, and the environment's steps per second."""
    if kind := frame_drawing.drawer_for(member):
        drawer = kind(member, agent)
        return lambda index: drawer.draw(moments, shown[index]), drawer.fps
    try:
        frames, fps = _render(agent.environment, moments, set(shown))
    except RendererFailed as failure:
        raise ValueError(f"{member.environment.name} could not be rendered. {failure}") from None
    return frames.__getitem__, fps


def _render(environment: Environment, moments: list[Moment], shown: set[int]) -> tuple[list[Image.Image], float]:
    """Replay the episodes in an environment that renders them."""
    make, frames = environment.make_rendered or environment.make, []
    # Gymnasium renders with pygame, which is safe only on the main thread. A user's environment is remote already.
    needs_process = environment.gym_id and not environment.is_users and current_thread() is not main_thread()
    with RemoteEnv(make) if needs_process else make() as env:
        give_learned(env, environment.copier, environment.learned)
        for at, moment in enumerate(moments):
            if moment.reset_seed is None:
                env.step(moment.action)
            else:
                env.reset(seed=moment.reset_seed)
            if at in shown:
                frames.append(_resized(Image.fromarray(np.asarray(env.render(), np.uint8)).convert("RGB")))
        fps = env.metadata.get("render_fps", 30)
    return frames, fps / (_FRAME_SKIP if environment.frame_stack > 1 else 1)


def _resized(frame: Image.Image) -> Image.Image:
    """Small frames grow by a whole factor, so that their pixels stay sharp."""
    if zoom := _SIDE // max(frame.size):
        return frame.resize((frame.width * zoom, frame.height * zoom), Image.Resampling.NEAREST)
    frame.thumbnail((_SIDE, _SIDE), Image.Resampling.BOX)
    return frame


def _play(member: NamedRun, agent: Any, seed: int) -> Iterator[Moment]:
    """The first episodes that it plays, not its best."""
    environment, played = agent.environment, 0
    cap = MAX_STEPS
    if environment.table and not environment.time_limit:
        cap = min(max(len(environment.table.start), _MAX_LOOP_STEPS), cap)
    with environment.make() as env:
        for episode in range(_MIN_STEPS):
            reset_seed = episode_seed(seed, episode, "film")
            observation, _ = env.reset(seed=reset_seed)
            yield (moment := Moment.of(env, observation, reset_seed=reset_seed))
            while not moment.ending:
                action = choose(agent.act, observation, action_mask(env))
                observation, reward, terminated, truncated, _ = env.step(action)
                step, total = moment.step + 1, moment.total + float(reward)
                ending = THE_END if terminated else "time is up" if truncated else "cut off" if step == cap else ""
                yield (moment := Moment.of(env, observation, action=action, step=step, total=total, ending=ending))
            if (played := played + moment.step) >= _MIN_STEPS:
                return


def _caption(moment: Moment) -> str:
    return " · ".join(filter(None, [moment.ending, f"step {moment.step}", f"return {number(moment.total)}"]))


def _gif(draw: Frames, durations: list[float]) -> bytes:
    """One palette for all frames keeps colours from flickering, and lets each frame hold only what changed."""
    samples = np.vstack([np.asarray(draw(index)) for index in np.linspace(0, len(durations) - 1, 6).astype(int)])
    palette = Image.fromarray(samples).quantize(255, Image.Quantize.MAXCOVERAGE)
    # Drawn one at a time: in full colour, all of them would take hundreds of megabytes.
    frames = (draw(index).quantize(palette=palette, dither=Image.Dither.NONE) for index in range(len(durations)))
    file = io.BytesIO()
    next(frames).save(file, "GIF", save_all=True, append_images=frames, duration=durations, loop=0, optimize=False)
    return file.getvalue()
