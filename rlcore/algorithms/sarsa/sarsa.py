"""SARSA (Rummery & Niranjan, 1994; §6.4)."""

from rlcore.core.jit import compiled
from rlcore.tabular.exploration import commit_to_action
from rlcore.tabular.recording import record
from rlcore.tabular.state import Agent, Step, move_towards


@compiled
def learn(agent: Agent, memory: object, step: Step) -> float:
    """Bootstrap from the action that the agent really takes next, even if it is a random one."""
    next_action = commit_to_action(agent, step.next_state)
    next_value = agent.q[step.next_state, next_action]
    target = step.reward + step.discount * next_value
    record(next_action=next_action, next_value=next_value)
    return move_towards(agent, step.state, step.action, target)
