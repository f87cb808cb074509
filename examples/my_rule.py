"""Try: rl-playground --env examples/my_env.py --compare-with examples/my_rule.py"""

import numpy as np

UP, RIGHT = 0, 1


def policy(obs: np.ndarray) -> int:
    """Row straight across, then up along the calm far bank to the jetty."""
    _row, column = obs
    return RIGHT if column < 7 else UP
