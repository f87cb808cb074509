"""Monte Carlo prediction, on-policy or with importance sampling (§5.1, §5.5, §5.6). V(s) is `q[s, 0]`."""

from rlcore.algorithms.monte_carlo.monte_carlo import Memory, new_memory
from rlcore.core.jit import compiled
from rlcore.tabular.exploration import compute_probabilities
from rlcore.tabular.memory.window import is_due, push
from rlcore.tabular.recording import record
from rlcore.tabular.state import Agent, Step

__all__ = ["learn", "new_memory"]


@compiled
def learn(agent: Agent, memory: Memory, step: Step) -> float:
    episode, pending, _ = memory
    push(episode, step.state, step.action, step.reward)
    pending[step.state, 0] += 1
    if not is_due(episode, step):
        return 0.0

    next_value = agent.q[step.next_state, 0]
    future, weight, errors = step.discount * next_value, 1.0, 0.0
    for index in range(episode.size[0] - 1, -1, -1):
        visit = episode.steps[index]
        state, action, sampled_return = visit.state, visit.action, visit.reward + future
        future = agent.settings.gamma * sampled_return
        # The importance-sampling ratio of the actions from here on. On-policy, it is 1.
        compute_probabilities(agent, state)
        if agent.probabilities[action] > 0:  # as it is, unless the state has had another action mask since
            weight *= agent.policy[state, action] / agent.probabilities[action]
        pending[state, 0] -= 1
        if agent.settings.visits_every or pending[state, 0] == 0:
            record(steps=episode.steps[index : episode.size[0]], next_value=next_value)
            errors += abs(update(agent, memory, state, sampled_return, weight))
    episode.size[0] = 0
    return errors


@compiled
def update(agent: Agent, memory: Memory, state: int, sampled_return: float, weight: float) -> float:
    """Weighted sampling averages returns by their weights; ordinary sampling averages weight × return."""
    share, target = weight, sampled_return
    if not agent.settings.importance_sampling_weighted:
        share, target = 1.0, weight * sampled_return
    record(sampled_return=sampled_return, weight=weight, target=target)
    if share == 0:
        return 0.0
    memory.samples[state, 0] += share
    alpha = share / memory.samples[state, 0] if agent.settings.sample_average else min(share * agent.now.alpha, 1.0)
    old = agent.q[state, 0]
    error = target - old
    agent.q[state, 0] = old + alpha * error
    record(state=state, action=0, old=old, error=error, alpha=alpha, new=agent.q[state, 0])
    return error
