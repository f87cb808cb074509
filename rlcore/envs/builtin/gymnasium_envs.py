"""Gymnasium's toy text and classic control environments. `known.py` has their tables, bins and labels."""

from rlcore.envs.entry import DECAYING_ALPHA, DECAYING_EPSILON, Entry

_SLIPPERY = {"alpha": 0.2, "alpha_end": 0.01} | DECAYING_EPSILON

ENTRIES = {
    "CliffWalking-v1": Entry(
        "CliffWalking",
        "Gymnasium's own cliff.",
        gym_id="CliffWalking-v1",
        gamma=1.0,
        episodes=1000,
        tabular={"alpha": 0.1},
    ),
    "FrozenLake-v1": Entry(
        "FrozenLake 4×4",
        "Cross the ice without falling in. Two moves in three slip sideways.",
        gym_id="FrozenLake-v1",
        gamma=0.99,
        episodes=10_000,
        tabular=_SLIPPERY,
    ),
    "FrozenLake8x8-v1": Entry(
        "FrozenLake 8×8",
        "A larger lake. Two moves in three slip sideways.",
        gym_id="FrozenLake8x8-v1",
        gamma=0.99,
        episodes=10_000,
        tabular=_SLIPPERY,
    ),
    "frozen-lake-firm": Entry(
        "FrozenLake 4×4, not slippery",
        "The small lake, where every move goes as meant.",
        gym_id="FrozenLake-v1",
        options={"is_slippery": False},
        gamma=0.95,
        episodes=2000,
        tabular=DECAYING_ALPHA | DECAYING_EPSILON,
    ),
    "frozen-lake-8x8-firm": Entry(
        "FrozenLake 8×8, not slippery",
        "The large lake, where every move goes as meant.",
        gym_id="FrozenLake8x8-v1",
        options={"is_slippery": False},
        gamma=0.95,
        episodes=2000,
        tabular=DECAYING_ALPHA | DECAYING_EPSILON,
    ),
    "Taxi-v4": Entry(
        "Taxi",
        "Fetch the passenger and drive them to their destination.",
        gym_id="Taxi-v4",
        gamma=0.99,
        episodes=10_000,
        tabular={"alpha": 0.1},
    ),
    "Blackjack-v1": Entry(
        "Blackjack",
        "Hit or stick, to beat the dealer without passing 21.",
        gym_id="Blackjack-v1",
        gamma=1.0,
        episodes=500_000,
        tabular={"sample_average": True, "epsilon": 0.2},
    ),
    "CartPole-v1": Entry(
        "CartPole",
        "Keep the pole upright for 500 steps. Tabular methods see its state in coarse bins.",
        gym_id="CartPole-v1",
        kind="binned",
        gamma=0.99,
        episodes=400,
        # It explores by optimism: 100 is the value of never falling.
        tabular={"alpha": 0.3, "alpha_end": 0.02, "epsilon": 0.0, "initial_value": 100},
    ),
    "MountainCar-v0": Entry(
        "MountainCar",
        "Rock a weak car out of the valley. Tabular methods see its state in bins.",
        gym_id="MountainCar-v0",
        kind="binned",
        gamma=0.99,
        episodes=1000,
        # Initial values of 0 are optimistic enough to explore.
        tabular=DECAYING_ALPHA | {"epsilon": 0.0},
    ),
    "Acrobot-v1": Entry(
        "Acrobot", "Swing a two-link arm above the line. Each step costs 1.", gym_id="Acrobot-v1", kind="vector"
    ),
    "Pendulum-v1": Entry(
        "Pendulum",
        "Swing it up and hold it there, with a motor too weak to lift it directly.",
        gym_id="Pendulum-v1",
        kind="vector",
        continuous=True,
    ),
    "MountainCarContinuous-v0": Entry(
        "MountainCar, continuous",
        "The flag gives +100 and every push costs a little, so standing still is a local optimum.",
        gym_id="MountainCarContinuous-v0",
        kind="vector",
        continuous=True,
    ),
}
