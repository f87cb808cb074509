"""The settings and capabilities that tabular methods share."""

from functools import partial
from typing import Any, Literal

from rlcore.core.algorithm import Algorithm
from rlcore.core.memory_needs import estimator
from rlcore.core.settings import Settings, Values, exploration_rate, final_exploration_rate, setting, trace_decay
from rlcore.envs.presets import preset_source


def step_size(default: float = 0.1) -> Any:
    help = (
        "The learning rate: how far a value moves towards its target. Too high never converges; too low learns slowly."
    )
    return setting(
        default,
        "Step size α",
        help,
        main=True,
        live=True,
        when={"sample_average": [False]},
        gt=0,
        le=1,
        search=(0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1.0),
    )


def sample_average(default: bool) -> Any:
    help = "Use a step size of 1 / visits in place of α, so that each value is the mean of its targets."
    return setting(default, "Sample average", help, main=default, live=True)


def trace_kind(default: str) -> Any:
    help = "A revisit adds 1 to an accumulating eligibility trace, and resets a replacing trace to 1."
    return setting(default, "Traces", help)


class FixedPolicy(Settings):
    policy: Literal["uniform", "optimal"] | tuple[tuple[float, ...], ...] = setting(
        "uniform",
        "Policy",
        "The policy to evaluate. From Python, also a states × actions table of probabilities.",
        main=True,
    )


class Planning(Settings):
    tolerance: float = setting(
        1e-8, "Tolerance θ", "The values have converged when a sweep changes none by more than this.", gt=0, le=1
    )


class TableLearning(Settings):
    alpha: float = step_size()
    alpha_end: float | None = setting(
        None,
        "Final α",
        "α changes linearly to this. Empty keeps it constant.",
        live=True,
        when={"sample_average": [False]},
        gt=0,
        le=1,
    )
    sample_average: bool = sample_average(False)
    decay_share: float = setting(
        0.8, "Decay fraction", "The fraction of the budget after which α, ε and τ reach their final values.", gt=0, le=1
    )
    initial_value: float = setting(
        0.0,
        "Initial value",
        "What every value starts at. Above the best return it is optimistic, which drives exploration.",
        ge=-1e6,
        le=1e6,
    )


class Control(TableLearning):
    epsilon: float = exploration_rate(0.1, when={"exploration": ["epsilon-greedy"]})
    exploration: Literal["epsilon-greedy", "softmax", "ucb"] = setting(
        "epsilon-greedy",
        "Exploration",
        "Act at random with probability ε, in proportion to exp(Q / τ), or on Q plus a bonus for rarely tried actions.",
        live=True,
    )
    epsilon_end: float | None = final_exploration_rate(None, when={"exploration": ["epsilon-greedy"]})
    temperature: float = setting(
        1.0,
        "Temperature τ",
        "High treats all actions alike; low is nearly greedy.",
        main=True,
        live=True,
        when={"exploration": ["softmax"]},
        gt=0,
        le=1000,
    )
    temperature_end: float | None = setting(
        None,
        "Final τ",
        "τ changes linearly to this. Empty keeps it constant.",
        live=True,
        when={"exploration": ["softmax"]},
        gt=0,
        le=1000,
    )
    ucb_bonus: float = setting(
        2.0,
        "UCB bonus c",
        "The weight of the exploration bonus. Too high keeps retrying bad actions; too low stops exploring early.",
        main=True,
        live=True,
        when={"exploration": ["ucb"]},
        ge=0,
        le=1000,
    )


class Traces(Control):
    lam: float = trace_decay(0.8)
    traces: Literal["replacing", "accumulating"] = trace_kind("replacing")


class WholeEpisodes(TableLearning):
    sample_average: bool = sample_average(True)
    visits: Literal["first", "every"] = setting(
        "first",
        "Visits counted",
        "First-visit Monte Carlo learns from a state's first visit in each episode; every-visit from all of them.",
    )
    max_wait: int = setting(
        10_000,
        "Max steps before update",
        "Steps after which it learns from an unfinished episode, so that a policy that loops can change.",
        ge=1,
        le=1_000_000,
    )


class Replanning(Control):
    planning_steps: int = setting(
        10,
        "Planning steps",
        "Simulated updates from the model after each real step. More need less experience and more computation.",
        main=True,
        live=True,
        ge=0,
        le=1000,
    )


_UNTUNED = {"alpha": 0.2, "alpha_end": 0.02, "epsilon": 0.5, "epsilon_end": 0.05}


def control_preset(environment: str) -> Values:
    """What the environment declares for every control method. A step size replaces averaging."""
    values = preset_source(environment)[1].tabular or _UNTUNED
    return {"sample_average": False} | values if "alpha" in values else values


table_memory = partial(estimator, "rlcore.tabular.needs:table_needs")
_table_learner = partial(Algorithm, tabular=True, observations="countable", actions="discrete", memory=table_memory())
tabular_control = partial(_table_learner, family="control", presets=(control_preset,))
tabular_prediction = partial(_table_learner, family="prediction", learns_from="on-policy", shown_in="random-walk")
