"""When to charge and discharge, hour by hour for three days."""

import numpy as np
from gymnasium.spaces import Box, Discrete

from benchmarks.suite.simulation import Events, Outcome, Simulation, State, clip, vector

# A level of 0, 1 or 2, which tends to stay as it is.
_NEXT_LEVEL = (((0.8, 0), (0.2, 1)), ((0.1, 0), (0.8, 1), (0.1, 2)), ((0.2, 1), (0.8, 2)))


class GridBattery(Simulation):
    """It holds 1,000 kWh, trades up to 250 kW at the spot price, and loses a tenth. Rewards are dollars."""

    time_limit = 72
    starts = ((0, 0, 0), (0, 0, 1), (0, 0, 2))
    candidates = ([-250], [0], [250])  # profit is linear in the power, so nothing between these is better
    PRICES = (45, 38, 32, 30, 32, 42, 70, 105, 115, 90, 65, 50, 42, 40, 45, 60, 90, 135, 160, 145, 110, 80, 62, 52)

    def __init__(self) -> None:
        self.observation_space, self.action_space = Box(-np.inf, np.inf, (3,)), Box(-250, 250, (1,))

    def price(self, hour: int, level: int) -> float:
        """In dollars a megawatt-hour."""
        return self.PRICES[hour] * (0.7 + 0.3 * level)

    def events(self, state: State, action: list[float]) -> Events:
        return _NEXT_LEVEL[state[2]]

    def move(self, state: State, action: list[float], next_level: int) -> Outcome:
        charge, hour, level = state
        added = clip(action[0], -charge, 1000 - charge)
        bought = added if added > 0 else 0.9 * added
        return (charge + added, (hour + 1) % 24, next_level), -bought * self.price(hour, level) / 1000, False

    def observe(self, state: State) -> np.ndarray:
        charge, hour, level = state
        return vector(charge, hour, self.price(hour, level))


class HomeBattery(Simulation):
    """A house with solar panels idles, charges or discharges 10 kWh at 2 kW. The reward is minus the bill in dollars.

    Charging when full and discharging when empty are illegal, as `info["action_mask"]` says.
    """

    time_limit = 72
    starts = ((0, 0, 0), (0, 0, 1), (0, 0, 2))
    mask_in_info = True
    LOAD = (500,) * 6 + (1500,) * 3 + (800,) * 8 + (2500,) * 5 + (900,) * 2  # watts
    SUN = (0,) * 7 + (300, 900, 1500, 2000, 2300, 2400, 2300, 2000, 1500, 900, 300) + (0,) * 6
    TARIFF = (0.12,) * 6 + (0.25,) * 11 + (0.45,) * 5 + (0.25,) * 2

    def __init__(self) -> None:
        self.observation_space, self.action_space = Box(0, 100_000, (4,)), Discrete(3)

    def legal(self, state: State) -> tuple[bool, ...]:
        return True, state[0] < 10_000, state[0] > 0

    def events(self, state: State, action: int) -> Events:
        return _NEXT_LEVEL[state[2]]

    def move(self, state: State, action: int, next_sky: int) -> Outcome:
        charge, hour, sky = state
        added = (0, 2000, -2000)[action]
        imported = (self.LOAD[hour] - self.SUN[hour] * (0.5 + 0.5 * sky) + added) / 1000
        bill = imported * (self.TARIFF[hour] if imported > 0 else 0.04)
        return (charge + added, (hour + 1) % 24, next_sky), -bill, False

    def observe(self, state: State) -> np.ndarray:
        charge, hour, sky = state
        return vector(charge, hour, self.SUN[hour] * (0.5 + 0.5 * sky), self.TARIFF[hour])
