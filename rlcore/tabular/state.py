"""The data that update rules work on."""

from collections.abc import Callable
from typing import Any, Literal, NamedTuple, get_args, get_origin

import numpy as np

from rlcore.core.algorithm import ALGORITHMS
from rlcore.core.jit import compiled, inlined
from rlcore.core.settings import Settings
from rlcore.tabular.recording import record

UNDECIDED = -1  # as `now.action`: the next action has not been chosen yet

# Where one seed is. `state` is what it observes, and `due` is the step at which the current call of a kernel stops.
NOW = np.dtype(
    [(name, "i8") for name in ("seed", "step", "episode", "due", "length", "true_state", "state", "action", "stranded")]
    + [(name, "f8") for name in ("reward", "error", "alpha", "epsilon", "temperature")]
)


class Agent(NamedTuple):
    """One seed's learner. With a leading seed axis on each array, all of them.

    Seeds share one row of `uniform` and `policy`, unless the environment gives action masks. Each seed's row then
    follows the latest mask that it saw in each state, and `q` stays finite, since a later mask may differ.
    """

    q: np.ndarray  # (states, actions), −inf where never legal. A predictor keeps V here, as a single column.
    visits: np.ndarray  # shaped like q
    now: Any  # a NOW record: counters, this episode's totals, and the scheduled α, ε and τ
    streams: np.ndarray  # of random numbers
    probabilities: np.ndarray  # (actions,) scratch space for one state
    uniform: np.ndarray  # (states, actions), equal probabilities for the legal actions
    policy: np.ndarray  # (states, actions), the fixed policy of a predictor
    settings: Any  # a SETTINGS record


class Step(NamedTuple):
    state: int
    action: int
    reward: float
    next_state: int
    discount: float  # γ, or 0 if the episode terminated. A truncated episode keeps γ, and so still bootstraps.
    done: bool  # terminated or truncated


def each_array(change: Callable[[np.ndarray], Any], arrays: Any) -> Any:
    """Nested tuples of arrays, such as a rule's memory, with every array changed."""
    if isinstance(arrays, np.ndarray):
        return change(arrays)
    return getattr(arrays, "_make", tuple)(each_array(change, part) for part in arrays)


@inlined
def agent_of(agents: Agent, index: int) -> Agent:
    q, visits, now, streams, probabilities, uniform, policy, settings = agents
    own = min(index, len(uniform) - 1)
    return Agent(
        q[index],
        visits[index],
        now[index],
        streams[index],
        probabilities[index],
        uniform[own],
        policy[own],
        settings[0],
    )


@compiled
def step_size(agent: Agent, state: int, action: int) -> float:
    return 1 / max(agent.visits[state, action], 1) if agent.settings.sample_average else agent.now.alpha


@compiled
def move_towards(agent: Agent, state: int, action: int, target: float) -> float:
    """Q(s, a) ← Q(s, a) + α [target − Q(s, a)]. Returns the error in brackets."""
    old, alpha = agent.q[state, action], step_size(agent, state, action)
    error = target - old
    agent.q[state, action] = old + alpha * error
    record(state=state, action=action, old=old, target=target, error=error, alpha=alpha, new=agent.q[state, action])
    return error


@compiled
def max_q(agent: Agent, state: int) -> float:
    """max Q(s, a) over the legal actions."""
    return best_legal_value(agent, state, agent.q[state])


@compiled
def best_legal_value(agent: Agent, state: int, values: np.ndarray) -> float:
    best = -np.inf
    for action in range(len(values)):
        best = max(best, masked(agent, state, action, values[action]))
    return best


@compiled
def masked(agent: Agent, state: int, action: int, value: float) -> float:
    """The value, or −inf if the state's action mask forbids the action."""
    return -np.inf if agent.settings.has_masks and agent.uniform[state, action] == 0 else value


def _settings_fields() -> dict[str, str]:
    """A field for every number and switch, and a switch such as `traces_replacing` for every choice."""
    fields = {"predicts": "?", "has_masks": "?"}
    for algorithm in (each for each in ALGORITHMS.values() if each.has_update_rule):
        for name, field in algorithm.settings.model_fields.items():
            if get_origin(field.annotation) is Literal:
                fields |= {_switch(name, option): "?" for option in get_args(field.annotation)}
            elif not isinstance(field.default, str):
                fields[name] = {bool: "?", int: "i8"}.get(type(field.default), "f8")
    return fields


def _switch(name: str, option: str) -> str:
    return f"{name}_{option}".replace("-", "_")


SETTINGS = np.dtype(list(_settings_fields().items()), align=True)


def settings_record(settings: Settings, has_masks: bool = False) -> np.ndarray:
    values = np.zeros(1, SETTINGS)
    values["has_masks"] = has_masks
    for name, value in settings:
        if name == "policy":
            values["predicts"] = True
        elif isinstance(value, str):
            values[_switch(name, value)] = True
        else:
            values[name] = getattr(settings, name.removesuffix("_end")) if value is None else value
    return values
