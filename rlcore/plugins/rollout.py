"""One seed of a user's learner, in an environment of its own."""

from collections import deque
from typing import Any, NamedTuple

import numpy as np

from rlcore.envs.environment import Environment
from rlcore.envs.playing import episode_seed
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
        self.observed: ObservedUpdate | None = None
        self.latest_states: deque[Any] = deque(maxlen=_STATES_KEPT)  # in which a restored policy is checked
        self.begin()

    def begin(self) -> None:
        self.observation, _ = self.env.reset(seed=episode_seed(self.seed, self.episode))
        self.length, self.total = 0, 0.0
        self._state, self._action = self.adapter.see(self.observation), None

    def step(self, watched: bool) -> Transition:
        """Act and learn once. A learner that bootstraps from its next action chooses that first, and then takes it."""
        adapter, state = self.adapter, self._state
        self.latest_states.append(state)
        action = adapter.act(state) if self._action is None else self._action
        self.observation, reward, terminated, truncated, _ = self.env.step(adapter.for_environment(action))
        self._state = adapter.see(self.observation)
        self._action = adapter.act(self._state) if "next_action" in adapter.plugin.step else None
        ending = bool(terminated), bool(truncated and not terminated)
        transition = Transition(state, action, float(reward), self._state, self._action, *ending)
        if watched and adapter.has_values:
            before, next_values, epsilon = adapter.values(state), adapter.values(self._state), adapter.epsilon
            adapter.learn(**transition._asdict())
            self.observed = ObservedUpdate(before, next_values, adapter.values(state), epsilon)
        else:
            adapter.learn(**transition._asdict())
        self.steps, self.length, self.total = self.steps + 1, self.length + 1, self.total + transition.reward
        return transition
