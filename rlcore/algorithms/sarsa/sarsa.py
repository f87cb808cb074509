"""SARSA (Rummery & Niranjan, 1994; §6.4)."""

from rlcore.tabular.compiling import compiled
from rlcore.tabular.exploration import commit_to_action
from rlcore.tabular.state import Agent, Step, move_towards


@compiled
def learn(agent: Agent, memory: object, step: Step) -> float:
    """Bootstrap from the action that the agent really takes next, even if it is a random one."""
    next_action = commit_to_action(agent, step.next_state)
    target = step.reward + step.discount * agent.q[step.next_state, next_action]
    return move_towards(agent, step.state, step.action, target)
