"""The rows of an MDP, from arrays as pymdptoolbox has them: P[action][state, next state], and R."""

from typing import Any

import numpy as np
import scipy  # it loads scipy.sparse on first use

from rlcore.core.mdp_limits import require_size

_ROUNDING = 1e-5  # of a row's sum, which allows for single precision
_FORM = "an array shaped (actions, states, states), or a list with a dense or sparse matrix for each action"


def rows_of_arrays(transitions: Any, rewards: Any) -> tuple[tuple[int, int], list[np.ndarray]]:
    """The numbers of states and actions, and the columns of `Rows`, in the order of states."""
    matrices = _matrices("P", transitions)
    n_actions, shape = len(matrices), matrices[0].shape
    if shape[0] != shape[1]:
        hint = " If it is P[state, action, next state], pass P.transpose(1, 0, 2)." * (n_actions == shape[1])
        hint += " If it is P[state, next state, action], pass P.transpose(2, 0, 1)." * (n_actions == shape[0])
        raise ValueError(f"P is shaped {(n_actions, *shape)}, but must be {_FORM}.{hint}")
    require_size(shape[0], n_actions)
    sizes = [each.nnz if scipy.sparse.issparse(each) else np.count_nonzero(each) for each in matrices]
    require_size(rows=int(np.sum(sizes)))
    by_action = _rewards_by_action(rewards, shape[0], n_actions)
    parts = [_rows_of_action(action, *pair) for action, pair in enumerate(zip(matrices, by_action, strict=True))]
    columns = [np.concatenate(column) for column in zip(*parts, strict=True)]
    order = columns[0].argsort(kind="stable")
    return (shape[0], n_actions), [column[order] for column in columns]


def _rows_of_action(action: int, matrix: Any, rewards: Any) -> tuple[np.ndarray, ...]:
    entries = scipy.sparse.csr_array(matrix, dtype=float).tocoo()  # which adds up any duplicates
    state, next_state, probability = (each[entries.data != 0] for each in (entries.row, entries.col, entries.data))
    if rewards.ndim == 1 or not len(state):
        reward = rewards[state] if len(state) else probability
    else:
        reward = (scipy.sparse.csr_array(rewards) if scipy.sparse.issparse(rewards) else rewards)[state, next_state]
    legal = ~np.isin(state, state[reward == -np.inf])
    state, next_state, probability, reward = (each[legal] for each in (state, next_state, probability, reward))
    for at in np.flatnonzero(~(probability > 0))[:1]:
        raise ValueError(f"P[{action}][{state[at]}, {next_state[at]}] is {probability[at]:g}, which is no probability.")
    totals = np.bincount(state, probability)[state]
    for at in np.flatnonzero(~(np.abs(totals - 1) <= _ROUNDING))[:1]:
        is_transposed = np.allclose(np.bincount(next_state, probability, matrix.shape[0]), 1)
        hint = "Its columns do, so pass each matrix transposed." if is_transposed else "Divide each row by its sum."
        raise ValueError(f"The row P[{action}][{state[at]}, :] adds up to {totals[at]:.7g}, not 1. {hint}")
    return state, np.full(len(state), action), next_state, np.minimum(probability, 1), reward


def _rewards_by_action(rewards: Any, n_states: int, n_actions: int) -> list[Any]:
    """For each action, a vector by state, or a matrix by state and next state."""
    if _holds_matrices(rewards):
        by_action = _matrices("R", rewards)
        if (shape := (len(by_action), *by_action[0].shape)) == (n_actions, n_states, n_states):
            return by_action
    else:
        table = _numbers("R", rewards)
        if (shape := table.shape) in ((n_states,), (n_states, n_actions)):
            table = table.toarray() if scipy.sparse.issparse(table) else table
            return list(np.broadcast_to(table.T, (n_actions, n_states)))
    hints = {
        (n_states, 1): " If it is R[state], pass R.ravel().",
        (n_states, n_states): " If it is R[state, next state], pass [R] * actions.",
        (n_actions, n_states): " If it is R[action, state], pass R.T.",
        (n_states, n_actions, n_states): " If it is R[state, action, next state], pass R.transpose(1, 0, 2).",
    }
    raise ValueError(
        f"R is shaped {shape}. With {n_states:,} states and {n_actions:,} actions it must be ({n_states},), "
        f"{(n_states, n_actions)} or {(n_actions, n_states, n_states)}.{hints.get(shape, '')}"
    )


def _holds_matrices(given: Any) -> bool:
    if getattr(given, "dtype", object) != np.dtype(object):
        return bool(given.ndim == 3 and given.shape[0])
    return isinstance(given, list | tuple | np.ndarray) and len(given) > 0 and _numbers("P or R", given[0]).ndim == 2


def _matrices(name: str, given: Any) -> list[Any]:
    if not _holds_matrices(given):
        raise ValueError(f"{name} must be {_FORM}.")
    matrices = [_numbers(f"{name}[{action}]", matrix) for action, matrix in enumerate(given)]
    for action, matrix in enumerate(matrices):
        if matrix.shape != matrices[0].shape:
            raise ValueError(f"{name}[{action}] is shaped {matrix.shape}, but {name}[0] is {matrices[0].shape}.")
    return matrices


def _numbers(name: str, given: Any) -> Any:
    """An array or a sparse matrix. A large one is not copied."""
    try:
        array = given if scipy.sparse.issparse(given) else np.asarray(given)
    except ValueError:
        raise ValueError(f"The rows of {name} are not all equally long.") from None
    if array.dtype.kind not in "biuf":
        raise ValueError(f"{name} must hold numbers, not {given!r:.60}.")
    return array
