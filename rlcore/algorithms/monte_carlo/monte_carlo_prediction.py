"""Monte Carlo prediction, on-policy or with importance sampling (§5.1, §5.5, §5.6). V(s) is `q[s, 0]`."""

from rlcore.algorithms.monte_carlo.monte_carlo import Memory, remember
from rlcore.tabular.compiling import compiled
from rlcore.tabular.exploration import weigh_actions
from rlcore.tabular.memory.window import is_due, push
from rlcore.tabular.state import Agent, Step

__all__ = ["learn", "remember"]


@compiled
def learn(agent: Agent, memory: Memory, step: Step) -> float:
    episode, pending, _ = memory
    push(episode, step.state, step.action, step.reward)
    pending[step.state, 0] += 1
    if not is_due(episode, step):
        return 0.0

    future, weight, errors = step.discount * agent.q[step.next_state, 0], 1.0, 0.0
    for index in range(episode.size[0] - 1, -1, -1):
        state, action = episode.steps[index].state, episode.steps[index].action
        sampled_return = episode.steps[index].reward + future
        future = agent.settings.gamma * sampled_return
        # How much likelier the policy is than the behaviour to act this way from here on. On-policy, it is 1.
        weigh_actions(agent, state)
        weight *= agent.policy[state, action] / agent.chances[action]
        pending[state, 0] -= 1
        if agent.settings.visits_every or pending[state, 0] == 0:
            errors += abs(update(agent, memory, state, sampled_return, weight))
    episode.size[0] = 0
    return errors


@compiled
def update(agent: Agent, memory: Memory, state: int, sampled_return: float, weight: float) -> float:
    """Weighted sampling averages returns by their weights; ordinary sampling averages weight × return."""
    share, target = weight, sampled_return
    if not agent.settings.importance_sampling_weighted:
        share, target = 1.0, weight * sampled_return
    if share == 0:
        return 0.0
    memory.samples[state, 0] += share
    alpha = share / memory.samples[state, 0] if agent.settings.sample_average else min(share * agent.now.alpha, 1.0)
    error = target - agent.q[state, 0]
    agent.q[state, 0] += alpha * error
    return error
