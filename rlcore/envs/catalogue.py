"""The catalogue of worlds."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Literal

from rlcore.core.grid import Grid
from rlcore.core.model import unknown

OWN_MAP = "map"  # stands for the world in an experiment whose grid came from the user
OWN_MDP = "mdp"  # and for an MDP, where presets and forms need a name

# The most that a learner is given: the exact dynamics, states that can be counted, bins that suit a table, a few
# quantities, or a picture.
Kind = Literal["table", "numbered", "binned", "vector", "pixels"]


@dataclass(frozen=True)
class Entry:
    """A grid, a Gymnasium id with its options, or (with neither) Catch, the puck or one of `builtin/small.py`."""

    title: str
    summary: str
    grid: Grid | None = None
    gym_id: str | None = None
    options: dict[str, Any] = field(default_factory=dict)
    kind: Kind = "table"
    continuous: bool = False  # its actions
    make: Callable[..., Any] | None = None  # a user's own environment; then `gym_id` only lends its presets
    reference: str = ""  # what `--env` was given for it
    states: int = 0  # how many it has, if it is "numbered"

    @property
    def countable(self) -> bool:
        """Whether a table can hold its states."""
        return self.kind in ("table", "numbered", "binned")


def is_atari(name: str) -> bool:
    return name.startswith("ALE/") or "NoFrameskip-" in name


def _grid(picture: str, **rules: Any) -> Grid:
    return Grid(rows=tuple(picture.split()), **rules)


ENVIRONMENTS = {
    "cliff": Entry(
        "Cliff",
        "Each step costs 1. The cliff costs 100 and sends the agent back to the start.",
        _grid("""
            ............
            ............
            ............
            SCCCCCCCCCCG
        """),
    ),
    "maze": Entry(
        "Maze with pits",
        "The goal pays 10, a pit costs 10 and ends the episode, and each step costs 0.1.",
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
    ),
    "dyna-maze": Entry(
        "Dyna maze",
        "Only the goal pays, so news of it has to travel all the way back.",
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
    ),
    "three-routes": Entry(
        "Three routes",
        "Three equally short ways to the goal (+1), past two traps (−1).",
        _grid("S.. ... XXG", step_reward=0, goal_reward=1, trap_reward=-1),
    ),
    "jump-grid": Entry(
        "Jump grid (Example 3.5)",
        "Two cells throw the agent elsewhere and pay 10 and 5. It never ends, so it is cut every 100 steps.",
        _grid(
            "SSSSS " * 5,
            step_reward=0,
            bump_reward=-1,
            jumps=(((0, 1), (4, 1), 10), ((0, 3), (2, 3), 5)),
            time_limit=100,
        ),
    ),
    "corner-grid": Entry(
        "Corner grid (Figure 4.1)",
        "Start anywhere and reach either corner. Each step costs 1.",
        _grid("GSSS SSSS SSSS SSSG"),
    ),
    "random-walk": Entry(
        "Random walk",
        "Five states between two exits. Only the right exit pays.",
        _grid("X..S..G", step_reward=0, goal_reward=1, trap_reward=0, sideways=True),
    ),
    "short-corridor": Entry(
        "Short corridor",
        "Three cells that look alike, with left and right swapped in the second. The best policy is random.",
        _grid("S..G", sideways=True, swapped=((0, 1),), blind=True),
    ),
    "maximisation-bias": Entry(
        "Maximisation bias",
        "Going left leads to ten noisy actions that lose 0.1 on average, but one always looks good.",
    ),
    "bandit": Entry("10-armed bandit", "One state and ten levers with noisy rewards. An episode is one pull."),
    "CliffWalking-v1": Entry("CliffWalking", "Gymnasium's own cliff.", gym_id="CliffWalking-v1"),
    "FrozenLake-v1": Entry(
        "FrozenLake 4×4", "Cross the ice without falling in. Two moves in three slip sideways.", gym_id="FrozenLake-v1"
    ),
    "FrozenLake8x8-v1": Entry(
        "FrozenLake 8×8", "A larger lake. Two moves in three slip sideways.", gym_id="FrozenLake8x8-v1"
    ),
    "frozen-lake-firm": Entry(
        "FrozenLake 4×4, not slippery",
        "The small lake, where every move goes as meant.",
        gym_id="FrozenLake-v1",
        options={"is_slippery": False},
    ),
    "frozen-lake-8x8-firm": Entry(
        "FrozenLake 8×8, not slippery",
        "The large lake, where every move goes as meant.",
        gym_id="FrozenLake8x8-v1",
        options={"is_slippery": False},
    ),
    "Taxi-v4": Entry("Taxi", "Fetch the passenger and drive them to their destination.", gym_id="Taxi-v4"),
    "Blackjack-v1": Entry("Blackjack", "Hit or stick, to beat the dealer without passing 21.", gym_id="Blackjack-v1"),
    "CartPole-v1": Entry(
        "CartPole",
        "Keep the pole upright for 500 steps. Tables see its state in coarse bins.",
        gym_id="CartPole-v1",
        kind="binned",
    ),
    "MountainCar-v0": Entry(
        "MountainCar",
        "Rock a weak car out of the valley. Tables see its state in bins.",
        gym_id="MountainCar-v0",
        kind="binned",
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
    "puck": Entry("Puck", "Push a sliding puck to the mark, and stop it there.", kind="vector", continuous=True),
    "MountainCarContinuous-v0": Entry(
        "MountainCar, continuous",
        "The flag pays 100 and every push costs a little, so standing still is a trap.",
        gym_id="MountainCarContinuous-v0",
        kind="vector",
        continuous=True,
    ),
    "LunarLander-v3": Entry(
        "LunarLander", "Land gently between the flags. Needs the box2d extra.", gym_id="LunarLander-v3", kind="vector"
    ),
    "LunarLanderContinuous-v3": Entry(
        "LunarLander, continuous",
        "Land gently, with a throttle for the main engine and one for steering. Needs the box2d extra.",
        gym_id="LunarLanderContinuous-v3",
        kind="vector",
        continuous=True,
    ),
    "catch": Entry("Catch", "Move the paddle under the falling ball, seeing only 10×10 pixels.", kind="pixels"),
    "ALE/Pong-v5": Entry("Pong", "Atari from its screen: hours on a GPU. Needs the atari extra.", kind="pixels"),
}
_OWN = {
    OWN_MAP: Entry("Your map", "A map of your own. Its rewards are under “Map”."),
    OWN_MDP: Entry("Your MDP", "Circles are states, dots are actions, and arrows carry a probability and a reward."),
}


def preset_environment(environment: object) -> object:
    """The world whose presets this one takes."""
    entry = ENVIRONMENTS.get(environment) if isinstance(environment, str) else None
    return entry.gym_id if entry and entry.make and entry.gym_id else environment


def entry_of(name: str) -> Entry:
    """A catalogue world, or one that the user brought."""
    if name not in (entries := ENVIRONMENTS | _OWN):
        raise unknown("world", name, ENVIRONMENTS)
    return entries[name]
