"""How much to order."""

from typing import Any

from gymnasium.spaces import Box, Dict, Discrete

from benchmarks.suite.simulation import Events, Outcome, Simulation, State, poisson, vector


class Inventory(Simulation):
    """Each morning a shop orders 0 to 4 pallets of 20 units. It has room for 100. A day earns thousands of dollars."""

    time_limit = 60
    starts = ((0,), (20,), (40,))

    def __init__(self) -> None:
        self.observation_space, self.action_space = Box(0, 10_000, (1,)), Discrete(5)

    def events(self, state: State, action: int) -> Events:
        return poisson(20, 40)

    def move(self, state: State, action: int, demand: int) -> Outcome:
        stock = min(state[0] + 20 * action, 100)
        sold = min(stock, demand)
        purchase = 50 * 20 * action + (400 if action else 0)
        return (stock - sold,), 140 * sold - purchase - 5 * (stock - sold) - 35 * (demand - sold), False


class FuelDepot(Simulation):
    """Litres ordered today arrive tonight, in a tank of 40,000. Demand depends on the weekday. Rewards are dollars."""

    time_limit = 56
    starts = ((10_000, 0), (15_000, 0), (20_000, 0))
    candidates = tuple([litres] for litres in range(0, 20_001, 1000))
    DEMAND = (9000, 7000, 7000, 8000, 15_000, 4000, 3000)

    def __init__(self) -> None:
        self.observation_space = Dict({"litres": Box(0, 1e6, (1,)), "weekday": Discrete(7)})
        self.action_space = Box(0, 20_000, (1,))

    def events(self, state: State, action: list[float]) -> Events:
        return (0.1, -2000), (0.2, -1000), (0.4, 0), (0.2, 1000), (0.1, 2000)

    def move(self, state: State, action: list[float], surprise: int) -> Outcome:
        litres, weekday = state
        sold = min(litres, self.DEMAND[weekday] + surprise)
        delivered = min(action[0], 40_000 - litres + sold)
        profit = 0.2 * sold - 0.04 * (litres - sold) - 0.1 * (action[0] - delivered)
        return (litres - sold + delivered, (weekday + 1) % 7), profit, False

    def observe(self, state: State) -> dict[str, Any]:
        return {"litres": vector(state[0]), "weekday": state[1]}
