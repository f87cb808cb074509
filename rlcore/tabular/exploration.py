"""How an agent chooses actions while it learns."""

import math

import numpy as np

from rlcore.core.jit import compiled
from rlcore.core.streams import AGENT, draw, uniform
from rlcore.tabular.state import Agent, best_legal_value, masked, max_q


@compiled
def compute_probabilities(agent: Agent, state: int) -> None:
    """Put the probability of each action in `agent.probabilities`."""
    if agent.settings.exploration_epsilon_greedy:
        _epsilon_greedy(agent, state, agent.q[state], agent.now.epsilon)
    elif agent.settings.exploration_softmax:
        _softmax(agent, state)
    elif agent.settings.exploration_ucb:
        _upper_confidence(agent, state)
    else:
        _behaviour(agent, state)


@compiled
def commit_to_action(agent: Agent, state: int) -> int:
    """Choose the action that the agent will really take next."""
    if not agent.settings.exploration_epsilon_greedy:
        compute_probabilities(agent, state)
        agent.now.action = draw(agent.streams, AGENT, agent.probabilities)
    elif uniform(agent.streams, AGENT) < agent.now.epsilon:  # the usual case is quicker without the probabilities
        agent.now.action = draw(agent.streams, AGENT, agent.uniform[state])
    else:
        agent.now.action = greedy_action(agent, state, agent.q[state])
    return agent.now.action


@compiled
def expected_value(agent: Agent, state: int) -> float:
    """Σ π(a | s) Q(s, a), under the policy that the agent explores with."""
    compute_probabilities(agent, state)
    total = 0.0
    for action, probability in enumerate(agent.probabilities):
        if probability > 0:
            total += probability * agent.q[state, action]
    return total


@compiled
def greedy_action(agent: Agent, state: int, values: np.ndarray) -> int:
    """The legal action with the highest of these values, with ties broken at random."""
    best, chosen, ties = best_legal_value(agent, state, values), 0, 0
    for action in range(len(values)):
        if masked(agent, state, action, values[action]) == best:
            ties += 1
            if ties == 1 or uniform(agent.streams, AGENT) * ties < 1:
                chosen = action
    return chosen


@compiled
def _epsilon_greedy(agent: Agent, state: int, values: np.ndarray, epsilon: float) -> None:
    best, ties = best_legal_value(agent, state, values), 0
    for action in range(len(values)):
        ties += masked(agent, state, action, values[action]) == best
    greedy_share = (1 - epsilon) / ties
    for action in range(len(values)):
        is_best = masked(agent, state, action, values[action]) == best
        agent.probabilities[action] = epsilon * agent.uniform[state, action] + greedy_share * is_best


@compiled
def _softmax(agent: Agent, state: int) -> None:
    values, probabilities, best, total = agent.q[state], agent.probabilities, max_q(agent, state), 0.0
    for action in range(len(values)):
        probabilities[action] = math.exp((masked(agent, state, action, values[action]) - best) / agent.now.temperature)
        total += probabilities[action]
    for action in range(len(values)):
        probabilities[action] /= total


@compiled
def _upper_confidence(agent: Agent, state: int) -> None:
    """Greedy in Q(s, a) + c √(ln N(s) / N(s, a)), untried actions first (§2.7)."""
    scores, visits, total = agent.probabilities, agent.visits[state], 0
    for count in visits:
        total += count
    for action in range(len(scores)):
        if visits[action] > 0:
            bonus = agent.settings.ucb_bonus * math.sqrt(math.log(total) / visits[action])
            scores[action] = agent.q[state, action] + bonus
        else:
            scores[action] = math.inf if agent.uniform[state, action] > 0 else -math.inf
    _epsilon_greedy(agent, state, scores, 0.0)


@compiled
def _behaviour(agent: Agent, state: int) -> None:
    """The behaviour policy of prediction: the fixed policy, which off-policy mixes in random actions."""
    off_policy = agent.settings.importance_sampling_ordinary or agent.settings.importance_sampling_weighted
    epsilon = agent.settings.epsilon if off_policy else 0.0
    policy, at_random = agent.policy[state], agent.uniform[state]
    for action in range(len(policy)):
        agent.probabilities[action] = (1 - epsilon) * policy[action] + epsilon * at_random[action]
