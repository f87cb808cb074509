"""The Bellman equations over a known table, and their exact solutions. Illegal actions are worth −inf."""

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import spsolve

from rlcore.core.model import TrainingError
from rlcore.envs.environment import Environment
from rlcore.envs.table import Table
from rlcore.tabular.linear_systems import solve_values
from rlcore.tabular.spec import FixedPolicy

_TIE = 1e-9  # values this close, relative to their size, differ only by rounding
_USUAL_IMPROVEMENTS, _MAX_IMPROVEMENTS = 20, 1000


def backup(table: Table, values: np.ndarray, gamma: float) -> np.ndarray:
    """Q(s, a) = Σ p(s′, r | s, a) [r + γ V(s′)]."""
    return table.legal_reward + gamma * (table.continuation @ values).reshape(table.legal_reward.shape)


def expectation(policy: np.ndarray, q: np.ndarray) -> np.ndarray:
    """V(s) = Σ π(a | s) Q(s, a)."""
    return np.einsum("...a,...a->...", policy, np.where(policy > 0, q, 0))


def over_actions(operation: np.ufunc, table: np.ndarray) -> np.ndarray:
    """One result for each state. NumPy reduces many short rows ten times faster when they are stored by column."""
    return operation.reduce(np.asfortranarray(table), axis=-1)


def best_values(q: np.ndarray) -> np.ndarray:
    """V(s) = max Q(s, a)."""
    return over_actions(np.maximum, q)


def best_actions(q: np.ndarray) -> np.ndarray:
    best = best_values(q)[..., None]
    return q >= best - _TIE * np.abs(best)


def shared_equally(allowed: np.ndarray) -> np.ndarray:
    return allowed / over_actions(np.add, allowed)[..., None]


def greedy_policy(q: np.ndarray, epsilon: float = 0.0) -> np.ndarray:
    """Ties share their probability."""
    greedy = shared_equally(best_actions(q))
    return (1 - epsilon) * greedy + epsilon * shared_equally(q > -np.inf) if epsilon else greedy


