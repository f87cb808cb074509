"""SARSA(λ) (§12.7)."""

import numpy as np

from rlcore.core.settings import Settings
from rlcore.tabular.compiling import compiled
from rlcore.tabular.exploration import commit_to_action
from rlcore.tabular.memory.traces import Traces, mark, new_traces, spread
from rlcore.tabular.state import Agent, Step


def remember(q: np.ndarray, settings: Settings) -> Traces:
    return new_traces(q.shape)


@compiled
def learn(agent: Agent, traces: Traces, step: Step) -> float:
    """SARSA's error, shared among all recent steps in proportion to their traces."""
    next_action = commit_to_action(agent, step.next_state)
    error = step.reward + step.discount * agent.q[step.next_state, next_action] - agent.q[step.state, step.action]
    mark(agent, traces, step.state, step.action)
    spread(agent, traces, error, 0.0 if step.last else step.discount * agent.settings.lam)
    return error
