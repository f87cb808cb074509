"""A learned model of the environment: the latest outcome of every action that has been tried (§8.2)."""

from typing import NamedTuple

import numpy as np

from rlcore.core.jit import compiled
from rlcore.core.state_io import StateIO
from rlcore.tabular.memory import declare_pairs
from rlcore.tabular.recording import record
from rlcore.tabular.state import Agent, Step, max_q

_OUTCOME = np.dtype(
    [("reward", "f8"), ("tried_at", "i8"), ("next_state", "i4"), ("goes_on", "?"), ("known", "?")], align=True
)


class Model(NamedTuple):
    outcome: np.ndarray  # (states, actions)
    known: np.ndarray  # the (state, action) pairs that have an outcome
    n_known: np.ndarray  # (1,)

    def declare_state(self, io: StateIO, n_states: int, n_actions: int) -> None:
        for name in ("known", "reward", "tried_at", "goes_on"):
            io.keep(f"model/{name}", self.outcome[name])
        io.keep("model/next_state", self.outcome["next_state"], below=n_states)
        declare_pairs(io / "model", self.known, self.n_known, self.outcome["known"])

    def forget_episode(self, seed: int) -> None:
        """A model outlasts episodes."""


def new_model(shape: tuple[int, ...]) -> Model:
    seeds, states, actions = shape
    known = np.zeros((seeds, states * actions, 2), np.int32)
    return Model(np.zeros(shape, _OUTCOME), known, np.zeros((seeds, 1), np.int64))


@compiled
def store(model: Model, step: Step, time: int) -> None:
    outcome = model.outcome[step.state, step.action]
    if not outcome.known:
        slot = model.known[model.n_known[0]]
        slot[0], slot[1] = step.state, step.action
        model.n_known[0] += 1
    outcome.known, outcome.tried_at = True, time
    outcome.reward, outcome.next_state = step.reward, step.next_state
    outcome.goes_on = step.discount > 0 or not step.done


@compiled
def model_target(agent: Agent, model: Model, state: int, action: int) -> float:
    """r + γ max Q(s′, ·), for the outcome that the model has stored."""
    outcome = model.outcome[state, action]
    next_value = max_q(agent, outcome.next_state)
    record(outcome=outcome, next_value=next_value)
    return outcome.reward + outcome.goes_on * agent.settings.gamma * next_value
