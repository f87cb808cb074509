"""The settings of every algorithm. Forms, command-line flags and the reference page derive from these."""

from typing import Any, ClassVar, Literal, Self

from pydantic import Field, model_validator

from rlcore.spec.base import Model, unknown


def setting(
    default: Any,
    title: str,
    help: str,
    *,
    main: bool = False,
    live: bool = False,
    when: dict[str, list[Any]] | None = None,
    unless: str | None = None,
    **limits: Any,
) -> Any:
    """Declare a setting.

    `main` ones come first in a form, `live` ones can move during a run, and `when` lists the values
    that other settings must have for this one to matter. The switch `unless` makes it matter regardless.
    """
    extra: dict[str, Any] = {"main": main, "live": live, "when": when or {}, "unless": unless}
    return Field(default, title=title, description=help, json_schema_extra=extra, **limits)


def step_size(default: float = 0.1) -> Any:
    help = "How far a value moves towards its target. Too high never settles; too low learns slowly."
    return setting(default, "Step size α", help, main=True, live=True, when={"sample_average": [False]}, gt=0, le=1)


def sample_average(default: bool) -> Any:
    help = "Use a step size of 1 / visits in place of α, so that each value is the mean of its targets."
    return setting(default, "Average all targets", help, main=default, live=True)


def lookahead(default: int) -> Any:
    help = "Real rewards summed before bootstrapping. More spreads news faster, but adds noise."
    return setting(default, "Steps n", help, main=True, ge=1, le=100)


def trace_decay(default: float) -> Any:
    help = "How far back an error is passed. 0 updates the last step only; 1 is close to Monte Carlo."
    return setting(default, "Trace decay λ", help, main=True, ge=0, le=1)


def trace_kind(default: str) -> Any:
    help = "A revisit adds 1 to an accumulating trace, and sets a replacing trace back to 1."
    return setting(default, "Traces", help)


class Settings(Model):
    gamma: float = setting(
        0.99,
        "Discount γ",
        "What a reward one step later is worth. Too low ignores distant goals; 1 needs episodes that end.",
        main=True,
        live=True,
        ge=0,
        le=1,
    )

    named_switches: ClassVar[tuple[str, ...]] = ()  # the settings that `method_title` tells of
    switches_off: ClassVar[dict[str, str]] = {}  # by a setting, the switch that would overrule a value given to it

    def method_title(self) -> str | None:
        """The method that these settings amount to, where switches can make one method into another."""
        return None

    @classmethod
    def hints(cls, name: str) -> dict[str, Any]:
        """The `main`, `live`, `when` and `unless` that a setting was declared with."""
        extra = cls.model_fields[name].json_schema_extra
        assert isinstance(extra, dict)
        return extra

    def matters(self, name: str) -> bool:
        """Whether a setting has any effect, given the others."""
        hints, values = self.hints(name), dict(self)
        needs = [values[other] in needed for other, needed in hints["when"].items() if other in values]
        return all(needs) or bool(values.get(hints["unless"]))

    def revised(self, /, **given: Any) -> Self:
        """A copy with the given settings. A rate given without its `_end` stays constant."""
        names = type(self).model_fields
        for name in given:
            if name not in names:
                raise unknown("setting of this algorithm", name, names)
        implied: dict[str, Any] = {f"{name}_end": None for name in given if f"{name}_end" in names}
        if "alpha" in given and "sample_average" in names:
            implied["sample_average"] = False
        implied |= {switch: False for name, switch in self.switches_off.items() if name in given}
        return self.but(**implied | given)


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


class PolicyEvaluation(FixedPolicy, Planning):
    pass


class PolicyIteration(Planning):
    evaluation_sweeps: int = setting(
        20,
        "Sweeps per evaluation",
        "The most sweeps before the policy is improved. 1 behaves like value iteration.",
        main=True,
        live=True,
        ge=1,
        le=100_000,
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


class NStepSarsa(Control):
    n_step: int = lookahead(4)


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


class MonteCarlo(WholeEpisodes, Control):
    pass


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


class DynaQ(Replanning):
    kappa: float = setting(
        0.0,
        "Dyna-Q+ bonus κ",
        "Planning adds κ √(steps since last tried) to a reward. Above 0, the agent notices when the world changes.",
        ge=0,
        le=1,
    )


class PrioritizedSweeping(Replanning):
    threshold: float = setting(
        1e-4, "Threshold θ", "Errors smaller than this are not worth a place in the queue.", gt=0, le=100
    )

    @model_validator(mode="after")
    def plans(self) -> Self:
        if self.planning_steps == 0:
            raise ValueError("Prioritized sweeping learns only by planning: set planning_steps to 1 or more.")
        return self


class TDPrediction(FixedPolicy, TableLearning):
    n_step: int = lookahead(1)
    lam: float = trace_decay(0.0)
    traces: Literal["replacing", "accumulating"] = trace_kind("accumulating")

    @model_validator(mode="after")
    def one_way_to_look_ahead(self) -> Self:
        if self.n_step > 1 and self.lam > 0:
            raise ValueError("n_step and lam are two ways to look further ahead: set n_step to 1 or lam to 0.")
        return self


class MonteCarloPrediction(FixedPolicy, WholeEpisodes):
    importance_sampling: Literal["none", "ordinary", "weighted"] = setting(
        "none",
        "Importance sampling",
        "Learn off-policy from a more random behaviour. Ordinary is unbiased but wild; weighted is steady.",
        main=True,
    )
    epsilon: float = setting(
        0.5,
        "Behaviour's ε",
        "The chance that the behaviour acts at random instead of following the policy.",
        main=True,
        when={"importance_sampling": ["ordinary", "weighted"]},
        gt=0,
        le=1,
    )
