"""Discounted sums along trajectories, which give both returns and advantages."""

import numpy as np


def discounted_sums(terms: np.ndarray, continues: np.ndarray, decay: float, n_envs: int = 1) -> np.ndarray:
    """Sₜ = xₜ + decay Sₜ₊₁, within each episode.

    Of rewards, with decay γ, these are the returns. Of TD errors, with decay γλ, they are generalised advantage
    estimates (GAE; Schulman et al., 2016).

    Arrays are shaped (seeds, steps), with the environments interleaved: an environment's next step is `n_envs` further
    on. `continues` is 1 where that step belongs to the same episode, and 0 where it does not.
    """
    # The textbook runs backwards, one step at a time. This gives the same sums in log₂(steps) array operations.
    sums, weights, offset = terms.astype(float), decay * continues, n_envs
    while offset < sums.shape[1]:  # each round doubles the number of terms in every sum
        sums[:, :-offset] += weights[:, :-offset] * sums[:, offset:]
        weights[:, :-offset] *= weights[:, offset:]
        offset *= 2
    return sums
