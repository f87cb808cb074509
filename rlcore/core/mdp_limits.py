"""How large an MDP may be."""

MAX_STATES, MAX_ACTIONS, MAX_ROWS = 100_000, 1000, 5_000_000
MAX_PAIRS = 10_000_000  # states × actions, since a table of action values has them all
MAX_NAME, MAX_REWARD = 100, 1e15


def require_size(states: int = 0, actions: int = 0, rows: int = 0) -> None:
    sizes = {
        "states": (states, MAX_STATES),
        "actions": (actions, MAX_ACTIONS),
        "states × actions": (states * actions, MAX_PAIRS),
        "rows": (rows, MAX_ROWS),
    }
    for kind, (size, limit) in sizes.items():
        if size > limit:
            raise ValueError(f"This MDP has {size:,} {kind}; the limit is {limit:,}.")
