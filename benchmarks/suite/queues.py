"""Whom to serve, and with how many servers."""

import numpy as np
from gymnasium.spaces import Box, Discrete

from benchmarks.suite.simulation import Events, Outcome, Simulation, State, binomial, both, clip, poisson


class Admission(Simulation):
    """Reject or accept each customer, who offers $100 to $800 for one of ten servers (Sutton and Barto's Example 10.2).

    Accepting with no server free is illegal, as `action_masks()` says.
    """

    time_limit = 200
    FEES = ((0.25, 100), (0.25, 200), (0.25, 400), (0.25, 800))
    starts = tuple((3, fee) for _, fee in FEES)

    def __init__(self) -> None:
        self.observation_space, self.action_space = Box(0, np.inf, (2,)), Discrete(2)
        self._events = [both(binomial(10 - free, 0.06), self.FEES) for free in range(11)]

    def legal(self, state: State) -> tuple[bool, ...]:
        return True, state[0] > 0

    def action_masks(self) -> np.ndarray:
        return np.array(self.legal(self.state))

    def events(self, state: State, action: int) -> Events:
        return self._events[state[0] - action]

    def move(self, state: State, action: int, event: tuple[int, int]) -> Outcome:
        (free, fee), (finished, next_fee) = state, event
        return (free - action + finished, next_fee), fee * action, False


class Autoscaler(Simulation):
    """Each minute, stop a server, keep them or start one, as traffic comes in bursts. Rewards are minus dollars."""

    time_limit = 120
    starts = ((0, 2, 2), (0, 4, 2), (0, 4, 8))  # jobs waiting, servers, and mean arrivals a minute

    def __init__(self) -> None:
        self.observation_space, self.action_space = Box(0, 2**31 - 1, (3,), np.int32), Discrete(3)
        self._events = {rate: both(poisson(rate, 16), ((0.95, rate), (0.05, 10 - rate))) for rate in (2, 8)}

    def events(self, state: State, action: int) -> Events:
        return self._events[state[2]]

    def move(self, state: State, action: int, event: tuple[int, int]) -> Outcome:
        (waiting, servers, _), (arrivals, next_rate) = state, event
        waiting = max(waiting + arrivals - 2 * servers, 0)
        dropped = max(waiting - 30, 0)
        cost = 0.004 * servers + 0.002 * (action == 2) + 0.0005 * waiting + 0.005 * dropped
        return (waiting - dropped, clip(servers + action - 1, 1, 8), next_rate), -cost, False

    def observe(self, state: State) -> np.ndarray:
        return np.array(state, np.int32)
