"""Getting somewhere."""

from math import hypot

import numpy as np
from gymnasium.spaces import Box, Discrete

from benchmarks.suite.simulation import Events, Outcome, Simulation, State, clip, vector


class _Map(Simulation):
    """It starts at an S, and one move in ten goes sideways. # blocks it, X ends the episode, and only G pays."""

    ROWS: tuple[str, ...]
    PRIZE: float

    def __init__(self) -> None:
        self.action_space = Discrete(4)
        self.cells = {(x, y): cell for y, row in enumerate(self.ROWS) for x, cell in enumerate(row) if cell != "#"}
        self.starts = [place for place, cell in self.cells.items() if cell == "S"]

    def events(self, state: State, action: int) -> Events:
        return (0.9, 0), (0.05, 1), (0.05, -1)

    def move(self, state: State, action: int, turn: int) -> Outcome:
        east, south = ((0, -1), (1, 0), (0, 1), (-1, 0))[(action + turn) % 4]
        place = (state[0] + east, state[1] + south)
        place = place if place in self.cells else state
        return place, self.PRIZE * (self.cells[place] == "G"), self.cells[place] in "GX"


class Warehouse(_Map):
    """A robot drives round the shelves to its dock. Its position is in millimetres."""

    time_limit = 60
    PRIZE = 500.0
    ROWS = (
        "S...S....G",
        ".##.###.##",
        "S##.###...",
        ".##S###.#.",
        "S.......#.",
        ".##.###.#.",
        "S..S......",
    )

    def __init__(self) -> None:
        super().__init__()
        self.observation_space = Box(0, 100_000, (2,))

    def observe(self, state: State) -> np.ndarray:
        return vector(20_000 + 1200 * state[0], 5000 + 1200 * state[1])


class Rover(_Map):
    """It drives between ditches to a beacon. Its position is a latitude and a longitude, in cells of about 100 m."""

    time_limit = 60
    PRIZE = 1.0
    ROWS = (
        "SS......",
        "SS...X..",
        "...#....",
        "..X#..#.",
        "......#.",
        ".#X.....",
        "....X.G.",
        "........",
    )

    def __init__(self) -> None:
        super().__init__()
        self.observation_space = Box(vector(-90, -180), vector(90, 180))

    def observe(self, state: State) -> np.ndarray:
        return vector(47.376 - 0.001 * state[1], 8.541 + 0.001 * state[0])


class Drone(Simulation):
    """Two thrusts of up to 20 N bring 5 kg to hover over a pad in gusts. It pays for metres off and for thrust."""

    time_limit = 60

    def __init__(self) -> None:
        self.observation_space, self.action_space = Box(-np.inf, np.inf, (4,)), Box(-20, 20, (2,))

    def start(self) -> State:
        return *self.np_random.uniform(-40, 40, 2).tolist(), 0.0, 0.0

    def events(self, state: State, action: list[float]) -> Events:
        return (0.25, (3, 0)), (0.25, (-3, 0)), (0.25, (0, 3)), (0.25, (0, -3))

    def move(self, state: State, action: list[float], gust: tuple[int, int]) -> Outcome:
        x, y, vx, vy = state
        vx, vy = 0.85 * vx + 0.1 * (action[0] + gust[0]), 0.85 * vy + 0.1 * (action[1] + gust[1])
        x, y = x + 0.5 * vx, y + 0.5 * vy
        return (x, y, vx, vy), -hypot(x, y) - 0.005 * (action[0] ** 2 + action[1] ** 2), False


def drone_rule(state: State) -> list[float]:
    """A proportional-derivative controller on each axis."""
    x, y, vx, vy = state
    return [clip(-6 * (x + vx), -20, 20), clip(-6 * (y + vy), -20, 20)]


class Ferry(Simulation):
    """It sets its speeds across and along a river 400 m wide, whose current differs from day to day.

    It pays dollars for time and fuel, and on arrival for each metre by which it misses the pier.
    """

    time_limit = 80

    def __init__(self) -> None:
        self.observation_space, self.action_space = Box(-10_000, 10_000, (3,)), Box(vector(0, -4), vector(4, 4))

    def start(self) -> State:
        return 0.0, self.np_random.uniform(-150, 150), self.np_random.uniform(0, 2.5)

    def events(self, state: State, action: list[float]) -> Events:
        return (0.5, -0.2), (0.5, 0.2)

    def move(self, state: State, action: list[float], eddy: float) -> Outcome:
        across, along, midstream = state
        current = 4 * midstream * across / 400 * (1 - across / 400)
        across, along = across + 10 * action[0], along + 10 * (action[1] + current + eddy)
        cost = 6 + action[0] ** 2 + action[1] ** 2
        return (across, along, midstream), -cost - (abs(along) if across >= 400 else 0), across >= 400


def ferry_rule(state: State) -> list[float]:
    """Cross in whole steps at about 2.7 m/s, and steer steadily against the drift that is still to come."""
    across, along, midstream = state
    steps = max(round((400 - across) / 27), 1)
    stride = (400.01 - across) / steps
    shares = [(across + stride * step) / 400 for step in range(steps)]
    drift = sum(40 * midstream * share * (1 - share) for share in shares)
    return [min(stride / 10, 4), clip(-(along + drift) / (10 * steps), -4, 4)]
