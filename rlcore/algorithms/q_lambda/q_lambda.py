"""Watkins's Q(λ) (Watkins, 1989; §12.10)."""

import numpy as np

from rlcore.core.settings import Settings
from rlcore.tabular.compiling import compiled
from rlcore.tabular.exploration import commit_to_action
from rlcore.tabular.memory.traces import Traces, mark, new_traces, spread
from rlcore.tabular.state import Agent, Step, best_value


def remember(q: np.ndarray, settings: Settings) -> Traces:
    return new_traces(q.shape)


def overrule(traces: Traces, explores: np.ndarray) -> None:
    """A person has replaced the next action. For the seeds in which that is exploratory, cut the traces."""
    traces.strength[explores] = traces.n_active[explores] = 0


@compiled
def learn(agent: Agent, traces: Traces, step: Step) -> float:
    """What follows an exploratory move says nothing about the greedy policy, so such a move cuts the traces."""
    next_action = commit_to_action(agent, step.next_state)
    best = best_value(agent.q[step.next_state])
    explores = agent.q[step.next_state, next_action] < best
    error = step.reward + step.discount * best - agent.q[step.state, step.action]
    mark(agent, traces, step.state, step.action)
    spread(agent, traces, error, 0.0 if step.last or explores else step.discount * agent.settings.lam)
    return error
