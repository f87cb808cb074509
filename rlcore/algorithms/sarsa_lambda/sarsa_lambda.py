"""SARSA(λ) (§12.7)."""

import numpy as np

from rlcore.core.jit import compiled
from rlcore.core.settings import Settings
from rlcore.tabular.exploration import commit_to_action
from rlcore.tabular.memory.traces import Traces, mark_visit, new_traces, update_traces
from rlcore.tabular.recording import record
from rlcore.tabular.state import Agent, Step


def new_memory(q: np.ndarray, settings: Settings) -> Traces:
    return new_traces(q.shape)


@compiled
def learn(agent: Agent, traces: Traces, step: Step) -> float:
    """SARSA's TD error updates every recent pair, in proportion to its eligibility trace."""
    next_action = commit_to_action(agent, step.next_state)
    next_value = agent.q[step.next_state, next_action]
    target = step.reward + step.discount * next_value
    error = target - agent.q[step.state, step.action]
    record(next_action=next_action, next_value=next_value, target=target)
    mark_visit(agent, traces, step.state, step.action)
    update_traces(agent, traces, error, 0.0 if step.done else step.discount * agent.settings.lam)
    return error
