"""TD(0), n-step TD and TD(λ) (Sutton, 1988; §6.1, §7.1, §12.2). V(s) is `q[s, 0]`."""

import numpy as np

from rlcore.algorithms.td_prediction.spec import TDPrediction
from rlcore.tabular.compiling import compiled
from rlcore.tabular.memory.traces import Traces, mark, new_traces, spread
from rlcore.tabular.memory.window import Window, n_step_update, new_window, push
from rlcore.tabular.state import Agent, Step


def remember(q: np.ndarray, settings: TDPrediction) -> tuple[Window, Traces]:
    return new_window(len(q), settings.n_step), new_traces(q.shape)


@compiled
def learn(agent: Agent, memory: tuple[Window, Traces], step: Step) -> float:
    window, traces = memory
    next_value = agent.q[step.next_state, 0]
    if agent.settings.lam == 0:
        push(window, step.state, 0, step.reward)
        return n_step_update(agent, window, step, next_value)

    error = step.reward + step.discount * next_value - agent.q[step.state, 0]
    mark(agent, traces, step.state, 0)
    spread(agent, traces, error, 0.0 if step.last else step.discount * agent.settings.lam)
    return error
