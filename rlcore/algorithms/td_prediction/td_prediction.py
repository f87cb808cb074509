"""TD(0), n-step TD and TD(λ) (Sutton, 1988; §6.1, §7.1, §12.2). V(s) is `q[s, 0]`."""

from typing import NamedTuple

import numpy as np

from rlcore.algorithms.td_prediction.spec import TDPrediction
from rlcore.core.jit import compiled
from rlcore.core.state_io import StateIO
from rlcore.tabular.memory.traces import Traces, mark_visit, new_traces, update_traces
from rlcore.tabular.memory.window import Window, n_step_update, new_window, push
from rlcore.tabular.recording import record
from rlcore.tabular.state import Agent, Step


class Memory(NamedTuple):
    window: Window
    traces: Traces

    def declare_state(self, io: StateIO, n_states: int, n_actions: int) -> None:
        self.window.declare_state(io, n_states, 1)
        self.traces.declare_state(io, n_states, 1)

    def forget_episode(self, seed: int) -> None:
        self.window.forget_episode(seed)
        self.traces.forget_episode(seed)


def new_memory(q: np.ndarray, settings: TDPrediction) -> Memory:
    return Memory(new_window(len(q), settings.n_step), new_traces(q.shape))


@compiled
def learn(agent: Agent, memory: Memory, step: Step) -> float:
    window, traces = memory
    next_value = agent.q[step.next_state, 0]
    if agent.settings.lam == 0:
        push(window, step.state, 0, step.reward)
        return n_step_update(agent, window, step, next_value)

    target = step.reward + step.discount * next_value
    error = target - agent.q[step.state, 0]
    record(next_value=next_value, target=target)
    mark_visit(agent, traces, step.state, 0)
    update_traces(agent, traces, error, 0.0 if step.done else step.discount * agent.settings.lam)
    return error
