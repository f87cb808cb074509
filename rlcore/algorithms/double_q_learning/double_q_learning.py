"""Double Q-learning (van Hasselt, 2010; §6.7)."""

import numpy as np

from rlcore.tabular.compiling import compiled
from rlcore.tabular.exploration import greedy_action
from rlcore.tabular.spec import Control
from rlcore.tabular.state import Agent, Step, step_size
from rlcore.tabular.streams import AGENT, uniform


def remember(q: np.ndarray, settings: Control) -> tuple[np.ndarray, np.ndarray]:
    return q.copy(), q.copy()


@compiled
def learn(agent: Agent, tables: tuple[np.ndarray, np.ndarray], step: Step) -> float:
    """A coin decides which table learns. That one picks the next action and the other prices it."""
    coin = int(uniform(agent.streams, AGENT) < 0.5)
    learner, judge = tables[coin], tables[1 - coin]
    state, action = step.state, step.action

    best = greedy_action(agent, learner[step.next_state])
    error = step.reward + step.discount * judge[step.next_state, best] - learner[state, action]
    alpha = step_size(agent, state, action)
    if agent.settings.sample_average:
        alpha = min(2 * alpha, 1.0)  # each table gets half of the visits
    learner[state, action] += alpha * error
    agent.q[state, action] = (learner[state, action] + judge[state, action]) / 2  # the agent acts on their mean
    return error
