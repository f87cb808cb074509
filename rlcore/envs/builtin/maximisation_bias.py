"""The MDP in which Q-learning overestimates (Sutton & Barto, Example 6.7)."""

from rlcore.envs.entry import Entry
from rlcore.envs.table import Outcome, Table


def maximisation_bias() -> Table:
    """In A, action 0 goes left to B and action 1 goes right to the end."""
    a, b, end = range(3)
    in_a = [[Outcome(1.0, b, 0.0, False)], [Outcome(1.0, end, 0.0, True)]]
    in_b = [[Outcome(1.0, end, -0.1, True, noise=1.0)]] * 10
    return Table.from_lists([in_a, in_b, []], start={a: 1.0})


ENTRIES = {
    "maximisation-bias": Entry(
        "Maximisation bias",
        "Going left leads to ten noisy actions that lose 0.1 on average, but one always looks good.",
        table=maximisation_bias,
        gamma=1.0,
        episodes=300,
        tabular={"alpha": 0.1},
    )
}
