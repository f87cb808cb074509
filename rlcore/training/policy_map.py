"""The map of an agent's values and actions over two inputs: which two, their ranges, and where the others are held."""

from contextlib import closing, suppress
from itertools import compress, islice
from time import perf_counter
from typing import Any

import numpy as np
import scipy  # it loads scipy.spatial on first use

from rlcore.analysis.state_map import StateAxes
from rlcore.analysis.value_tables import colour_stops
from rlcore.envs.environment import Environment
from rlcore.envs.spaces.masks import CheckedMask
from rlcore.training.trajectories import play_steps

_TELLING_AXES = {"cart position": (2, 3), "shoulder": (0, 2)}  # by the first axis; else the first two
_RECENT_STATES = 300  # among which the typical one is found
_VISIT_SECONDS, _VISIT_EPISODES = 0.02, 5  # at most, that a paused agent plays to find them


class PolicyMap:
    def __init__(self, environment: Environment, axes: StateAxes, seed: int) -> None:
        self._environment, self._axes, self._seed = environment, axes, seed
        self._chosen = _TELLING_AXES.get(axes.axes[0].name, (0, 1))
        self._set_by_hand: dict[int, float] = {}  # by axis
        self._recent = np.zeros((0, len(axes.axes)))  # states of greedy episodes, as points on the axes
        self._masks: list[CheckedMask] = []  # of those states, if the environment has action masks
        self._lowest, self._highest = np.full(len(axes.axes), np.inf), np.full(len(axes.axes), -np.inf)  # ever

    def choose_axes(self, across: int, upward: int) -> None:
        if across == upward or max(across, upward) >= len(self._axes.axes):
            raise ValueError("The map needs two different axes of this environment.")
        self._chosen = across, upward

    def hold(self, axis: int | None, value: float) -> None:
        """Hold one input at this value. With None, all follow the typical state again."""
        if axis is not None and axis >= len(self._axes.axes):
            raise ValueError(f"This environment has only {len(self._axes.axes)} inputs.")
        self._set_by_hand = {} if axis is None else self._set_by_hand | {axis: value}

    def note(self, points: np.ndarray, masks: Any = None, alone: bool = False) -> None:
        """States that the agent has visited. With `alone`, earlier ones no longer count as recent."""
        points = points[is_finite := np.isfinite(points).all(axis=1)]
        if len(points):
            if masks is not None:
                noted = list(map(CheckedMask, compress(masks, is_finite)))
                self._masks = noted if alone else (self._masks + noted)[-_RECENT_STATES:]
            self._recent = points if alone else np.concatenate([self._recent, points])[-_RECENT_STATES:]
            self._lowest = np.minimum(self._lowest, points.min(axis=0))
            self._highest = np.maximum(self._highest, points.max(axis=0))

    def visit(self, agent: Any) -> None:
        """Let the agent play briefly, where no clip shows its present policy."""
        if len(self._axes.axes) == 2 and self._environment.scenery:  # nothing would depend on it
            return
        observations, masks, deadline = [], [], perf_counter() + _VISIT_SECONDS
        steps = play_steps(agent, self._seed, _VISIT_EPISODES)
        with closing(steps), suppress(ValueError):  # a mistake in the user's code is reported when training meets it
            for step in islice(steps, _RECENT_STATES):
                observations.append(step.obs)
                masks.append(step.mask)
                if perf_counter() > deadline:
                    break
        if observations:
            points = self._axes.locate(np.array(observations))
            self.note(points, masks if self._environment.has_masks else None, alone=True)

    def survey(self, agent: Any) -> dict[str, Any]:
        is_declared = not self._environment.scenery  # a built-in environment's ranges are those that it keeps to
        ranges = self._axes.ranges(self._lowest, self._highest) if is_declared else self._axes.bounds
        others = [axis for axis in range(len(ranges)) if axis not in self._chosen]
        held = self._axes.typical(self._recent, others) if len(self._recent) else ranges.mean(axis=1)
        by_hand = [axis for axis in others if axis in self._set_by_hand]
        held[by_hand] = [self._set_by_hand[axis] for axis in by_hand]
        survey = self._axes.survey(agent, *self._chosen, held, ranges, self._nearest_masks if self._masks else None)
        described = {"held": held.tolist(), "ranges": ranges.tolist(), "by_hand": by_hand}
        described |= {"unmasked": self._environment.has_masks and not self._masks, "masked": bool(self._masks)}
        return survey | described | {"stops": colour_stops(survey["value"])}

    def _nearest_masks(self, points: np.ndarray) -> list[CheckedMask]:
        """Only a state that has occurred has a mask, so each point takes that of the nearest recent one."""
        spread = np.where(self._highest > self._lowest, self._highest - self._lowest, np.inf)
        nearest = scipy.spatial.KDTree(self._recent / spread).query(points / spread)[1]
        return [self._masks[at] for at in nearest]
