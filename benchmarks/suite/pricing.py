"""Selling a fixed stock by a deadline. Rewards are revenue in dollars."""

from typing import Any

import numpy as np
from gymnasium.spaces import Box, Dict, Discrete

from benchmarks.suite.simulation import Events, Outcome, Simulation, State, binomial, clip, poisson, vector


class AirlineSeats(Simulation):
    """Four people a day look at the fare, for 20 days. The later they come, the more they may pay."""

    time_limit = 20
    starts = ((10, 20), (20, 20), (30, 20))  # seats and days left
    candidates = tuple([fare] for fare in range(50, 601, 10))

    def __init__(self) -> None:
        self.observation_space, self.action_space = Box(0, 1000, (2,)), Box(50, 600, (1,))

    def events(self, state: State, action: list[float]) -> Events:
        highest_fare = 700 - 25 * state[1]
        return binomial(4, clip(1 - action[0] / highest_fare, 0, 1))

    def move(self, state: State, action: list[float], buyers: int) -> Outcome:
        seats, days = state
        sold = min(seats, buyers)
        return (seats - sold, days - 1), sold * action[0], sold == seats or days == 1


class Markdown(Simulation):
    """Coats sell for 12 weeks at one of five prices. Raising the price is illegal, as `action_masks()` says."""

    time_limit = 12
    starts = ((20, 12, 0), (30, 12, 0), (40, 12, 0), (50, 12, 0))  # coats, weeks left, and the price's index
    PRICES = (200, 170, 140, 110, 80)
    DEMAND = (1.5, 2.2, 3.2, 4.5, 6.5)

    def __init__(self) -> None:
        self.observation_space = Dict({name: Box(0, 1000, (1,)) for name in ("coats", "price", "weeks_left")})
        self.action_space = Discrete(5)

    def legal(self, state: State) -> list[bool]:
        return [index >= state[2] for index in range(5)]

    def action_masks(self) -> np.ndarray:
        return np.array(self.legal(self.state))

    def events(self, state: State, action: int) -> Events:
        return poisson(self.DEMAND[action] * (0.6 + state[1] / 15), 16)

    def move(self, state: State, action: int, demand: int) -> Outcome:
        coats, weeks, _ = state
        sold = min(coats, demand)
        return (coats - sold, weeks - 1, action), sold * self.PRICES[action], sold == coats or weeks == 1

    def observe(self, state: State) -> dict[str, Any]:
        coats, weeks, index = state
        return {"coats": vector(coats), "price": vector(self.PRICES[index]), "weeks_left": vector(weeks)}
