"""A GIF of an agent playing greedily."""

import io
from collections.abc import Callable, Iterator
from threading import current_thread, main_thread
from typing import Any

import numpy as np
from PIL import Image

from rlcore.envs.playing import episode_seed
from rlcore.exports.gif import frame_drawing, rendered_frames
from rlcore.exports.gif.frame_drawing import THE_END, Moment
from rlcore.exports.run_set import NamedRun
from rlcore.exports.wording import number

Frames = Callable[[int], Image.Image]  # by their numbers

MAX_STEPS = 1000  # of one episode
_MOST_FRAMES = 250  # past this, steps are skipped
_FEWEST_STEPS = 12  # shorter episodes are followed by others
_LONGEST_LOOP = 60  # steps, in a small world that would never stop a greedy agent
_SHORTEST_MS, _PAUSE_MS = 20, 900  # browsers slow down any frame that is shorter


def check(member: NamedRun, position: int) -> None:
    environment = member.environment
    if frame_drawing.sketcher(member) or environment.make_rendered:
        return
    with environment.make() as env:
        if env.render_mode != "rgb_array" or current_thread() is not main_thread():
            raise ValueError(
                f"There are no pictures of {member.environment_title} to film. Train on a function that makes it with "
                'render_mode="rgb_array", and export from the main thread of a script or notebook.'
            )


def make(member: NamedRun, position: int) -> bytes:
    agent, seed = member.run.agent(position), member.run.seeds[position]
    moments = list(_play(member, agent, seed))
    stride = -(-len(moments) // _MOST_FRAMES)
    shown = [at for at, moment in enumerate(moments) if at % stride == 0 or moment.ending]
    picture, fps = _pictures(member, agent, moments, shown)

    def captioned(number: int) -> Image.Image:
        return frame_drawing.captioned(picture(number), member.name, member.colour, _caption(moments[shown[number]]))

    each_ms = max(round(1000 * stride / fps, -1), _SHORTEST_MS)
    return _gif(captioned, [_PAUSE_MS if moments[at].ending else each_ms for at in shown])


def _pictures(member: NamedRun, agent: Any, moments: list[Moment], shown: list[int]) -> tuple[Frames, float]:
    """Of the moments that are shown, and how many steps a second are natural."""
    if sketcher := frame_drawing.sketcher(member):
        sketch = sketcher(member, agent)
        return lambda number: sketch.draw(moments, shown[number]), sketch.fps
    cues = [rendered_frames.Cue(each.reset_seed, each.action, at in shown) for at, each in enumerate(moments)]
    frames, fps = rendered_frames.film(member.environment, cues)
    return lambda number: Image.fromarray(frames[number]), fps


def _play(member: NamedRun, agent: Any, seed: int) -> Iterator[Moment]:
    """The first episodes that come, not the best."""
    environment, played = member.environment, 0
    cap = MAX_STEPS
    if environment.table and not environment.time_limit:
        cap = min(max(len(environment.table.start), _LONGEST_LOOP), cap)
    with environment.make() as env:
        for episode in range(_FEWEST_STEPS):
            reset_seed = episode_seed(seed, episode, "film")
            observation, _ = env.reset(seed=reset_seed)
            yield (moment := Moment.of(env, observation, reset_seed=reset_seed))
            while not moment.ending:
                action = agent.act(observation)
                observation, reward, terminated, truncated, _ = env.step(action)
                step, total = moment.step + 1, moment.total + float(reward)
                ending = THE_END if terminated else "time is up" if truncated else "cut off" if step == cap else ""
                yield (moment := Moment.of(env, observation, action=action, step=step, total=total, ending=ending))
            if (played := played + moment.step) >= _FEWEST_STEPS:
                return


def _caption(moment: Moment) -> str:
    return " · ".join(filter(None, [moment.ending, f"step {moment.step}", f"return {number(moment.total)}"]))


def _gif(draw: Frames, durations: list[float]) -> bytes:
    """One palette for all frames keeps colours from flickering, and lets each frame hold only what changed."""
    samples = np.vstack([np.asarray(draw(number)) for number in np.linspace(0, len(durations) - 1, 6).astype(int)])
    palette = Image.fromarray(samples).quantize(255, Image.Quantize.MAXCOVERAGE)
    # Drawn one at a time: in full colour, all of them would take hundreds of megabytes.
    frames = (draw(number).quantize(palette=palette, dither=Image.Dither.NONE) for number in range(len(durations)))
    file = io.BytesIO()
    next(frames).save(file, "GIF", save_all=True, append_images=frames, duration=durations, loop=0, optimize=False)
    return file.getvalue()