def best_choices(table: Table, q: np.ndarray, gamma: float) -> np.ndarray:
    """The best actions of each observation, with ties broken towards ending the episode where γ does not do that.

    Without a discount, a free step that leads nowhere is worth as much as one towards the goal. An agent that took
    either would have the optimal values, and might never arrive.
    """
    best = best_actions(q)
    free = over_actions(np.logical_or, best & (table.expected_reward == 0)) if table.fully_observed else None
    if gamma < 1 or free is None or not free.any():
        return best
    distance = table.steps_to_end(best.astype(float))
    possible = table.outcomes["probability"] > 0
    after = np.where(table.outcomes["terminated"], -1, np.minimum(distance, len(best))[table.outcomes["next_state"]])
    nearer = best & (table.summed(possible & (after < distance[table.pairs // best.shape[1]])) > 0)
    expected = np.where(nearer, table.expected(after), np.inf)
    return np.where((free & np.isfinite(distance))[:, None], best_actions(-expected), best)


def planned_policy(table: Table, q: np.ndarray, gamma: float) -> np.ndarray:
    """The greedy policy, with ties broken as in `best_choices`. The best choices share their probability."""
    return shared_equally(best_choices(table, q, gamma))


def policy_values(table: Table, policy: np.ndarray, gamma: float) -> np.ndarray:
    """Solve V = r + γ P V for a policy shaped (states, actions)."""
    chain, rewards = table.chain(policy), expectation(policy, table.expected_reward)
    solvable = _solvable_without_discount(table, policy, rewards) if gamma == 1 else np.ones(len(policy), bool)
    values = np.zeros(len(policy))
    system = sparse.eye_array(solvable.sum()) - gamma * chain[solvable][:, solvable]
    values[solvable] = solve_values(system, rewards[solvable])
    return values


def _solvable_without_discount(table: Table, policy: np.ndarray, rewards: np.ndarray) -> np.ndarray:
    """The states from which an episode can end. The others count as 0, which is right only if their rewards are 0."""
    can_end = table.can_end(policy)
    if rewards[~can_end & table.reachable].any():
        raise TrainingError(
            "With gamma = 1 the values are infinite here: the policy can go on collecting rewards or costs "
            "without the episode ever ending. Use a gamma below 1."
        )
    return can_end


def optimal_q(table: Table, gamma: float, epsilon: float = 0.0) -> np.ndarray:
    """The action values of the best ε-greedy policy, by policy iteration with exact evaluation."""
    policy, tolerance = shared_equally(table.legal[table.observation]), 2 * _TIE
    values = np.full(len(policy), -np.inf)
    for improvements in range(_MAX_IMPROVEMENTS):
        earlier, values = values, policy_values(table, policy, gamma)
        q = backup(table, values, gamma)
        improved = greedy_policy(q, epsilon)
        residual = np.abs(expectation(policy, q) - values)[table.reachable].max()
        rounding = tolerance * np.abs(values) + max(1e-14 * np.abs(values).max(), 4 * residual)
        # States that never end and are never reached have no values to improve.
        gains = (expectation(improved, q) - values > rounding) & (table.reachable | (values != 0))
        if not gains.any() or np.array_equal(improved, policy):
            if gamma == 1 and epsilon == 0:
                _require_worth_ending(table, values < -rounding)
            return q
        # Only near-ties can lower a value. Far from a discounted goal they would come and go for ever.
        if improvements > _USUAL_IMPROVEMENTS and (values < earlier - rounding)[table.reachable].any():
            tolerance *= 2
        policy = improved
    raise TrainingError(f"The exact solution has not settled after {_MAX_IMPROVEMENTS} improvements.")


def _require_worth_ending(table: Table, losing: np.ndarray) -> None:
    """Policy iteration finds the best way to end. That is not the best there is if circling for ever is free."""
    circling = losing & table.reachable
    while circling.any():
        stays = np.isclose(table.continuation @ circling, 1).reshape(table.expected_reward.shape)
        still_circling = circling & (stays & (table.expected_reward == 0)).any(axis=1)
        if np.array_equal(still_circling, circling):
            raise TrainingError(
                "With gamma = 1 the best policy here never ends, because circling is free and ending costs. "
                "Use a gamma below 1, or make the goal pay."
            )
        circling = still_circling


def as_observed(table: Table, values: np.ndarray, policy: np.ndarray, gamma: float) -> np.ndarray:
    """Values by observation: states that look alike are averaged by how often the policy visits them."""
    if table.fully_observed:
        return values
    system = sparse.eye_array(len(policy)) - min(gamma, 1 - 1e-12) * table.chain(policy).T
    visits = np.maximum(spsolve(system.tocsc(), table.start), 1e-30)
    weights = visits / np.bincount(table.observation, visits)[table.observation]
    return sparse.csr_array((weights, (table.observation, np.arange(len(policy))))) @ values


def observed_optimal_q(table: Table, gamma: float, epsilon: float = 0.0) -> np.ndarray:
    q = optimal_q(table, gamma, epsilon)
    observed = as_observed(table, q, greedy_policy(q, epsilon), gamma)
    if (best_actions(observed)[table.observation] & ~best_actions(q)).any():
        raise TrainingError(
            "States that look alike need different actions here, so no table of values is exact. "
            "The best policy is a random one, which a policy gradient can learn."
        )
    return observed


def fixed_policy(settings: FixedPolicy, environment: Environment, legal: np.ndarray) -> np.ndarray:
    """The policy that the settings name, shaped (observations, actions)."""
    if settings.policy == "uniform":
        return shared_equally(legal)
    if settings.policy == "optimal":
        table = environment.require_table("The optimal policy")
        return planned_policy(table, observed_optimal_q(table, settings.gamma), settings.gamma)
    if [len(row) for row in settings.policy] != [legal.shape[1]] * len(legal):
        raise ValueError(f"policy needs {len(legal)} rows, one per state, of {legal.shape[1]} probabilities each.")
    policy = np.array(settings.policy)
    if (policy < 0).any() or policy[~legal].any() or not np.allclose(policy.sum(axis=1), 1, atol=1e-6):
        raise ValueError("Each row of policy must be probabilities that sum to 1 over that state's legal actions.")
    return policy / policy.sum(axis=1, keepdims=True)
