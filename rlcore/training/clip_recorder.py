"""Records short clips of an agent while its learner trains, in a separate copy of the environment."""

from collections import deque
from dataclasses import dataclass, field
from itertools import count
from time import perf_counter
from typing import Any

import numpy as np

from rlcore.analysis.state_map import StateAxes
from rlcore.envs.environment import Environment
from rlcore.envs.playing import choose, episode_seed
from rlcore.envs.rendering.rendered_episode import RenderedEpisode
from rlcore.envs.spaces.masks import CheckedMask
from rlcore.envs.spaces.observations import words

_LAST_EPISODE_SECONDS = 20
_MAX_PICTURE_BYTES = 8_000_000  # in one clip
_FRAME_SKIP_FPS = 15  # Atari's agent sees every fourth of 60 frames
_MOST_FRAMES_A_SECOND = 20
_DRAWING_SHARE = 0.25  # of the time, while it is taken from training: a slow renderer skips frames
_UNSEEDED = (
    "This is not what the learner sees: the environment plays differently from the same seed. "
    "Call super().reset(seed=seed), and draw only from self.np_random."
)
_EARLIER_RETURNS = 6
_CLIP_IDS = count()


@dataclass
class _Take:
    """A clip as it is being recorded. Each list but `frames` has an entry for every step."""

    readings: list[np.ndarray]  # which begin with those of the steps before it
    observations: list[Any] = field(default_factory=list)
    masks: list[Any] = field(default_factory=list)
    totals: list[float] = field(default_factory=list)
    frames: list[np.ndarray] = field(default_factory=list)
    frame_of: list[int] = field(default_factory=list)
    drawing_seconds: float = 0.0


class ClipRecorder:
    """The browser draws the environments that it knows. Any other sends its frames, or else its observations."""

    def __init__(self, environment: Environment, seed: int) -> None:
        self._environment, self._seed, self._episode = environment, seed, RenderedEpisode(environment)
        self._axes = StateAxes(environment.quantities) if environment.quantities else None
        self.fps = _FRAME_SKIP_FPS if environment.frame_stack > 1 else self._episode.fps
        self._episodes_begun = 0
        self._followed: list[int] = []
        self._returns: deque[float] = deque(maxlen=_EARLIER_RETURNS)
        self.restart()

    @property
    def over(self) -> bool:
        return self._episode.done

    @property
    def mask(self) -> np.ndarray | None:
        return self._episode.mask

    def clip(self, agent: Any, seconds: float, drawing_share: float = _DRAWING_SHARE) -> dict[str, Any]:
        """The next stretch of play. It stops early where an episode ends."""
        if self.over:
            self._returns.appendleft(self._episode.total)
            self.restart()
        take = self._begin(agent)
        while True:
            played = len(take.totals) / self.fps
            due = len(take.frames) <= played * _MOST_FRAMES_A_SECOND
            affordable = not self._episode.is_remote or take.drawing_seconds <= drawing_share * played
            self._note(take, draw=self.over or (due and affordable))
            if self.over:
                break
            self.step(choose(agent.act, self._episode.observation, self.mask))
            full = len(take.totals) >= seconds * self.fps or sum(f.nbytes for f in take.frames) > _MAX_PICTURE_BYTES
            if full and not self.over:
                break
        return self._pack(agent, take) | {"earlier": list(self._returns)}  # latest first

    def still(self, agent: Any) -> dict[str, Any]:
        self._note(take := self._begin(agent), draw=True)
        return self._pack(agent, take) | {"still": True}

    def follow(self, look: dict[str, Any]) -> dict[str, Any]:
        """One frame of the state that a tabular learner is in, found by repeating its episode's actions."""
        states, actions = self._environment.numberings()
        seed, taken = episode_seed(self._seed, look["counters"]["episode"]), look["episode_actions"].tolist()
        if seed != self._episode.seed or taken[: len(self._followed)] != self._followed:
            self._episode.reset(seed)
            self._followed = []
        if (further := taken[len(self._followed) :]) and not self.over:
            self._episode.step(*map(actions.decode, further))
        self._followed, still = taken, self.still(None)
        return still if states.encode(self._episode.observation) == look["position"] else still | {"note": _UNSEEDED}

    def last_episode(self, agent: Any) -> dict[str, Any]:
        """A whole episode, for the viewer to repeat once training is over."""
        self.restart()
        clip = self.clip(agent, _LAST_EPISODE_SECONDS, drawing_share=1)
        self.restart()
        return clip | {"repeats": True, "earlier": []}

    def step(self, action: Any) -> float:
        return self._episode.step(action)

    def restart(self) -> None:
        self._episode.reset(episode_seed(self._seed, self._episodes_begun, "showcase"))
        self._episodes_begun += 1

    def close(self) -> None:
        self._episode.close()

    def _begin(self, agent: Any) -> _Take:
        if agent:
            self._episode.begin_as(agent.environment)
        return _Take(list(self._episode.readings)[:-1])

    def _note(self, take: _Take, draw: bool) -> None:
        episode, began = self._episode, perf_counter()
        if self._environment.scenery:
            take.readings.append(episode.scene())
        else:
            if draw and (frame := episode.frame()) is not None:
                take.frames.append(frame)
                take.drawing_seconds += perf_counter() - began
            take.readings.append(episode.readings[-1])
        take.observations.append(episode.observation)
        take.masks.append(episode.mask)
        take.totals.append(episode.total)
        take.frame_of.append(len(take.frames) - 1)

    def _pack(self, agent: Any, take: _Take) -> dict[str, Any]:
        environment, observations = self._environment, take.observations
        clip: dict[str, Any] = {"id": next(_CLIP_IDS), "fps": self.fps, "ends": self.over, "totals": take.totals}
        clip |= {"note": self._episode.note, "caption": words(environment.observation_space, observations[0])}
        if environment.scenery:
            clip |= {"pictures": np.array(take.readings), "shape": take.readings[0].shape}
        elif self._episode.has_frames and len({frame.shape for frame in take.frames}) == 1:
            clip |= {"pictures": np.array(take.frames), "shape": take.frames[0].shape, "frame_of": take.frame_of}
        else:
            clip |= {"readings": np.array(take.readings), "shape": take.readings[0].shape}
        if hasattr(agent, "explain") and environment.has_masks:
            clip |= agent.explain(observations, list(map(CheckedMask, take.masks))) | {"mask": np.array(take.masks)}
        elif hasattr(agent, "explain"):
            clip |= agent.explain(observations)
        elif agent:  # a table, in which the viewer marks the state
            clip["states"] = list(map(environment.numberings()[0].encode, observations))
        return clip | {"points": self._axes.locate(np.array(observations))} if self._axes else clip
