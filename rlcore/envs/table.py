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
    """Stored like a sparse matrix, so that an action with thousands of outcomes costs no others any memory."""

    outcomes: np.ndarray  # of every legal action, in the order of states and then of actions
    first: np.ndarray  # (states × actions + 1,) where each action's outcomes begin
    start: np.ndarray  # (states,) probabilities
    legal: np.ndarray  # (observations, actions) the action mask
    observation: np.ndarray  # (states,) what the agent observes; several states may share an observation
    # Shaped like `legal`: each action itself, or where a state lacks it, the legal action that it repeats.
    # Gymnasium's action space is the same everywhere, so every action must do something.
    acts_as: np.ndarray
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
        offered, counts = np.full(seen.max() + 1, n_actions), np.zeros((n_states, n_actions), np.int64)
        outcomes: list[Outcome] = []
        for state, listed in enumerate(choices):
            offered[seen[state]] = min(offered[seen[state]], len(listed) or n_actions)
            for action, possible in enumerate(listed or [[Outcome(1.0, state, 0.0, True)]] * n_actions):
                counts[state, action] = len(possible)
                outcomes += possible
        actions, first = np.arange(n_actions), np.r_[0, counts.cumsum()]
        legal, acts_as = actions < offered[:, None], actions % offered[:, None]
        starts = np.bincount(list(start), list(start.values()), n_states)
        return cls(np.array(outcomes, OUTCOME), first, starts, legal, seen, acts_as)

    @classmethod
    def from_rows(cls, pairs: np.ndarray, outcomes: np.ndarray, start: np.ndarray, n_actions: int) -> Self:
        """From outcomes in any order, each with its pair: state × n_actions + action.

        An action without outcomes is not legal, and repeats the state's first. A state without any is terminal.
        """
        n_states, actions = len(start), np.arange(n_actions)
        terminal = np.flatnonzero(np.bincount(pairs // n_actions, minlength=n_states) == 0)
        loops = np.zeros(len(terminal) * n_actions, OUTCOME)
        loops["probability"], loops["next_state"], loops["terminated"] = 1, terminal.repeat(n_actions), True
        pairs = np.r_[pairs, (terminal[:, None] * n_actions + actions).ravel()]
        counts = np.bincount(pairs, minlength=n_states * n_actions)
        legal = counts.reshape(n_states, n_actions) > 0
        acts_as = np.where(legal, actions, legal.argmax(axis=1)[:, None])
        ordered = np.concatenate([outcomes, loops], dtype=OUTCOME).take(pairs.argsort(kind="stable"))
        return cls(ordered, np.r_[0, counts.cumsum()], start, legal, np.arange(n_states), acts_as)

    def same_as(self, other: Table | None) -> bool:
        parts = ("outcomes", "first", "start", "legal", "observation")
        return other is not None and all(np.array_equal(getattr(self, part), getattr(other, part)) for part in parts)

    @property
    def shape(self) -> tuple[int, int]:
        """The numbers of states and actions."""
        return len(self.start), self.legal.shape[1]

    @cached_property
    def pairs(self) -> np.ndarray:
        """Whose outcome each is: state × actions + action."""
        return np.arange(len(self.first) - 1, dtype=np.int32).repeat(np.diff(self.first))

    @cached_property
    def spans(self) -> np.ndarray:
        """Where the outcomes of each action begin and end, also of one that is not legal: (states, actions, 2)."""
        pairs = np.arange(len(self.start))[:, None] * self.shape[1] + self.acts_as[self.observation]
        return np.stack([self.first[pairs], self.first[pairs + 1]], axis=2)

    def outcomes_of(self, state: int, action: int) -> np.ndarray:
        return self.outcomes[slice(*self.spans[state, action])]

    def summed(self, numbers: np.ndarray) -> np.ndarray:
        """From a number for each outcome, their sum for each state and action."""
        sums = np.bincount(self.pairs, numbers, len(self.first) - 1).reshape(self.shape)
        return np.take_along_axis(sums, self.acts_as[self.observation], axis=1)

    def expected(self, numbers: np.ndarray) -> np.ndarray:
        """From a number for each outcome, its expectation for each state and action."""
        return self.summed(self.outcomes["probability"] * numbers)

    @cached_property
    def most_outcomes(self) -> int:
        return int(np.diff(self.first).max())

    @property
    def fully_observed(self) -> bool:
        return len(self.legal) == len(self.start)

    @cached_property
    def deterministic(self) -> bool:
        """Whether actions alone decide which states an episode passes through."""
        return bool(self.start.max() == 1 and self.summed(self.outcomes["probability"] == 1).all())

    @cached_property
    def certain(self) -> bool:
        """Whether actions alone decide an episode's rewards too."""
        return self.deterministic and not self.outcomes["noise"].any()

    @cached_property
    def expected_reward(self) -> np.ndarray:
        return self.expected(self.outcomes["reward"])

    @cached_property
    def idle(self) -> np.ndarray:
        """Whether an action surely stays where it is and pays nothing, shaped (states, actions)."""
        outcomes = self.outcomes
        changes = (outcomes["next_state"] != self.pairs // self.shape[1]) | (outcomes["reward"] != 0)
        return self.expected(changes | outcomes["terminated"]) == 0

    @cached_property
    def legal_reward(self) -> np.ndarray:
        """The expected reward, or −inf for an action that a state does not have."""
        return np.where(self.legal[self.observation], self.expected_reward, -np.inf)

    @cached_property
    def continuation(self) -> scipy.sparse.csr_array:
        """P(s′ | s, a) with a row per (state, action), without illegal actions and transitions that terminate."""
        probability, next_state = self.outcomes["probability"], self.outcomes["next_state"].astype(np.int32)
        kept = (probability > 0) & ~self.outcomes["terminated"]
        return scipy.sparse.csr_array(
            (probability[kept], (self.pairs[kept], next_state[kept])), shape=(len(self.first) - 1, len(self.start))
        )

    def chain(self, policy: np.ndarray) -> scipy.sparse.csr_array:
        """The state-to-state transition probabilities under a policy shaped (states, actions)."""
        pairs = np.flatnonzero(policy)
        choice = scipy.sparse.csr_array(
            (policy.ravel()[pairs].astype(float), (pairs // policy.shape[1], pairs)), (len(policy), policy.size)
        )
        return choice @ self.continuation

    @cached_property
    def reachable(self) -> np.ndarray:
        """The states in which an agent can ever have to act."""
        return np.isfinite(steps_from(self.chain(self.legal[self.observation]), self.start > 0))

    def can_end(self, policy: np.ndarray) -> np.ndarray:
        """The states from which an episode can end, under a policy shaped (states, actions)."""
        return np.isfinite(self.steps_to_end(policy))

    def steps_to_end(self, policy: np.ndarray) -> np.ndarray:
        """From each state, the fewest steps before the one that can end the episode, under such a policy."""
        return steps_from(self.chain(policy).T.tocsr(), (policy * self.ending).any(axis=1))

    @cached_property
    def ending(self) -> np.ndarray:
        """The probability that an action ends the episode, shaped (states, actions)."""
        return self.expected(self.outcomes["terminated"])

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
        possible = self.outcomes[legal.ravel()[self.pairs]]
        found = np.r_[q[legal], possible["reward"][possible["probability"] > 0]]
        return float(found.min()), float(found.max())

    @cached_property
    def endings(self) -> np.ndarray:
        """The states in which an episode can end."""
        ends = self.outcomes["terminated"] & (self.outcomes["probability"] > 0)
        return np.unique(self.outcomes["next_state"][ends & self.reachable[self.pairs // self.shape[1]]])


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
        possible = self.table.outcomes_of(self.state, action)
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
