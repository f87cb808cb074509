"""n-step SARSA (§7.2)."""

import numpy as np

from rlcore.algorithms.n_step_sarsa.spec import NStepSarsa
from rlcore.core.jit import compiled
from rlcore.tabular.exploration import commit_to_action
from rlcore.tabular.memory.window import Window, n_step_update, new_window, push
from rlcore.tabular.recording import record
from rlcore.tabular.state import Agent, Step


def new_memory(q: np.ndarray, settings: NStepSarsa) -> Window:
    return new_window(len(q), settings.n_step)


@compiled
def learn(agent: Agent, window: Window, step: Step) -> float:
    push(window, step.state, step.action, step.reward)
    next_action = commit_to_action(agent, step.next_state)
    record(next_action=next_action)
    return n_step_update(agent, window, step, agent.q[step.next_state, next_action])
