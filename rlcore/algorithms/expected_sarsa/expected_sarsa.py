"""Expected SARSA (van Seijen et al., 2009; §6.6)."""

from rlcore.core.jit import compiled
from rlcore.tabular.exploration import expected_value
from rlcore.tabular.recording import record
from rlcore.tabular.state import Agent, Step, move_towards


@compiled
def learn(agent: Agent, memory: object, step: Step) -> float:
    """SARSA's target, averaged over the next action. It has the same mean and lower variance."""
    next_value = expected_value(agent, step.next_state)
    target = step.reward + step.discount * next_value
    record(next_value=next_value)
    return move_towards(agent, step.state, step.action, target)
