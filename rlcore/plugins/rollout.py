"""One seed of a user's learner, in an environment of its own."""

from collections import deque
from typing import Any, NamedTuple

import numpy as np

from rlcore.envs.environment import Environment
from rlcore.envs.playing import episode_seed
from rlcore.envs.user.guard import action_mask
from rlcore.plugins.adapter import Adapter

_STATES_KEPT = 64


class Transition(NamedTuple):
    """One step, as the user's class saw it."""

    state: Any
    action: Any
    reward: float
    next_state: Any
    next_action: Any  # None unless `learn` takes it
    terminated: bool
    truncated: bool
    mask: np.ndarray | None = None  # None where every action is legal, or counts as one that is
    next_mask: np.ndarray | None = None


class ObservedUpdate(NamedTuple):
    """The action values around one update."""

    before: np.ndarray
    next_values: np.ndarray  # those of the next state, before the update
    after: np.ndarray
    epsilon: float | None


class Rollout:
    def __init__(self, adapter: Adapter, environment: Environment, seed: int) -> None:
        self.adapter, self.env, self.seed = adapter, environment.make(), seed
        self.episode = self.steps = 0
        table = environment.table if adapter.plugin.takes_mask else None
        self._table_masks = None if table is None or table.legal.all() else table.legal
        self._has_masks = environment.has_masks
        self.legal: np.ndarray | None = None  # by numbered state, the actions that its masks have allowed so far
        if environment.has_masks and adapter.states and adapter.actions:
            self.legal = np.zeros((adapter.states.size, adapter.actions.size), bool)
        self.observed: ObservedUpdate | None = None
        self.latest_states: deque[Any] = deque(maxlen=_STATES_KEPT)  # in which a restored policy is checked
        self.begin()

    def begin(self) -> None:
        self.observation, _ = self.env.reset(seed=episode_seed(self.seed, self.episode))
        self.length, self.total = 0, 0.0
        self._state, self._action = self.adapter.see(self.observation), None
        self._mask = self._read_mask(False)

    def _read_mask(self, terminated: bool) -> np.ndarray | None:
        if terminated:
            return None
        if self._table_masks is not None:
            return self._table_masks[self.observation]
        mask = action_mask(self.env) if self._has_masks else None
        if self.legal is not None:
            self.legal[self._state] |= mask
        return mask

    def step(self, watched: bool) -> Transition:
        """Act and learn once. A learner that bootstraps from its next action chooses that first, and then takes it."""
        adapter, state, mask = self.adapter, self._state, self._mask
        self.latest_states.append(state)
        action = adapter.act(state, mask) if self._action is None else self._action
        self.observation, reward, terminated, truncated, _ = self.env.step(adapter.for_environment(action))
        self._state = adapter.see(self.observation)
        self._mask = self._read_mask(terminated)
        self._action = adapter.act(self._state, self._mask) if "next_action" in adapter.plugin.step else None
        ending = bool(terminated), bool(truncated and not terminated)
        transition = Transition(state, action, float(reward), self._state, self._action, *ending, mask, self._mask)
        if watched and adapter.has_values:
            before, next_values, epsilon = adapter.values(state), adapter.values(self._state), adapter.epsilon
            if self._mask is not None:
                next_values[~self._mask] = -np.inf
            adapter.learn(**transition._asdict())
            self.observed = ObservedUpdate(before, next_values, adapter.values(state), epsilon)
        else:
            adapter.learn(**transition._asdict())
        self.steps, self.length, self.total = self.steps + 1, self.length + 1, self.total + transition.reward
        return transition
