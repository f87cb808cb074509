"""Eligibility traces (§12). Only those that have not decayed to 0 are updated, however large the table."""

from typing import NamedTuple

import numpy as np

from rlcore.core.jit import compiled
from rlcore.core.state_io import StateIO
from rlcore.tabular.memory import declare_pairs
from rlcore.tabular.recording import record
from rlcore.tabular.state import Agent, step_size

_SMALLEST_TRACE = 1e-8


class Traces(NamedTuple):
    strength: np.ndarray  # (states, actions)
    active: np.ndarray  # the (state, action) pairs whose strength is above 0
    n_active: np.ndarray  # (1,)

    def declare_state(self, io: StateIO, n_states: int, n_actions: int) -> None:
        io.keep("traces/strength", self.strength)
        declare_pairs(io / "traces", self.active, self.n_active, self.strength != 0)

    def forget_episode(self, seed: int | np.ndarray) -> None:
        self.strength[seed] = self.n_active[seed] = 0


def new_traces(shape: tuple[int, ...]) -> Traces:
    seeds, states, actions = shape
    return Traces(np.zeros(shape), np.zeros((seeds, states * actions, 2), np.int32), np.zeros((seeds, 1), np.int64))


@compiled
def mark_visit(agent: Agent, traces: Traces, state: int, action: int) -> None:
    if traces.strength[state, action] == 0:
        slot = traces.active[traces.n_active[0]]
        slot[0], slot[1] = state, action
        traces.n_active[0] += 1
    traces.strength[state, action] = 1.0 if agent.settings.traces_replacing else traces.strength[state, action] + 1


@compiled
def update_traces(agent: Agent, traces: Traces, error: float, decay: float) -> None:
    """Q ← Q + α δ z, then z ← decay × z."""
    kept = 0
    for index in range(traces.n_active[0]):
        state, action = traces.active[index, 0], traces.active[index, 1]
        old, alpha, trace = agent.q[state, action], step_size(agent, state, action), traces.strength[state, action]
        agent.q[state, action] = old + alpha * error * trace
        record(state=state, action=action, old=old, error=error, alpha=alpha, trace=trace, new=agent.q[state, action])
        traces.strength[state, action] *= decay
        if traces.strength[state, action] > _SMALLEST_TRACE:
            traces.active[kept, 0], traces.active[kept, 1] = state, action
            kept += 1
        else:
            traces.strength[state, action] = 0
    traces.n_active[0] = kept
