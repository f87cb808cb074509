"""Keeping a temperature in range at the least cost."""

from math import cos, pi
from typing import Any

import numpy as np
from gymnasium.spaces import Box, Dict, Discrete

from benchmarks.suite.simulation import Events, Outcome, Simulation, State, vector


class ColdStore(Simulation):
    """A compressor, on or off, should hold 2 to 6 °C while a door opens at random. Starting it costs extra.

    The sensor reads kelvin, and rewards are thousandths.
    """

    time_limit = 100
    starts = ((3.0, 0), (5.0, 0), (7.0, 0))
    resolution = 0.05

    def __init__(self) -> None:
        self.observation_space = Dict({"kelvin": Box(0, 1000, (1,)), "running": Discrete(2)})
        self.action_space = Discrete(2)

    def events(self, state: State, action: int) -> Events:
        return (0.9, 0.0), (0.1, 1.0)

    def move(self, state: State, action: int, warm_air: float) -> Outcome:
        celsius, running = state
        celsius += 0.03 * (20 - celsius) - 1.3 * action + warm_air
        cost = 0.002 * action + 0.003 * (action > running) + 0.004 * max(2 - celsius, celsius - 6, 0)
        return (celsius, action), -cost, False

    def observe(self, state: State) -> dict[str, Any]:
        return {"kelvin": vector(state[0] + 273.15), "running": state[1]}


class HeatPump(Simulation):
    """Up to 3,000 W, hour by hour, should hold 20 to 23 °C by day and 16 °C by night. Rewards are minus cents."""

    time_limit = 72
    starts = ((17.0, 0), (19.0, 0), (21.0, 0))
    candidates = tuple([watts] for watts in range(0, 3001, 250))
    resolution = 0.2
    OUTDOORS = tuple(4 - 4 * cos(2 * pi * (hour - 3) / 24) for hour in range(24))
    TARIFF = (12,) * 6 + (25,) * 11 + (45,) * 4 + (25,) * 3  # cents a kilowatt-hour

    def __init__(self) -> None:
        self.observation_space, self.action_space = Box(-100, 100, (4,)), Box(0, 3000, (1,))

    def events(self, state: State, action: list[float]) -> Events:
        return (0.5, -0.2), (0.5, 0.2)

    def move(self, state: State, action: list[float], draught: float) -> Outcome:
        celsius, hour = state
        celsius += 0.08 * (self.OUTDOORS[hour] - celsius) + action[0] / 1000 + draught
        discomfort = max((20 if 6 <= hour < 22 else 16) - celsius, celsius - 23, 0)
        return (celsius, (hour + 1) % 24), -action[0] / 1000 * self.TARIFF[hour] - 30 * discomfort, False

    def observe(self, state: State) -> np.ndarray:
        celsius, hour = state
        return vector(celsius, self.OUTDOORS[hour], hour, self.TARIFF[hour])
