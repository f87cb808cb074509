"""Genetic search: settings, presets and card."""

from rlcore.core.algorithm import Card
from rlcore.core.memory_needs import estimator
from rlcore.core.settings import Presets, Values, setting
from rlcore.deep.on_policy.presets import (
    ATARI_NETWORK,
    CLIFFS,
    DEFAULT,
    LANDERS,
    TINY,
)
from rlcore.deep.on_policy.spec import Actor, policy_method
from rlcore.envs.presets import ATARI, NUMBERED


class Genetic(Actor):
    population: int = setting(
        24,
        "Population",
        "Policies in a generation. Too few lack diversity; too many make generations slow.",
        main=True,
        ge=2,
        le=10_000,
    )
    mutation: float = setting(
        0.2,
        "Mutation σ",
        "The std of the noise added to a child's weights. Too high forgets the parent; too low hardly searches.",
        main=True,
        live=True,
        gt=0,
        le=100,
    )
    survivors: float = setting(
        0.2,
        "Elite fraction",
        "The best are kept, and are the parents of the rest. Too few select by luck; too many hardly select.",
        live=True,
        gt=0,
        lt=1,
    )
    trials: int = setting(
        1,
        "Episodes per policy",
        "Episodes that measure a policy's fitness. Too few are noisy; too many are slow.",
        ge=1,
        le=1000,
    )
    sample_actions: bool = setting(
        False, "Sample actions", "Measure fitness with sampled actions, not greedy ones. That escapes loops."
    )
    max_wait: int = setting(
        1000,
        "Max episode steps",
        "An episode is truncated after this many steps. Too few never reach the goal; too many waste the budget.",
        ge=1,
        le=1_000_000,
    )


_NETWORK: Values = {"steps": 100_000, "hidden": (16,), "gamma": 1.0}
_LINEAR = _NETWORK | {"hidden": ()}
_TABLE = _LINEAR | {"mutation": 1.0, "sample_actions": True, "max_wait": 100}
PRESETS: Presets = {
    DEFAULT: _NETWORK,
    NUMBERED: _TABLE,
    TINY: _TABLE | {"steps": 20_000, "gamma": 0.9},
    # Until an episode reaches the goal, all that avoid the cliff score the same. That takes many long episodes.
    CLIFFS: _TABLE | {"steps": 3_000_000, "max_wait": 300, "mutation": 0.5, "population": 200, "survivors": 0.05},
    "short-corridor": _TABLE | {
        "steps": 50_000, "gamma": 0.9, "initial_chance": 0.05, "mutation": 0.3, "trials": 10, "population": 12,
    },
    "FrozenLake-v1": _TABLE | {"steps": 150_000, "trials": 10},
    "FrozenLake8x8-v1": _TABLE | {"steps": 300_000, "trials": 10},
    "Taxi-v4": _TABLE | {"steps": 400_000},
    "Blackjack-v1": _NETWORK | {"trials": 200},
    "CartPole-v1": _LINEAR | {"steps": 60_000, "trials": 2, "population": 16},
    "MountainCar-v0": _LINEAR | {"steps": 200_000, "mutation": 1.0, "trials": 3},
    "Acrobot-v1": _LINEAR | {"mutation": 0.5},
    "Pendulum-v1": _NETWORK | {"steps": 300_000, "trials": 4},
    "MountainCarContinuous-v0": _LINEAR | {"steps": 50_000, "mutation": 1.0, "max_wait": 400},
    "puck": _LINEAR | {"steps": 80_000, "trials": 6, "population": 16},
    LANDERS: _LINEAR | {"steps": 300_000, "trials": 2, "max_wait": 400},
    "catch": _LINEAR | {"steps": 200_000, "trials": 10},
    ATARI: ATARI_NETWORK | {"gamma": 1.0, "mutation": 0.005, "max_wait": 20_000},
}  # fmt: skip

GENETIC_SPEC = policy_method(
    name="genetic",
    title="Genetic search",
    summary="No gradients: keeps the best of a population of policies, and mutates them.",
    settings=Genetic,
    learner="rlcore.algorithms.genetic.genetic:GeneticLearner",
    explainer="rlcore.algorithms.genetic.explain:GeneticExplainer",
    memory=estimator("rlcore.algorithms.genetic.memory:needs"),
    presets=(PRESETS,),
    card=Card(
        update=r"\theta_\text{child} = \theta_\text{parent} + \sigma\,\varepsilon \qquad \text{the parents are those "
        "with the best returns}",
        fails="It learns one number from each episode, so it needs a great many, and luck can pass for fitness.",
        paper="Such et al., *Deep neuroevolution: genetic algorithms are a competitive alternative for training "
        "deep neural networks for reinforcement learning*, 2017",
    ),
)
