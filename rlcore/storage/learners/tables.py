"""What is kept of table learners and planners. The names in quotes are the file format: see docs/formats.md."""

from collections.abc import Callable
from typing import Any

import numpy as np

from rlcore.algorithms.dynamic_programming.planners import Planner, PolicyIteration
from rlcore.algorithms.monte_carlo import monte_carlo
from rlcore.algorithms.prioritized_sweeping import prioritized_sweeping
from rlcore.algorithms.prioritized_sweeping.prioritized_sweeping import NONE
from rlcore.core.state_io import StateIO, keep_history
from rlcore.tabular.learner import TableLearner
from rlcore.tabular.loop.stepped import SteppedLearner
from rlcore.tabular.memory.model import Model
from rlcore.tabular.memory.priority_queue import PriorityQueue
from rlcore.tabular.memory.traces import Traces
from rlcore.tabular.memory.window import Window


def keep_planner(io: StateIO, planner: Planner) -> None:
    planner.values = io.value("values", planner.values)
    planner.sweeps = io.number("sweeps", planner.sweeps)
    planner.change = io.number("change", planner.change)
    if isinstance(planner, PolicyIteration):
        planner.policy = io.value("policy", planner.policy, below=2)
        planner.improvements = io.number("improvements", planner.improvements)
        planner.improved_at = io.number("improved_at", planner.improved_at)


def keep_table(io: StateIO, learner: TableLearner) -> None:
    agents, now, history, table = learner.agents, learner.now, learner.history, learner.environment.table
    n_seen, n_actions = learner.legal.shape
    n_states = len(table.start) if table else n_seen
    io.keep("q", agents.q)
    io.keep("visits", agents.visits)
    io.keep("random", agents.streams)
    io.keep("steps", now["step"])
    io.keep("episodes", now["episode"])
    for rate in ("alpha", "epsilon", "temperature"):
        io.keep(rate, now[rate])
    io.require((keep_history(io / "history", history) == now["episode"]).all(), "history misses episodes")
    learner.follow_history()

    episode = io / "episode"
    episode.keep("length", now["length"])
    episode.keep("return", now["reward"])
    episode.keep("error", now["error"])
    episode.keep("state", now["true_state"], below=n_states)
    episode.keep("observation", now["state"], below=n_seen)
    episode.keep("next_action", now["action"], below=n_actions)
    episode.keep("stranded", now["stranded"], below=2)
    if isinstance(learner, SteppedLearner):
        learner._played = [row.tolist() for row in episode.lists("actions", learner._played, np.int64, below=n_actions)]

    trail, moves = io / "trail", learner.records.trail
    for name, below in {
        "state": n_states,
        "action": n_actions,
        "reward": None,
        "next_state": n_states,
        "ending": 3,
    }.items():
        trail.keep(name, moves[name], below)
    if learner.memory and learner.rule not in _MEMORIES:
        raise ValueError(f"{learner.rule} cannot be saved until its memory is named in {__name__}.")
    if learner.memory:
        _MEMORIES[learner.rule](io, learner.memory, n_seen, n_actions)


def _two_tables(io: StateIO, tables: tuple[np.ndarray, np.ndarray], *_: int) -> None:
    io.keep("first_q", tables[0])
    io.keep("second_q", tables[1])


def _window(io: StateIO, window: Window, n_states: int, n_actions: int) -> None:
    io.keep("window/size", window.size[:, 0], below=window.steps.shape[1])  # there is room for one more
    waiting = window.steps[:, : window.size.max()]
    io.keep("window/state", waiting["state"], below=n_states)
    io.keep("window/action", waiting["action"], below=n_actions)
    io.keep("window/reward", waiting["reward"])


def _traces(io: StateIO, traces: Traces, *_: int) -> None:
    io.keep("traces/strength", traces.strength)
    _pairs(io / "traces", traces.active, traces.n_active, traces.strength != 0)


def _td_prediction(io: StateIO, memory: tuple[Window, Traces], n_states: int, _: int) -> None:
    _window(io, memory[0], n_states, 1)
    _traces(io, memory[1])


def _monte_carlo(io: StateIO, memory: monte_carlo.Memory, n_states: int, n_actions: int) -> None:
    _window(io, memory.episode, n_states, n_actions)
    io.keep("pending", memory.pending)
    io.keep("samples", memory.samples)


def _model(io: StateIO, model: Model, n_states: int, _: int) -> None:
    for name in ("known", "reward", "tried_at", "goes_on"):
        io.keep(f"model/{name}", model.outcome[name])
    io.keep("model/next_state", model.outcome["next_state"], below=n_states)
    _pairs(io / "model", model.known, model.n_known, model.outcome["known"])


def _sweeping(io: StateIO, memory: prioritized_sweeping.Memory, n_states: int, n_actions: int) -> None:
    _model(io, memory.model, n_states, n_actions)
    _heap(io / "queue", memory.queue)
    io.keep("predecessors/first", memory.first_predecessor, n_states * n_actions, least=NONE)
    io.keep("predecessors/next", memory.next_predecessor, n_states * n_actions, least=NONE)
    io.require(io.restoring and _links_are_sound(memory), "predecessors do not match the model")


def _heap(io: StateIO, heap: PriorityQueue) -> None:
    n_items = heap.items.shape[1]
    io.keep("priority", heap.priority)
    io.keep("size", heap.size[:, 0], below=n_items + 1)
    io.keep("items", heap.items, below=n_items)
    if io.restoring:
        io.require(_lists_once(heap.items, heap.size, heap.priority != 0), "items do not match their priorities")
        seeds, slots = np.nonzero(np.arange(n_items) < heap.size)
        heap.slot[seeds, heap.items[seeds, slots]] = slots


def _pairs(io: StateIO, pairs: np.ndarray, count: np.ndarray, marked: np.ndarray) -> None:
    """A list of the (state, action) pairs that are marked, in the order in which they are worked through."""
    _, n_states, n_actions = marked.shape
    io.keep("count", count[:, 0], below=n_states * n_actions + 1)
    listed = pairs[:, : count.max()]
    io.keep("states", listed[..., 0], below=n_states)
    io.keep("actions", listed[..., 1], below=n_actions)
    items = listed[..., 0] * n_actions + listed[..., 1]
    io.require(io.restoring and _lists_once(items, count, marked), "lists the wrong pairs")


def _lists_once(items: np.ndarray, count: np.ndarray, marked: np.ndarray) -> bool:
    """Whether each seed's first `count` items are those that it has marked. Otherwise its list could overflow."""
    seeds, slots = np.nonzero(np.arange(items.shape[1]) < count)
    listed = np.bincount(seeds * marked[0].size + items[seeds, slots], minlength=marked.size)
    return np.array_equal(listed, marked.ravel())


def _links_are_sound(memory: prioritized_sweeping.Memory) -> bool:
    """Whether each known pair is once in the list of the state that it leads to. Otherwise a walk might never end."""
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


_MEMORIES: dict[str, Callable[[StateIO, Any, int, int], None]] = {
    "double_q_learning": _two_tables,
    "n_step_sarsa": _window,
    "sarsa_lambda": _traces,
    "q_lambda": _traces,
    "td_prediction": _td_prediction,
    "monte_carlo": _monte_carlo,
    "monte_carlo_prediction": _monte_carlo,
    "dyna_q": _model,
    "prioritized_sweeping": _sweeping,
}
