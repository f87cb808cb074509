"""The suite's tasks, and how a policy is scored. All of this was fixed before any learner was run on them.

A policy plays the same `EPISODES` episodes as uniformly random legal actions and as the task's reference. Its score is
0 at the mean return of the first and 1 at that of the second. A learner is given the environment and a seed, and
nothing else; its final greedy policy is scored. It meets the target if `SEEDS_NEEDED` of `SEEDS` score `GOAL`.
Defaults are tuned on the tuning half with seeds below 1000, and then judged once on the held-out half.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import gymnasium as gym
import numpy as np

from benchmarks.suite import battery, classics, navigation, pricing, queues, stock, thermostat
from benchmarks.suite.optimum import Optimum
from benchmarks.suite.simulation import Simulation, State

SEEDS = range(1000, 1010)
EPISODES = 100  # reset with the seeds 0 … 99
GOAL = 0.9
SEEDS_NEEDED = 8

Policy = Callable[[list[Any], list[Any]], Sequence[Any]]  # (unwrapped environments, their observations) → actions


class Trained(NamedTuple):
    policy: Policy
    steps: int
    seconds: float  # of processor time


@dataclass(frozen=True)
class Task:
    name: str
    style: str
    make: Callable[[], gym.Env]
    rule: Callable[[State], Any] | None = None  # the reference, where dynamic programming cannot give one

    @property
    def algorithms(self) -> tuple[str, ...]:
        """Those that fit its actions."""
        return ("dqn", "ppo") if isinstance(self.make().action_space, gym.spaces.Discrete) else ("ppo", "sac")

    @cached_property
    def optimum(self) -> Optimum:
        return Optimum(self.make())

    @cached_property
    def reference_returns(self) -> np.ndarray:
        def act(env: Any) -> Any:
            return self.rule(env.state) if self.rule else self.optimum.act(env.state, env.steps)

        return self.returns(lambda envs, _: [act(env) for env in envs])

    @cached_property
    def random_returns(self) -> np.ndarray:
        space, random = self.make().action_space, np.random.default_rng(0)

        def act(env: Any) -> Any:
            if isinstance(space, gym.spaces.Box):
                return space.low + (space.high - space.low) * random.random(space.shape)
            mask = mask_of(env)
            allowed = range(space.n) if mask is None else mask.nonzero()[0]
            return allowed[int(random.random() * len(allowed))]

        return self.returns(lambda envs, _: [act(env) for env in envs])

    def returns(self, policy: Policy, episodes: int = EPISODES) -> np.ndarray:
        """The episodes run side by side, so that one pass of a network serves them all."""
        envs, totals = [self.make() for _ in range(episodes)], np.zeros(episodes)
        unwrapped = [env.unwrapped for env in envs]
        latest = {number: env.reset(seed=number)[0] for number, env in enumerate(envs)}
        while latest:
            actions = policy([unwrapped[number] for number in latest], list(latest.values()))
            for number, action in zip(list(latest), actions, strict=True):
                latest[number], reward, terminated, truncated, _ = envs[number].step(action)
                totals[number] += reward
                if terminated or truncated:
                    del latest[number]
        return totals

    def score(self, mean_return: float) -> float:
        random, reference = self.random_returns.mean(), self.reference_returns.mean()
        return float((mean_return - random) / (reference - random))


def mask_of(env: gym.Env) -> np.ndarray | None:
    """The legal actions of an unwrapped environment, if any can be illegal."""
    legal = env.legal(env.state) if isinstance(env, Simulation) else None
    return None if legal is None else np.array(legal)


TUNING = (
    Task("inventory", "stock", stock.Inventory),
    Task("grid-battery", "battery", battery.GridBattery),
    Task("cold-store", "thermostat", thermostat.ColdStore),
    Task("admission", "queue", queues.Admission),
    Task("airline-seats", "pricing", pricing.AirlineSeats),
    Task("warehouse", "navigation", navigation.Warehouse),
    Task("drone", "navigation", navigation.Drone, navigation.drone_rule),
    Task("cart-pole-subclass", "classic", classics.cart_pole_subclass, classics.cart_pole_rule),
    Task("rescaled-pendulum", "classic", classics.RescaledPendulum, classics.pendulum_rule),
)
HELD_OUT = (
    Task("fuel-depot", "stock", stock.FuelDepot),
    Task("home-battery", "battery", battery.HomeBattery),
    Task("heat-pump", "thermostat", thermostat.HeatPump),
    Task("autoscaler", "queue", queues.Autoscaler),
    Task("markdown", "pricing", pricing.Markdown),
    Task("rover", "navigation", navigation.Rover),
    Task("ferry", "navigation", navigation.Ferry, navigation.ferry_rule),
    Task("rescaled-mountain-car", "classic", classics.RescaledMountainCar, classics.mountain_car_rule),
    Task("force-cart-pole", "classic", classics.ForceCartPole, classics.force_cart_pole_rule),
)
TASKS = {task.name: task for task in TUNING + HELD_OUT}
