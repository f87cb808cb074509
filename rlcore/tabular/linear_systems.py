"""Solving (I − γ P) V = r, to the precision of the arithmetic."""

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import reverse_cuthill_mckee
from scipy.sparse.linalg import bicgstab, splu

from rlcore.core.model import TrainingError

_MOST_FACTORING = 4e8  # multiplications, which take about a tenth of a second
_PRECISION = 1e-14  # of the residual, relative to the values
_ROUNDS, _ITERATIONS = 6, 500


def solve_values(system: sparse.sparray, rewards: np.ndarray) -> np.ndarray:
    """Where states lead only to their neighbours, factoring is quick and iterating slow. Elsewhere it is the reverse.

    The factors of 10,000 states that lead all over are dense, and take minutes.
    """
    if len(rewards) ** 3 / 3 > _MOST_FACTORING and _cost_of_factoring(system.tocsr()) > _MOST_FACTORING:
        values = _iterated(system.tocsr(), rewards)
        if values is not None:
            return values
    return _factored(system.tocsc(), rewards)


def _cost_of_factoring(system: sparse.csr_array) -> float:
    """With the states ordered to keep entries near the diagonal, the factors fill only the band that those span."""
    links = (abs(system) + abs(system.T) + sparse.eye_array(system.shape[0])).tocsr()
    place = np.argsort(reverse_cuthill_mckee(links, symmetric_mode=True))
    widths = place - np.minimum.reduceat(place[links.indices], links.indptr[:-1])
    return float(np.square(widths, dtype=float).sum())


def _iterated(system: sparse.csr_array, rewards: np.ndarray) -> np.ndarray | None:
    """By BiCGSTAB (van der Vorst, 1992). Each round solves for the error of the one before. None if that fails."""
    values, residual = np.zeros(len(rewards)), rewards
    for _ in range(_ROUNDS):
        if (size := np.abs(residual).max()) <= _PRECISION * np.abs(values).max():
            return values
        with np.errstate(all="ignore"):
            values = values + size * bicgstab(system, residual / size, rtol=1e-9, maxiter=_ITERATIONS)[0]
            residual = rewards - system @ values
        if not np.abs(residual).max() < np.abs(rewards).max() * len(rewards):  # it diverges
            break
    return None


def _factored(system: sparse.csc_array, rewards: np.ndarray) -> np.ndarray:
    """I − γ P needs no pivoting, and its few neighbours no blocks. On a large map that saves two fifths of the time."""
    try:
        factors = splu(system, "MMD_AT_PLUS_A", diag_pivot_thresh=0, relax=1, panel_size=1)
    except RuntimeError:  # it is singular
        raise TrainingError("Episodes end too seldom here for values to be found. Use a gamma below 1.") from None
    return factors.solve(rewards)
