"""The best policy of a `Simulation`, by backward induction over the states that can be reached."""

from collections.abc import Iterator
from math import floor
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from benchmarks.suite.simulation import Simulation, State


class Optimum:
    """It maximises the undiscounted return, and knows how many steps are left, which a learner may not be shown."""

    def __init__(self, env: Simulation) -> None:
        self._env, self._actions = env, env.candidates or range(env.action_space.n)
        starts = [self._nearest(state) for state in env.starts]
        self._numbers = {state: number for number, state in enumerate(starts)}
        transitions, rewards = self._tabulate()
        values, self._policy = np.zeros(len(rewards)), []
        for _ in range(env.time_limit):
            q = rewards + (transitions @ values).reshape(rewards.shape)
            values = q.max(axis=1)
            self._policy.insert(0, q.argmax(axis=1))
        self.value = float(values[: len(starts)].mean())  # the expected return

    def act(self, state: State, step: int) -> Any:
        return self._actions[self._policy[step][self._numbers[self._nearest(state)]]]

    def _tabulate(self) -> tuple[csr_array, np.ndarray]:
        """Probabilities, shaped (states × actions, states), and mean rewards, (states, actions): −∞ if illegal."""
        env, states, entries, rewards = self._env, list(self._numbers), [], []
        for state in states:  # which grows as more are reached
            legal = env.legal(state)
            for action in self._actions:
                row, allowed = len(rewards), not legal or legal[action]
                rewards.append(0.0 if allowed else -np.inf)
                for probability, event in env.events(state, action) if allowed else ():
                    next_state, reward, terminated = env.move(state, action, event)
                    rewards[row] += probability * reward
                    for weight, neighbour in () if terminated else self._neighbours(next_state):
                        if neighbour not in self._numbers:
                            self._numbers[neighbour] = len(states)
                            states.append(neighbour)
                        entries.append((probability * weight, row, self._numbers[neighbour]))
        probabilities, rows, columns = zip(*entries, strict=True)
        transitions = csr_array((probabilities, (rows, columns)), shape=(len(rewards), len(states)))
        return transitions, np.reshape(rewards, (len(states), -1))

    def _neighbours(self, state: State) -> Iterator[tuple[float, State]]:
        """The grid's states on either side, with the weights of linear interpolation."""
        if spacing := self._env.resolution:
            below = floor(state[0] / spacing)
            share = state[0] / spacing - below
            yield 1 - share, (below * spacing, *state[1:])
            yield share, ((below + 1) * spacing, *state[1:])
        else:
            yield 1.0, state

    def _nearest(self, state: State) -> State:
        return max(self._neighbours(state))[1]
