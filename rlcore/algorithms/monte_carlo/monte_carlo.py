"""On-policy Monte Carlo control (§5.4)."""

from typing import NamedTuple

import numpy as np

from rlcore.tabular.compiling import compiled
from rlcore.tabular.exploration import expected_value
from rlcore.tabular.memory.window import Window, is_due, new_window, push
from rlcore.tabular.spec import WholeEpisodes
from rlcore.tabular.state import Agent, Step


class Memory(NamedTuple):
    episode: Window
    pending: np.ndarray  # how often each value appears in the episode
    samples: np.ndarray  # the returns that each value has learned from, or the sum of their weights


def remember(q: np.ndarray, settings: WholeEpisodes) -> Memory:
    return Memory(new_window(len(q), settings.max_wait), np.zeros(q.shape, np.int32), np.zeros(q.shape))


@compiled
def learn(agent: Agent, memory: Memory, step: Step) -> float:
    episode, pending, samples = memory
    push(episode, step.state, step.action, step.reward)
    pending[step.state, step.action] += 1
    if not is_due(episode, step):
        return 0.0

    # An episode that was cut short has a future, and the current values stand in for it.
    future, errors = step.discount * expected_value(agent, step.next_state), 0.0
    for index in range(episode.size[0] - 1, -1, -1):
        state, action = episode.steps[index].state, episode.steps[index].action
        sampled_return = episode.steps[index].reward + future
        future = agent.settings.gamma * sampled_return
        pending[state, action] -= 1
        if agent.settings.visits_every or pending[state, action] == 0:
            samples[state, action] += 1
            alpha = 1 / samples[state, action] if agent.settings.sample_average else agent.now.alpha
            error = sampled_return - agent.q[state, action]
            agent.q[state, action] += alpha * error
            errors += abs(error)
    episode.size[0] = 0
    return errors
