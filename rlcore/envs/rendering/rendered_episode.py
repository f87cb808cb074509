"""An episode for display: the environment's frames if it renders them, and otherwise its observations."""

from collections import deque
from collections.abc import Callable, Sequence
from contextlib import suppress
from copy import deepcopy
from typing import Any

import gymnasium as gym
import numpy as np

from rlcore.envs.copies.copier import give_learned
from rlcore.envs.environment import Environment
from rlcore.envs.rendering.render_process import RemoteEnv, RendererFailed, frame_of
from rlcore.envs.spaces.encoding import channels_first, shows_pictures
from rlcore.envs.spaces.observations import entries
from rlcore.envs.user.guard import action_mask, is_legal

MAX_PLOTTED = 12  # entries of an observation
_PLOTTED_STEPS = 100
_FRAME_SIDE = 260  # pixels; larger frames are shrunk


class RenderedEpisode:
    """If the renderer fails, the episode carries on in a plain environment, and `note` says why."""

    observation: Any = None
    mask: np.ndarray | None = None
    total, done = 0.0, False

    def __init__(self, environment: Environment) -> None:
        self._environment, self._scored_in, self.seed = environment, environment, 0
        self._actions: list[Any] = []
        self.readings: deque[np.ndarray] = deque(maxlen=_PLOTTED_STEPS)  # the episode's latest, for a plot
        self.note = "" if environment.scenery or environment.make_rendered else 'It has no render mode "rgb_array".'
        self._renders = bool(environment.make_rendered and not environment.scenery)
        self._shape: tuple[int, ...] | None = None
        try:
            self._env = (
                environment.make_rendered() if environment.make_rendered and self._renders else environment.make()
            )
        except RendererFailed as failure:
            self._stop_rendering(failure)
        self.fps = self._env.metadata.get("render_fps") or 30

    @property
    def has_frames(self) -> bool:
        return self._renders or shows_pictures(self._environment.observation_space)

    @property
    def is_remote(self) -> bool:
        return isinstance(self._env, RemoteEnv)

    def reset(self, seed: int) -> None:
        self.seed, self._actions, self.total = seed, [], 0.0
        self.readings.clear()
        self._play(seed, [])

    def begin_as(self, environment: Environment) -> None:
        """Unless it is under way, start the episode again with what an agent's own environment has learned."""
        if environment.learned and not self._actions:
            self._scored_in = environment
            with suppress(RendererFailed):  # which the reset then meets too
                give_learned(self._env, environment.copier, environment.learned)
            self.reset(self.seed)

    def step(self, *actions: Any) -> float:
        """Take these actions, or as many as the episode lasts for. Returns the sum of their rewards."""
        before = self.total
        self._play(None, actions)
        return self.total - before

    def frame(self) -> np.ndarray | None:
        """None if there is only a plot to show."""
        if self._renders:
            try:
                frame = self._run(_shrunk_frame)
                if frame.shape != (self._shape or frame.shape):
                    raise RendererFailed("render() returned frames of different sizes. Keep to one.")
                self._shape = frame.shape
                return frame
            except RendererFailed as failure:
                self._stop_rendering(failure)
                self._replay([])
        if not self.has_frames:
            return None
        channels = channels_first(np.asarray(self.observation, np.uint8))
        return _shrunk((channels if len(channels) == 3 else channels[[-1] * 3]).transpose(1, 2, 0))

    def scene(self) -> np.ndarray:
        """The values from which the browser draws a built-in scene: the observation, and LunarLander's terrain."""
        strips = getattr(self._env.unwrapped, "sky_polys", [])
        ground = [strip[0][1] for strip in strips] + [strip[1][1] for strip in strips[-1:]]
        return np.concatenate([np.ravel(self.observation), ground])

    def close(self) -> None:
        self._env.close()

    def _play(self, seed: int | None, actions: Sequence[Any]) -> None:
        try:
            observations, reward, self.done, self.mask = self._run(_play, seed, actions, self._environment.has_masks)
        except RendererFailed as failure:
            self._stop_rendering(failure)
            return self._replay(actions)
        self._actions += actions
        self.observation, self.total = observations[-1] if observations else self.observation, self.total + reward
        if not self._environment.scenery:
            self.readings.extend(
                entries(self._environment.observation_space, each)[:MAX_PLOTTED] for each in observations
            )
        return None

    def _run(self, function: Callable[..., Any], *arguments: Any) -> Any:
        env = self._env
        return env.call(function, *arguments) if isinstance(env, RemoteEnv) else function(env, *arguments)

    def _stop_rendering(self, failure: RendererFailed) -> None:
        self._failed = getattr(self, "_env", None)  # keeps the failed process known, so that it is not started again
        self._env, self._renders, self.note = self._scored_in.make(), False, str(failure)

    def _replay(self, further: Sequence[Any]) -> None:
        actions = [*self._actions, *further]
        self.reset(self.seed)
        if actions:
            self.step(*actions)


def _play(
    env: gym.Env[Any, Any], seed: int | None, actions: Sequence[Any], has_masks: bool
) -> tuple[list[Any], float, bool, np.ndarray | None]:
    """The latest observations, the sum of the rewards, whether the episode is over, and the action mask.

    Replayed actions can be illegal in an environment that ignores its seed. The episode then ends.
    """
    observations, total, done = [] if seed is None else [deepcopy(env.reset(seed=seed)[0])], 0.0, False
    for left, action in zip(range(len(actions), 0, -1), actions, strict=True):
        if done := has_masks and not is_legal(env, action):
            break
        observation, reward, terminated, truncated, _ = env.step(action)
        total, done = total + float(reward), bool(terminated or truncated)
        if left <= _PLOTTED_STEPS or done:
            observations.append(deepcopy(observation))
        if done:
            break
    return observations, total, done, action_mask(env) if has_masks else None


def _shrunk_frame(env: gym.Env[Any, Any]) -> np.ndarray:
    return _shrunk(frame_of(env))


def _shrunk(frame: np.ndarray) -> np.ndarray:
    """Blocks are averaged, so that thin lines survive."""
    by = min(-(-max(frame.shape[:2]) // _FRAME_SIDE), *frame.shape[:2])
    rows, columns = (side // by * by for side in frame.shape[:2])
    total = np.zeros((rows // by, columns // by, 3), np.uint32)
    for down, across in np.ndindex(by, by):
        total += frame[down:rows:by, across:columns:by]
    return (total // by**2).astype(np.uint8)
