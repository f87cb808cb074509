"""The built-in gridworlds. `grids.py` has their rules."""

from typing import Any

from rlcore.core.grid import Grid
from rlcore.envs.entry import DECAYING_ALPHA, DECAYING_EPSILON, Entry


def _grid(picture: str, **rules: Any) -> Grid:
    return Grid(rows=tuple(picture.split()), **rules)


ENTRIES = {
    "cliff": Entry(
        "Cliff",
        "Each step costs 1. The cliff costs 100 and sends the agent back to the start.",
        _grid("""
            ............
            ............
            ............
            SCCCCCCCCCCG
        """),
        gamma=1.0,
        episodes=1000,
        tabular={"alpha": 0.1},
    ),
    "maze": Entry(
        "Maze with pits",
        "The goal gives +10, a pit costs 10 and ends the episode, and each step costs 0.1.",
        _grid(
            """
            S..#....
            .#.#.#X.
            .#...#..
            .X.#...#
            ...#X..G
            """,
            step_reward=-0.1,
            goal_reward=10,
            trap_reward=-10,
        ),
        gamma=0.99,
        episodes=1000,
        tabular=DECAYING_ALPHA,
    ),
    "windy": Entry(
        "Windy grid",
        "Wind pushes the agent upwards in the middle columns. Each step costs 1.",
        _grid(
            """
            ..........
            ..........
            ..........
            S......G..
            ..........
            ..........
            ..........
            """,
            wind=(0, 0, 0, 1, 1, 1, 2, 2, 1, 0),
        ),
        gamma=1.0,
        episodes=500,
        tabular=DECAYING_ALPHA,
    ),
    "dyna-maze": Entry(
        "Dyna maze",
        "Only the goal gives a reward, so its value has to propagate all the way back.",
        _grid(
            """
            .......#G
            ..#....#.
            S.#....#.
            ..#......
            .....#...
            .........
            """,
            step_reward=0,
            goal_reward=1,
            trap_reward=-1,
        ),
        gamma=0.95,
        episodes=200,
        tabular={"alpha": 0.1},
    ),
    "four-rooms": Entry(
        "Four rooms",
        "Four rooms joined by narrow doors. Each step costs 1.",
        _grid("""
            S....#.....
            .....#.....
            ...........
            .....#.....
            .....#.....
            #.####.....
            .....###.##
            .....#.....
            .....#.....
            ...........
            .....#....G
        """),
        gamma=1.0,
        episodes=1000,
        tabular=DECAYING_ALPHA,
    ),
    "three-routes": Entry(
        "Three routes",
        "Three equally short ways to the goal (+1), past two traps (−1).",
        _grid("S.. ... XXG", step_reward=0, goal_reward=1, trap_reward=-1),
        gamma=0.9,
        episodes=300,
        tabular={"alpha": 0.2},
    ),
    "jump-grid": Entry(
        "Jump grid (Example 3.5)",
        "Two cells move the agent elsewhere, for +10 and +5. It never ends, so it is truncated every 100 steps.",
        _grid(
            "SSSSS " * 5,
            step_reward=0,
            bump_reward=-1,
            jumps=(((0, 1), (4, 1), 10), ((0, 3), (2, 3), 5)),
            time_limit=100,
        ),
        gamma=0.9,
        episodes=500,
        tabular=DECAYING_ALPHA | DECAYING_EPSILON,
    ),
    "corner-grid": Entry(
        "Corner grid (Figure 4.1)",
        "Start anywhere and reach either corner. Each step costs 1.",
        _grid("GSSS SSSS SSSS SSSG"),
        gamma=1.0,
        episodes=500,
        tabular={"alpha": 0.3},
    ),
    "random-walk": Entry(
        "Random walk",
        "Five states between two exits. Only the right exit gives a reward.",
        _grid("X..S..G", step_reward=0, goal_reward=1, trap_reward=0, sideways=True),
        gamma=1.0,
        episodes=300,
        tabular={"gamma": 0.9},
    ),
    "short-corridor": Entry(
        "Short corridor",
        "Three cells that look alike, with left and right swapped in the second. The best policy is stochastic.",
        _grid("S..G", sideways=True, swapped=((0, 1),), blind=True),
        gamma=1.0,
        episodes=500,
        tabular={"exploration": "softmax", "temperature": 20.0},
    ),
}
