"""Watkins's Q(λ) (Watkins, 1989; §12.10)."""

import numpy as np

from rlcore.core.jit import compiled
from rlcore.core.settings import Settings
from rlcore.tabular.exploration import commit_to_action
from rlcore.tabular.memory.traces import Traces, mark_visit, new_traces, update_traces
from rlcore.tabular.recording import record
from rlcore.tabular.state import Agent, Step, max_q


def new_memory(q: np.ndarray, settings: Settings) -> Traces:
    return new_traces(q.shape)


def on_manual_action(traces: Traces, explores: np.ndarray) -> None:
    """A person has replaced the next action. For the seeds in which that is exploratory, cut the traces."""
    traces.forget_episode(explores)


@compiled
def learn(agent: Agent, traces: Traces, step: Step) -> float:
    """What follows an exploratory move says nothing about the greedy policy, so such a move cuts the traces."""
    next_action = commit_to_action(agent, step.next_state)
    next_value = max_q(agent, step.next_state)
    explores = agent.q[step.next_state, next_action] < next_value
    target = step.reward + step.discount * next_value
    error = target - agent.q[step.state, step.action]
    record(next_action=next_action, next_value=next_value, explores=explores, target=target)
    mark_visit(agent, traces, step.state, step.action)
    update_traces(agent, traces, error, 0.0 if step.done or explores else step.discount * agent.settings.lam)
    return error
