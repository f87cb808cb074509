"""A user's learner as an agent, where it has no table to stand in for it."""

from collections.abc import Iterable
from itertools import repeat
from typing import Any

import numpy as np
from gymnasium import spaces

from rlcore.envs.environment import Environment
from rlcore.envs.evaluation import Evaluable
from rlcore.envs.playing import Job
from rlcore.envs.spaces.masks import among_legal, best_legal
from rlcore.plugins.adapter import Adapter


class PluginAgent(Evaluable):
    """Wraps a frozen instance. Its greedy action comes from `act(greedy=True)`, else values, else probabilities."""

    def __init__(self, adapter: Adapter, environment: Environment, seed: int) -> None:
        self._adapter, self._environment, self._seed = adapter, environment, seed

    @property
    def q(self) -> np.ndarray:
        raise ValueError("It shows no table. That takes n_states, and an array `q` or a method q_values(self, state).")

    v = q

    def act(self, observation: Any, mask: Any = None, greedy: bool = True) -> Any:
        return _act(self._adapter, observation, self._legal(mask), greedy)

    def q_values(self, observation: Any, mask: Any = None) -> np.ndarray:
        if not self._adapter.has_values:
            raise ValueError("It shows no action values: give its class a method q_values(self, state).")
        q, legal = self._adapter.values(self._adapter.see(observation)), self._legal(mask)
        return q if legal is None else np.where(legal, q, -np.inf)

    def value(self, observation: Any, mask: Any = None) -> float:
        return float(self.q_values(observation, mask).max())

    def probabilities(self, observation: Any, mask: Any = None) -> np.ndarray:
        if not self._adapter.has_probabilities:
            raise ValueError("It shows no probabilities: give its class a method probabilities(self, state).")
        return among_legal(self._adapter.probabilities(self._adapter.see(observation)), self._legal(mask))

    def explain(self, observations: Iterable[Any], masks: Iterable[Any] | None = None) -> dict[str, np.ndarray]:
        adapter, observations = self._adapter, self._as_observed(observations)
        if adapter.has_values or adapter.has_probabilities:
            name, read = ("q", self.q_values) if adapter.has_values else ("chances", self.probabilities)
            return {name: np.array(list(map(read, observations, repeat(None) if masks is None else masks)))}
        space = self._environment.action_space
        if adapter.actions or not space.is_np_flattenable:
            return {}
        return {"action": np.array([spaces.flatten(space, self.act(each)) for each in observations])}

    def outline(self, observations: Iterable[Any], masks: Iterable[Any] | None = None) -> dict[str, np.ndarray]:
        """The `value` and the greedy `action` in each, as for a network's agent."""
        observations, actions = self._as_observed(observations), self._adapter.actions
        masks = [None] * len(observations) if masks is None else list(masks)
        parts = self.explain(observations, masks)
        if "q" in parts:
            return {"value": parts["q"].max(axis=1), "action": parts["q"].argmax(axis=1)}
        if actions:
            chosen = np.array([actions.encode(action) for action in map(self.act, observations, masks)])
            parts = {"chances": chosen[:, None] == np.arange(actions.size)} | parts | {"action": chosen}
        return parts | {"value": np.full(len(observations), np.nan)}

    def _as_observed(self, observations: Iterable[Any]) -> list[Any]:
        """A view makes up observations in float64, which a network in float32 would refuse."""
        space = self._environment.observation_space
        return [np.asarray(each, space.dtype) if isinstance(space, spaces.Box) else each for each in observations]

    def playing(self, episodes: int, longest: int = 0) -> Job[np.ndarray]:
        """With a copy, so that evaluation changes nothing."""
        return Evaluable.playing(PluginAgent(self._adapter.frozen(), self._environment, self._seed), episodes, longest)


def _act(adapter: Adapter, observation: Any, legal: np.ndarray | None, greedy: bool) -> Any:
    state = adapter.see(observation)
    scores = adapter.values if adapter.has_values else adapter.probabilities if adapter.has_probabilities else None
    if greedy and scores and adapter.actions and not adapter.plugin.acts_greedily:
        return adapter.actions.decode(best_legal(scores(state), legal))
    return adapter.for_environment(adapter.act(state, legal, greedy))
