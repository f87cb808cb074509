"""Double Q-learning (van Hasselt, 2010; §6.7)."""

from typing import NamedTuple

import numpy as np

from rlcore.core.jit import compiled
from rlcore.core.state_io import StateIO
from rlcore.core.streams import AGENT, uniform
from rlcore.tabular.exploration import greedy_action
from rlcore.tabular.recording import record
from rlcore.tabular.spec import Control
from rlcore.tabular.state import Agent, Step, step_size


class Tables(NamedTuple):
    first: np.ndarray
    second: np.ndarray

    def declare_state(self, io: StateIO, n_states: int, n_actions: int) -> None:
        io.keep("first_q", self.first)
        io.keep("second_q", self.second)

    def forget_episode(self, seed: int) -> None:
        """The tables outlast episodes."""


def new_memory(q: np.ndarray, settings: Control) -> Tables:
    return Tables(q.copy(), q.copy())


@compiled
def learn(agent: Agent, tables: Tables, step: Step) -> float:
    """A coin flip decides which table is updated. That one selects the next action, and the other evaluates it."""
    coin = int(uniform(agent.streams, AGENT) < 0.5)
    updated, other = tables[coin], tables[1 - coin]
    state, action = step.state, step.action

    next_action = greedy_action(agent, step.next_state, updated[step.next_state])
    next_value = other[step.next_state, next_action]
    target = step.reward + step.discount * next_value
    error = target - updated[state, action]
    record(coin=coin, next_action=next_action, next_value=next_value, target=target, old=updated[state, action])

    alpha = step_size(agent, state, action)
    if agent.settings.sample_average:
        alpha = min(2 * alpha, 1.0)  # each table gets half of the visits
    updated[state, action] += alpha * error
    agent.q[state, action] = (updated[state, action] + other[state, action]) / 2  # the agent acts on their mean
    record(state=state, action=action, error=error, alpha=alpha, other=other[state, action], new=agent.q[state, action])
    return error
