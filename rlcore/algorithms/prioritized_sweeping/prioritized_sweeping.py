"""Prioritized sweeping (Moore & Atkeson, 1993; §8.4). A pair is numbered state × actions + action."""

from typing import NamedTuple

import numpy as np

from rlcore.algorithms.prioritized_sweeping.spec import PrioritizedSweeping
from rlcore.core.jit import compiled
from rlcore.core.state_io import StateIO
from rlcore.tabular.memory.model import Model, model_target, new_model, store
from rlcore.tabular.memory.priority_queue import PriorityQueue, insert, new_queue, pop
from rlcore.tabular.recording import record
from rlcore.tabular.state import Agent, Step, move_towards

NONE = -1


class Memory(NamedTuple):
    model: Model
    queue: PriorityQueue
    first_predecessor: np.ndarray  # for each state, a linked list of the pairs that lead to it
    next_predecessor: np.ndarray

    def declare_state(self, io: StateIO, n_states: int, n_actions: int) -> None:
        self.model.declare_state(io, n_states, n_actions)
        self.queue.declare_state(io / "queue")
        io.keep("predecessors/first", self.first_predecessor, n_states * n_actions, least=NONE)
        io.keep("predecessors/next", self.next_predecessor, n_states * n_actions, least=NONE)
        io.require(io.restoring and _links_match_model(self), "predecessors do not match the model")

    def forget_episode(self, seed: int) -> None:
        """The model and the queue outlast episodes."""


def new_memory(q: np.ndarray, settings: PrioritizedSweeping) -> Memory:
    seeds, states, actions = q.shape
    first, following = np.full((seeds, states), NONE, np.int32), np.full((seeds, states * actions), NONE, np.int32)
    return Memory(new_model(q.shape), new_queue(seeds, states * actions), first, following)


@compiled
def learn(agent: Agent, memory: Memory, step: Step) -> float:
    n_actions = agent.q.shape[1]
    _link(memory, step, step.state * n_actions + step.action)
    store(memory.model, step, agent.now.step)
    error = _queue_by_error(agent, memory, step.state * n_actions + step.action)

    for _ in range(agent.settings.planning_steps):
        if memory.queue.size[0] == 0:
            break
        state, action = divmod(pop(memory.queue), n_actions)
        move_towards(agent, state, action, model_target(agent, memory.model, state, action))
        # This state's value may have changed, and with it the target of everything that leads here.
        pair = memory.first_predecessor[state]
        while pair != NONE:
            _queue_by_error(agent, memory, pair)
            pair = memory.next_predecessor[pair]
    return error


@compiled
def _queue_by_error(agent: Agent, memory: Memory, pair: int) -> float:
    state, action = divmod(pair, agent.q.shape[1])
    target = model_target(agent, memory.model, state, action)
    error = target - agent.q[state, action]
    record(target=target, error=error)
    if abs(error) > agent.settings.threshold:
        insert(memory.queue, pair, abs(error))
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


def _links_match_model(memory: Memory) -> bool:
    """Whether each known pair is once in the list of the state that it leads to. Otherwise a list could be a cycle."""
    outcome = memory.model.outcome.reshape(memory.next_predecessor.shape)
    unmet = outcome["known"].copy()
    seeds, states = np.nonzero(memory.first_predecessor != NONE)
    pairs = memory.first_predecessor[seeds, states]
    while len(pairs):
        if not (unmet[seeds, pairs] & (outcome["next_state"][seeds, pairs] == states)).all():
            return False
        unmet[seeds, pairs] = False
        pairs = memory.next_predecessor[seeds, pairs]
        seeds, states, pairs = seeds[pairs != NONE], states[pairs != NONE], pairs[pairs != NONE]
    return not unmet.any()
