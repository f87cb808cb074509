"""On-policy Monte Carlo control (§5.4)."""

from typing import NamedTuple

import numpy as np

from rlcore.core.jit import compiled
from rlcore.core.state_io import StateIO
from rlcore.tabular.exploration import expected_value
from rlcore.tabular.memory.window import Window, is_due, new_window, push
from rlcore.tabular.recording import record
from rlcore.tabular.spec import WholeEpisodes
from rlcore.tabular.state import Agent, Step


class Memory(NamedTuple):
    episode: Window
    pending: np.ndarray  # how often each value appears in the episode
    samples: np.ndarray  # the returns that each value has learned from, or the sum of their weights

    def declare_state(self, io: StateIO, n_states: int, n_actions: int) -> None:
        self.episode.declare_state(io, n_states, n_actions)
        io.keep("pending", self.pending)
        io.keep("samples", self.samples)

    def forget_episode(self, seed: int) -> None:
        self.episode.forget_episode(seed)
        self.pending[seed] = 0


def new_memory(q: np.ndarray, settings: WholeEpisodes) -> Memory:
    return Memory(new_window(len(q), settings.max_wait), np.zeros(q.shape, np.int32), np.zeros(q.shape))


@compiled
def learn(agent: Agent, memory: Memory, step: Step) -> float:
    episode, pending, samples = memory
    push(episode, step.state, step.action, step.reward)
    pending[step.state, step.action] += 1
    if not is_due(episode, step):
        return 0.0

    # An episode that did not terminate bootstraps from the current values.
    next_value = expected_value(agent, step.next_state)
    future, errors = step.discount * next_value, 0.0
    for index in range(episode.size[0] - 1, -1, -1):
        visit = episode.steps[index]
        state, action, sampled_return = visit.state, visit.action, visit.reward + future
        future = agent.settings.gamma * sampled_return
        pending[state, action] -= 1
        if agent.settings.visits_every or pending[state, action] == 0:
            samples[state, action] += 1
            alpha = 1 / samples[state, action] if agent.settings.sample_average else agent.now.alpha
            old = agent.q[state, action]
            error = sampled_return - old
            agent.q[state, action] = old + alpha * error
            errors += abs(error)
            record(steps=episode.steps[index : episode.size[0]], next_value=next_value, sampled_return=sampled_return)
            record(state=state, action=action, old=old, error=error, alpha=alpha, new=agent.q[state, action])
    episode.size[0] = 0
    return errors
