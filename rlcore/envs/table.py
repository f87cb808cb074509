"""The transition table of a finite MDP, and a Gymnasium environment that samples from it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, Self

import gymnasium as gym
import numpy as np
import scipy  # it loads scipy.sparse, a quarter of a second, on first use

OUTCOME = np.dtype(
    [("probability", "f8"), ("next_state", "i8"), ("reward", "f8"), ("terminated", "?"), ("noise", "f8")], align=True
)
_LONGEST_CAP = 1_000_000
_RANGE_SWEEPS = 1000


class Outcome(NamedTuple):
    """One possible result of an action. The order of the fields is that of Gymnasium's `P`."""

    probability: float
    next_state: int
    reward: float
    terminated: bool
    noise: float = 0.0  # the standard deviation of the reward


@dataclass(frozen=True, eq=False)
class Table:
    outcomes: np.ndarray  # (states, actions, most outcomes of one action), padded with probability 0
    start: np.ndarray  # (states,) probabilities
    legal: np.ndarray  # (observations, actions) the action mask
    observation: np.ndarray  # (states,) what the agent observes; several states may share an observation
    # (states,) the reward if an edit puts a goal, trap or cliff on the agent's cell. NaN for other states.
    stranded_reward: np.ndarray | None = None

    @classmethod
    def from_lists(
        cls,
        choices: Sequence[Sequence[Sequence[Outcome]]],
        start: Mapping[int, float],
        observation: Sequence[int] | None = None,
    ) -> Self:
        """From `choices[state][action]`. A state may list fewer actions than others; one with none is terminal."""
        n_states, n_actions = len(choices), max(map(len, choices))
        seen = np.arange(n_states) if observation is None else np.array(observation)
        outcomes = np.zeros((n_states, n_actions, max(len(each) for state in choices for each in state)), OUTCOME)
        legal = np.ones((seen.max() + 1, n_actions), bool)
        for state, listed in enumerate(choices):
            legal[seen[state], len(listed) or n_actions :] = False
            actions = listed or [[Outcome(1.0, state, 0.0, True)]]
            for action in range(n_actions):
                # Gymnasium's action space is the same everywhere, so surplus actions repeat the legal ones.
                possible = actions[action % len(actions)]
                outcomes[state, action, : len(possible)] = list(possible)
        return cls(outcomes, np.bincount(list(start), list(start.values()), n_states), legal, seen)

    def same_as(self, other: Table | None) -> bool:
        parts = ("outcomes", "start", "legal", "observation")
        return other is not None and all(np.array_equal(getattr(self, part), getattr(other, part)) for part in parts)

    @property
    def fully_observed(self) -> bool:
        return len(self.legal) == len(self.start)

    @cached_property
    def acts_as(self) -> np.ndarray:
        """Shaped like `legal`: each action itself, or where a state lacks it, the legal action that it repeats."""
        actions = np.indices(self.legal.shape)[1]
        for seen, action in np.argwhere(~self.legal):
            outcomes = self.outcomes[np.argmax(self.observation == seen)]
            actions[seen, action] = np.argmax(self.legal[seen] & (outcomes == outcomes[action]).all(axis=1))
        return actions

    @cached_property
    def deterministic(self) -> bool:
        """Whether actions alone decide which states an episode passes through."""
        return bool(self.start.max() == 1 and (self.outcomes["probability"].max(axis=2) == 1).all())

    @cached_property
    def certain(self) -> bool:
        """Whether actions alone decide an episode's rewards too."""
        return self.deterministic and not self.outcomes["noise"].any()

    @cached_property
    def expected_reward(self) -> np.ndarray:
        return (self.outcomes["probability"] * self.outcomes["reward"]).sum(axis=2)

    @cached_property
    def legal_reward(self) -> np.ndarray:
        """The expected reward, or −inf for an action that a state does not have."""
        return np.where(self.legal[self.observation], self.expected_reward, -np.inf)

    @cached_property
    def continuation(self) -> scipy.sparse.csr_array:
        """P(s′ | s, a) with a row per (state, action), without the transitions that terminate."""
        outcomes = self.outcomes.reshape(-1, self.outcomes.shape[2])
        pairs, which = np.nonzero((outcomes["probability"] > 0) & ~outcomes["terminated"])
        continuing = outcomes[pairs, which]
        return scipy.sparse.csr_array(
            (continuing["probability"], (pairs, continuing["next_state"])), shape=(len(outcomes), len(self.start))
        )

    def chain(self, policy: np.ndarray) -> scipy.sparse.csr_array:
        """The state-to-state transition probabilities under a policy shaped (states, actions)."""
        pairs = np.flatnonzero(policy)
        choice = scipy.sparse.csr_array(
            (policy.ravel()[pairs], (pairs // policy.shape[1], pairs)), (len(policy), policy.size)
        )
        return choice @ self.continuation

    @cached_property
    def reachable(self) -> np.ndarray:
        """The states in which an agent can ever have to act."""
        return np.isfinite(steps_from(self.chain(self.legal[self.observation].astype(float)), self.start > 0))

    def can_end(self, policy: np.ndarray) -> np.ndarray:
        """The states from which an episode can end, under a policy shaped (states, actions)."""
        return np.isfinite(self.steps_to_end(policy))

    def steps_to_end(self, policy: np.ndarray) -> np.ndarray:
        """From each state, the fewest steps before the one that can end the episode, under such a policy."""
        return steps_from(self.chain(policy).T.tocsr(), (policy * self.ending).any(axis=1))

    @cached_property
    def ending(self) -> np.ndarray:
        """The probability that an action ends the episode, shaped (states, actions)."""
        return (self.outcomes["probability"] * self.outcomes["terminated"]).sum(axis=2)

    @cached_property
    def step_cap(self) -> int:
        """The steps after which a greedy episode with no time limit is taken for a loop, and cut off."""
        n_states, n_actions = self.expected_reward.shape
        if self.deterministic:  # a longer episode has been in some state twice
            return max(100, n_states)
        # A move of probability p takes 1 / p tries, so even the shortest path to termination can be long.
        moves = self.continuation.tocoo()
        graph = scipy.sparse.csr_array((moves.data, (moves.row // n_actions, moves.col)), (n_states, n_states))
        graph.data = 1 / np.minimum(graph.data, 1)
        tries = scipy.sparse.csgraph.dijkstra(graph, indices=np.flatnonzero(self.start), min_only=True)
        with np.errstate(divide="ignore"):
            quickest = (tries + 1 / self.ending.max(axis=1)).min()
        return int(max(1000, 4 * n_states, min(20 * quickest, _LONGEST_CAP) if np.isfinite(quickest) else 0))

    def value_range(self, gamma: float) -> tuple[float, float]:
        """The approximate range of the rewards and optimal action values, from a few sweeps of value iteration."""
        values, legal = np.zeros(len(self.start)), self.legal[self.observation] & self.reachable[:, None]
        for _ in range(_RANGE_SWEEPS):
            q = self.legal_reward + gamma * (self.continuation @ values).reshape(legal.shape)
            before, values = values, np.where(self.reachable, q.max(axis=1), 0)
            if np.abs(values - before).max() <= 1e-4 * np.abs(values).max():
                break
        possible = self.outcomes[legal]
        found = np.r_[q[legal], possible["reward"][possible["probability"] > 0]]
        return float(found.min()), float(found.max())

    @cached_property
    def endings(self) -> np.ndarray:
        """The states in which an episode can end."""
        outcomes = self.outcomes[self.reachable]
        return np.unique(outcomes["next_state"][outcomes["terminated"] & (outcomes["probability"] > 0)])


def steps_from(graph: scipy.sparse.csr_array, sources: np.ndarray) -> np.ndarray:
    """The fewest edges to each node from one of those marked in `sources`. Infinite where there is no path."""
    return scipy.sparse.csgraph.dijkstra(graph, indices=np.flatnonzero(sources), unweighted=True, min_only=True)


class TableEnv(gym.Env[Any, Any]):
    """Any table as a Gymnasium environment."""

    def __init__(self, table: Table) -> None:
        self.table = table
        self.observation_space = gym.spaces.Discrete(len(table.legal))
        self.action_space = gym.spaces.Discrete(table.legal.shape[1])
        self.state = 0

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[int, dict[str, Any]]:
        super().reset(seed=seed)
        self.state = self._draw(self.table.start)
        return self._observe()

    def step(self, action: int) -> tuple[int, float, bool, bool, dict[str, Any]]:
        if not 0 <= action < self.table.legal.shape[1]:
            raise ValueError(f"{action!r} is not an action here: they go from 0 to {self.table.legal.shape[1] - 1}.")
        stranded = not self.table.reachable[self.state]  # the table was swapped, or the episode was over
        possible = self.table.outcomes[self.state, action]
        outcome = Outcome(*possible[self._draw(possible["probability"])].item())
        if stranded and (paid := self.table.stranded_reward) is not None and not np.isnan(paid[self.state]):
            outcome = outcome._replace(reward=paid[self.state])
        self.state = outcome.next_state
        observation, info = self._observe()
        return observation, self.np_random.normal(outcome.reward, outcome.noise), outcome.terminated, stranded, info

    def _draw(self, probabilities: np.ndarray) -> int:
        cumulative = probabilities.cumsum()
        return int(cumulative.searchsorted(self.np_random.random() * cumulative[-1], side="right"))

    def _observe(self) -> tuple[int, dict[str, Any]]:
        observation = int(self.table.observation[self.state])
        return observation, {"action_mask": self.table.legal[observation].astype(np.int8)}
