"""Prioritized sweeping (Moore & Atkeson, 1993; §8.4). A pair is numbered state × actions + action."""

from typing import NamedTuple

import numpy as np

from rlcore.algorithms.prioritized_sweeping.spec import PrioritizedSweeping
from rlcore.tabular.compiling import compiled
from rlcore.tabular.memory.model import Model, imagined_target, new_model, record
from rlcore.tabular.memory.priority_queue import PriorityQueue, new_heap, offer, pop
from rlcore.tabular.state import Agent, Step, move_towards

NONE = -1


class Memory(NamedTuple):
    model: Model
    queue: PriorityQueue
    first_predecessor: np.ndarray  # for each state, a linked list of the pairs that lead to it
    next_predecessor: np.ndarray


def remember(q: np.ndarray, settings: PrioritizedSweeping) -> Memory:
    seeds, states, actions = q.shape
    first, following = np.full((seeds, states), NONE, np.int32), np.full((seeds, states * actions), NONE, np.int32)
    return Memory(new_model(q.shape), new_heap(seeds, states * actions), first, following)


@compiled
def learn(agent: Agent, memory: Memory, step: Step) -> float:
    n_actions = agent.q.shape[1]
    _link(memory, step, step.state * n_actions + step.action)
    record(memory.model, step, agent.now.step)
    error = _queue_if_wrong(agent, memory, step.state * n_actions + step.action)

    for _ in range(agent.settings.planning_steps):
        if memory.queue.size[0] == 0:
            break
        state, action = divmod(pop(memory.queue), n_actions)
        move_towards(agent, state, action, imagined_target(agent, memory.model, state, action))
        # This state's value may have changed, and with it the target of everything that leads here.
        pair = memory.first_predecessor[state]
        while pair != NONE:
            _queue_if_wrong(agent, memory, pair)
            pair = memory.next_predecessor[pair]
    return error


@compiled
def _queue_if_wrong(agent: Agent, memory: Memory, pair: int) -> float:
    state, action = divmod(pair, agent.q.shape[1])
    error = imagined_target(agent, memory.model, state, action) - agent.q[state, action]
    if abs(error) > agent.settings.threshold:
        offer(memory.queue, pair, abs(error))
    return error


@compiled
def _link(memory: Memory, step: Step, pair: int) -> None:
    """Move the pair from the list of the state it used to lead to, to that of the one it led to now."""
    first, following = memory.first_predecessor, memory.next_predecessor
    before = memory.model.outcome[step.state, step.action]
    if before.known:
        if first[before.next_state] == pair:
            first[before.next_state] = following[pair]
        else:
            other = first[before.next_state]
            while following[other] != pair:
                other = following[other]
            following[other] = following[pair]
    following[pair], first[step.next_state] = first[step.next_state], pair
