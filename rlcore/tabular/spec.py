"""The settings and capabilities that tabular methods share."""

from functools import partial
from typing import Any, Literal

from rlcore.core.algorithm import Algorithm
from rlcore.core.memory_needs import estimator
from rlcore.core.settings import Settings, Values, setting
from rlcore.envs.presets import preset_source


def step_size(default: float = 0.1) -> Any:
    help = "How far a value moves towards its target. Too high never settles; too low learns slowly."
    return setting(default, "Step size α", help, main=True, live=True, when={"sample_average": [False]}, gt=0, le=1)


def sample_average(default: bool) -> Any:
    help = "Use a step size of 1 / visits in place of α, so that each value is the mean of its targets."
    return setting(default, "Average all targets", help, main=default, live=True)


def trace_decay(default: float) -> Any:
    help = "How far back an error is passed. 0 updates the last step only; 1 is close to Monte Carlo."
    return setting(default, "Trace decay λ", help, main=True, ge=0, le=1)


def trace_kind(default: str) -> Any:
    help = "A revisit adds 1 to an accumulating trace, and sets a replacing trace back to 1."
    return setting(default, "Traces", help)


class FixedPolicy(Settings):
    policy: Literal["uniform", "optimal"] | tuple[tuple[float, ...], ...] = setting(
        "uniform",
        "Policy",
        "The policy whose values are wanted. From Python, also a states × actions table of probabilities.",
        main=True,
    )


class Planning(Settings):
    tolerance: float = setting(
        1e-8, "Tolerance θ", "Values count as settled when a sweep moves none by more than this.", gt=0, le=1
    )


class TableLearning(Settings):
    alpha: float = step_size()
    alpha_end: float | None = setting(
        None,
        "Final α",
        "α moves in a straight line to this. Empty keeps it constant.",
        live=True,
        when={"sample_average": [False]},
        gt=0,
        le=1,
    )
    sample_average: bool = sample_average(False)
    decay_share: float = setting(
        0.8, "Decay over", "The share of the budget after which schedules reach their final values.", gt=0, le=1
    )
    initial_value: float = setting(
        0.0,
        "Initial value",
        "What every value starts at. Above the best return it is optimistic, and makes the agent try everything.",
        ge=-1e6,
        le=1e6,
    )


class Control(TableLearning):
    epsilon: float = setting(
        0.1,
        "Exploration ε",
        "The chance of a random action. Too high wastes reward; too low may never find the better way.",
        main=True,
        live=True,
        when={"exploration": ["epsilon-greedy"]},
        ge=0,
        le=1,
    )
    exploration: Literal["epsilon-greedy", "softmax", "ucb"] = setting(
        "epsilon-greedy",
        "Exploration",
        "Act at random now and then, in proportion to exp(Q / τ), or on Q plus a bonus for rarely tried actions.",
        live=True,
    )
    epsilon_end: float | None = setting(
        None,
        "Final ε",
        "ε moves in a straight line to this. Empty keeps it constant.",
        live=True,
        when={"exploration": ["epsilon-greedy"]},
        ge=0,
        le=1,
    )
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
        "τ moves in a straight line to this. Empty keeps it constant.",
        live=True,
        when={"exploration": ["softmax"]},
        gt=0,
        le=1000,
    )
    ucb_bonus: float = setting(
        2.0,
        "UCB bonus c",
        "The weight of uncertainty. Too high keeps retrying bad actions; too low settles early.",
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
        "first", "Visits counted", "Learn from the first visit in each episode only, or from every one."
    )
    max_wait: int = setting(
        10_000,
        "Longest wait",
        "Steps after which it learns from an unfinished episode, so that a policy that loops can change.",
        ge=1,
        le=1_000_000,
    )


class Replanning(Control):
    planning_steps: int = setting(
        10,
        "Planning steps",
        "Remembered transitions replayed after each real one. More needs less experience and more computing.",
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
