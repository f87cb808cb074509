"""Q-learning (Watkins, 1989; §6.5)."""

from rlcore.core.jit import compiled
from rlcore.tabular.recording import record
from rlcore.tabular.state import Agent, Step, max_q, move_towards


@compiled
def learn(agent: Agent, memory: object, step: Step) -> float:
    """Bootstrap from the best next action, whether or not the agent will take it."""
    next_value = max_q(agent, step.next_state)
    target = step.reward + step.discount * next_value
    record(next_value=next_value)
    return move_towards(agent, step.state, step.action, target)
