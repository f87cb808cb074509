"""Eligibility traces (§12). Only the few that have not faded are touched, however large the table."""

from typing import NamedTuple

import numpy as np

from rlcore.tabular.compiling import compiled
from rlcore.tabular.state import Agent, step_size

FADED = 1e-8


class Traces(NamedTuple):
    strength: np.ndarray  # (states, actions)
    active: np.ndarray  # the (state, action) pairs whose strength is above 0
    n_active: np.ndarray  # (1,)


def new_traces(shape: tuple[int, ...]) -> Traces:
    seeds, states, actions = shape
    return Traces(np.zeros(shape), np.zeros((seeds, states * actions, 2), np.int32), np.zeros((seeds, 1), np.int64))


@compiled
def mark(agent: Agent, traces: Traces, state: int, action: int) -> None:
    if traces.strength[state, action] == 0:
        slot = traces.active[traces.n_active[0]]
        slot[0], slot[1] = state, action
        traces.n_active[0] += 1
    traces.strength[state, action] = 1.0 if agent.settings.traces_replacing else traces.strength[state, action] + 1


@compiled
def spread(agent: Agent, traces: Traces, error: float, decay: float) -> None:
    """Q ← Q + α δ z, then z ← decay × z."""
    kept = 0
    for index in range(traces.n_active[0]):
        state, action = traces.active[index, 0], traces.active[index, 1]
        agent.q[state, action] += step_size(agent, state, action) * error * traces.strength[state, action]
        traces.strength[state, action] *= decay
        if traces.strength[state, action] > FADED:
            traces.active[kept, 0], traces.active[kept, 1] = state, action
            kept += 1
        else:
            traces.strength[state, action] = 0
    traces.n_active[0] = kept
