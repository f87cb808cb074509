"""Dyna-Q, and with κ above 0 Dyna-Q+ (Sutton, 1990; §8.2, §8.3)."""

import math

import numpy as np

from rlcore.algorithms.dyna_q.spec import DynaQ
from rlcore.algorithms.q_learning import q_learning
from rlcore.core.jit import compiled
from rlcore.core.streams import AGENT, uniform
from rlcore.tabular.memory.model import Model, model_target, new_model, store
from rlcore.tabular.state import Agent, Step, move_towards


def new_memory(q: np.ndarray, settings: DynaQ) -> Model:
    return new_model(q.shape)


@compiled
def learn(agent: Agent, model: Model, step: Step) -> float:
    error = q_learning.learn(agent, (), step)
    if agent.settings.kappa > 0 and not model.outcome[step.state, step.action].known:
        _add_untried_actions(agent, model, step.state)
    store(model, step, agent.now.step)

    for _ in range(agent.settings.planning_steps):
        pick = int(uniform(agent.streams, AGENT) * model.n_known[0])
        state, action = model.known[pick, 0], model.known[pick, 1]
        bonus = agent.settings.kappa * math.sqrt(agent.now.step - model.outcome[state, action].tried_at)
        move_towards(agent, state, action, model_target(agent, model, state, action) + bonus)
    return error


@compiled
def _add_untried_actions(agent: Agent, model: Model, state: int) -> None:
    """The model assumes that an untried action stays put with reward 0, so that it gets the exploration bonus too."""
    for action in range(agent.q.shape[1]):
        if agent.uniform[state, action] > 0:
            store(model, Step(state, action, 0.0, state, agent.settings.gamma, False), 0)
