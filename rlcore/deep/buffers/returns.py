"""Discounted sums. Arrays are shaped (seeds, steps).

`goes_on` is 1 where a lane's next step, `lanes` further on, belongs to the same episode, and 0 where it does not.
"""

import numpy as np


def fading_sums(terms: np.ndarray, goes_on: np.ndarray, decay: float, lanes: int = 1) -> np.ndarray:
    """Sₜ = xₜ + decay Sₜ₊₁, within each episode.

    Of rewards, with γ, these are the returns. Of TD errors, with γλ, they are GAE (Schulman et al., 2016).
    """
    sums, carried, reach = terms.astype(float), decay * goes_on, lanes
    while reach < sums.shape[1]:  # each round doubles the number of terms in every sum
        sums[:, :-reach] += carried[:, :-reach] * sums[:, reach:]
        carried[:, :-reach] *= carried[:, reach:]
        reach *= 2
    return sums
