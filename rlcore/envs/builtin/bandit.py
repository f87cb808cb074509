"""The k-armed bandit (Sutton & Barto, §2.3)."""

import math
from collections.abc import Sequence

from rlcore.core.model import listed
from rlcore.envs.entry import Entry
from rlcore.envs.table import Outcome, Table

# Ten typical draws from the unit normal, as in the textbook's testbed.
BANDIT_MEANS = (0.2, -0.8, 1.5, 0.4, 1.1, -1.5, -0.2, -1.0, 0.8, -0.5)


def bandit(means: Sequence[float] = BANDIT_MEANS, noise: float = 1.0) -> Table:
    """A k-armed bandit. Each pull is a whole episode."""
    means = listed("means", means)
    if len(means) == 0 or not all(map(math.isfinite, (*means, noise))) or noise < 0:
        raise ValueError("A bandit needs at least one mean, all finite, and a noise of 0 or more.")
    return Table.from_lists([[[Outcome(1.0, 0, mean, True, noise)] for mean in means]], start={0: 1.0})


ENTRIES = {
    "bandit": Entry(
        "10-armed bandit",
        "One state and ten arms with noisy rewards. An episode is one pull.",
        table=bandit,
        gamma=1.0,
        episodes=1000,
        tabular={"sample_average": True},
    )
}
