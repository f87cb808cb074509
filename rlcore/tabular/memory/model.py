"""A learned model of the world: the latest outcome of every action that has been tried (§8.2)."""

from typing import NamedTuple

import numpy as np

from rlcore.tabular.compiling import compiled
from rlcore.tabular.state import Agent, Step, best_value

_MEMORY = np.dtype(
    [("reward", "f8"), ("tried_at", "i8"), ("next_state", "i4"), ("goes_on", "?"), ("known", "?")], align=True
)


class Model(NamedTuple):
    outcome: np.ndarray  # (states, actions)
    known: np.ndarray  # the (state, action) pairs that have an outcome
    n_known: np.ndarray  # (1,)


def new_model(shape: tuple[int, ...]) -> Model:
    seeds, states, actions = shape
    known = np.zeros((seeds, states * actions, 2), np.int32)
    return Model(np.zeros(shape, _MEMORY), known, np.zeros((seeds, 1), np.int64))


@compiled
def record(model: Model, step: Step, time: int) -> None:
    outcome = model.outcome[step.state, step.action]
    if not outcome.known:
        slot = model.known[model.n_known[0]]
        slot[0], slot[1] = step.state, step.action
        model.n_known[0] += 1
    outcome.known, outcome.tried_at = True, time
    outcome.reward, outcome.next_state = step.reward, step.next_state
    outcome.goes_on = step.discount > 0 or not step.last


@compiled
def imagined_target(agent: Agent, model: Model, state: int, action: int) -> float:
    """Q-learning's target for the remembered outcome."""
    outcome = model.outcome[state, action]
    return outcome.reward + outcome.goes_on * agent.settings.gamma * best_value(agent.q[outcome.next_state])
