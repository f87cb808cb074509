"""Q-learning (Watkins, 1989; §6.5)."""

from rlcore.tabular.compiling import compiled
from rlcore.tabular.state import Agent, Step, best_value, move_towards


@compiled
def learn(agent: Agent, memory: object, step: Step) -> float:
    """Bootstrap from the best next action, whether or not the agent will take it."""
    target = step.reward + step.discount * best_value(agent.q[step.next_state])
    return move_towards(agent, step.state, step.action, target)
