"""Small worlds that are not grids."""

import math
from collections.abc import Sequence

from rlcore.core.model import listed
from rlcore.envs.table import Outcome, Table

# Ten typical draws from the unit normal, as in the textbook's testbed.
BANDIT_MEANS = (0.2, -0.8, 1.5, 0.4, 1.1, -1.5, -0.2, -1.0, 0.8, -0.5)


def bandit(means: Sequence[float] = BANDIT_MEANS, noise: float = 1.0) -> Table:
    """A k-armed bandit. Each pull is a whole episode."""
    means = listed("means", means)
    if len(means) == 0 or not all(map(math.isfinite, (*means, noise))) or noise < 0:
        raise ValueError("A bandit needs at least one mean, all finite, and a noise of 0 or more.")
    return Table.from_lists([[[Outcome(1.0, 0, mean, True, noise)] for mean in means]], start={0: 1.0})


def maximisation_bias() -> Table:
    """Sutton & Barto, Example 6.7. In A, action 0 goes left to B and action 1 goes right to the end."""
    a, b, end = range(3)
    in_a = [[Outcome(1.0, b, 0.0, False)], [Outcome(1.0, end, 0.0, True)]]
    in_b = [[Outcome(1.0, end, -0.1, True, noise=1.0)]] * 10
    return Table.from_lists([in_a, in_b, []], start={a: 1.0})


SMALL_ENVIRONMENTS = {"bandit": bandit, "maximisation-bias": maximisation_bias}
