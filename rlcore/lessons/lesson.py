"""A lesson as data: a question, experiments, and claims that a run can bear out or not."""

from collections.abc import Iterable
from math import inf, log
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, StringConstraints, field_validator, model_validator

from rlcore.algorithms.presets import preset_settings
from rlcore.core.algorithm import find_algorithm
from rlcore.core.experiment import MAX_ARMS, Arm, Budget, Experiment
from rlcore.core.grid import Grid
from rlcore.core.model import Model, unknown
from rlcore.envs.catalogue import ENVIRONMENTS, OWN_MAP
from rlcore.storage.typed_values import typed_values

MAX_LESSON_SEEDS, MAX_LESSON_BUDGET = 1000, 10_000_000
_RETURN = ("episode_return",)

# Fields of a learner's curve points, with what a verdict calls them.
CURVES = {
    "episode_return": "training return",
    "greedy_return": "greedy return",
    "length": "episode length",
    "error": "error",
    "td_error": "TD error",
    "change": "largest change",
    "loss": "loss",
    "predicted_value": "predicted value",
    "entropy": "entropy",
    "kl": "KL divergence",
    "gradient_variance": "gradient variance",
    "explained_variance": "explained variance",
    "staleness": "staleness",
}
# What `rlcore.lessons.measures` reads from a finished learner.
OUTCOMES = {
    "final_return": "greedy return",
    "sweeps": "sweeps",
    "improvements": "policy improvements",
    "chance": "final probability of the action",
    "routes": "routes in use",
}
_DERIVED = {"cost": "cost (minus the training return)", "overestimation": "predicted less obtained value"}
MEASURES = CURVES | _DERIVED | OUTCOMES


def _text(limit: int) -> StringConstraints:
    return StringConstraints(strip_whitespace=True, min_length=1, max_length=limit)


def _one_of(kind: str, known: Iterable[str]) -> AfterValidator:
    def check(name: str) -> str:
        for option in known:
            if option.lower() == name.strip().lower():
                return option
        raise unknown(kind, name, known)

    return AfterValidator(check)


def _require_distinct(kind: str, names: list[str]) -> None:
    if repeated := [name for name in names if names.count(name) > 1]:
        raise ValueError(f"Two {kind} are called {repeated[0]!r}: give each its own name.")


Name = Annotated[str, _text(40)]
Sentence = Annotated[str, _text(300)]
Passage = Annotated[str, _text(2000)]
Share = Annotated[float, Field(ge=0, le=1)]


class NamedArm(Model):
    name: Name
    algorithm: Annotated[str, StringConstraints(strip_whitespace=True, to_lower=True)]
    settings: dict[str, Any] = Field(default_factory=dict)


class Claim(Model):
    """That one arm's measure is above, below or near another arm's, or a number."""

    says: Sentence
    measure: Annotated[str, _one_of("measure", MEASURES)]
    over: tuple[Share, Share] = (0.0, 1.0)  # the stretch of the run over which a curve is averaged
    state: int = Field(0, ge=0)  # these two are for `chance`
    action: int = Field(0, ge=0)
    arm: Name
    above: Name | float | None = None
    below: Name | float | None = None
    near: Name | float | None = None
    within: float | None = Field(None, gt=0)
    by: Literal["difference", "ratio"] = "difference"  # a ratio suits measures that span orders of magnitude

    @model_validator(mode="after")
    def well_formed(self) -> Self:
        if [self.above, self.below, self.near].count(None) != 2:
            raise ValueError("A claim needs exactly one of above, below and near.")
        if (self.near is None) != (self.within is None):
            raise ValueError("near and within go together: give both, or neither.")
        if self.by == "ratio" and not isinstance(self.rival, str):
            raise ValueError("A ratio compares two arms: name another in place of the number.")
        if self.by == "ratio" and self.within and self.within <= 1:
            raise ValueError("For a ratio, within is a factor above 1, such as 1.5.")
        if self.over[0] >= self.over[1]:
            raise ValueError("over goes from an earlier share of the run to a later one, such as [0.5, 1].")
        if self.measure in OUTCOMES and "over" in self.model_fields_set:
            raise ValueError(f"{self.measure} is read once, at the end of the run: remove over.")
        if self.rival == self.arm:
            raise ValueError(f"It compares {self.arm!r} with itself: name another arm, or a number.")
        return self

    @property
    def rival(self) -> str | float:
        return next(other for other in (self.above, self.below, self.near) if other is not None)

    @property
    def claimed(self) -> tuple[float, float]:
        """The range in which it says that the arm's measure, less its rival's, lies. For a ratio, in logarithms."""
        if self.within:
            reach = log(self.within) if self.by == "ratio" else self.within
            return -reach, reach
        return (0.0, inf) if self.above is not None else (-inf, 0.0)


class Prediction(Model):
    """`answer` is the choice that is right if the part's first claim holds."""

    ask: Sentence
    choices: tuple[Name, ...] = Field(min_length=2, max_length=4)
    answer: Name

    @model_validator(mode="after")
    def answerable(self) -> Self:
        _require_distinct("choices", list(self.choices))
        if self.answer not in self.choices:
            raise unknown("choice", self.answer, self.choices)
        return self


class Part(Model):
    """One experiment. Its environment is built in or drawn in the file, so that a lesson can import nothing."""

    title: Name
    setup: Sentence
    world: Annotated[str, _one_of("environment", ENVIRONMENTS)] | None = None
    map: Grid | None = None
    seeds: int = Field(ge=2, le=MAX_LESSON_SEEDS)
    episodes: int | None = Field(None, ge=1, le=MAX_LESSON_BUDGET)
    steps: int | None = Field(None, ge=1, le=MAX_LESSON_BUDGET)
    curves: tuple[Annotated[str, _one_of("curve", CURVES)], ...] = Field(_RETURN, max_length=3)
    preset: bool = True  # off, settings that are not given take their plain defaults, which no retuning moves
    settings: dict[str, Any] = Field(default_factory=dict)  # for every arm, under its own
    arms: tuple[NamedArm, ...] = Field(min_length=1, max_length=MAX_ARMS)
    prediction: Prediction
    claims: tuple[Claim, ...] = Field(min_length=1, max_length=4)

    @field_validator("curves")
    @classmethod
    def something_to_draw(cls, curves: tuple[str, ...]) -> tuple[str, ...]:
        return curves or _RETURN

    @model_validator(mode="after")
    def runnable(self) -> Self:
        if (self.world is None) == (self.map is None):
            raise ValueError("A part needs either a world or a map, and not both.")
        _require_distinct("arms", self.arm_names)
        for claim in self.claims:
            for name in (claim.arm, claim.rival):
                if isinstance(name, str) and name not in self.arm_names:
                    raise unknown("arm", name, self.arm_names)
        self.experiment(range(self.seeds))
        return self

    @property
    def arm_names(self) -> list[str]:
        return [arm.name for arm in self.arms]

    def experiment(self, seeds: Iterable[int]) -> Experiment:
        env, grid = (self.world, ENVIRONMENTS[self.world].grid) if self.world else (OWN_MAP, self.map)
        budget = Budget.checked(episodes=self.episodes, steps=self.steps)
        arms = [self._arm(arm, env) for arm in self.arms]
        return Experiment.checked(env=env, grid=grid, arms=arms, seeds=tuple(seeds), budget=budget)

    def _arm(self, arm: NamedArm, env: str) -> Arm:
        try:
            algorithm = find_algorithm(arm.algorithm)
            kind = algorithm.settings
            start = preset_settings(arm.algorithm, env) if self.preset else kind(**algorithm.switches)
            settings = start.revised(**typed_values(self.settings, kind) | typed_values(arm.settings, kind))
        except ValueError as error:
            raise ValueError(f"Arm {arm.name!r}: {error}") from None
        return Arm(algorithm=arm.algorithm, settings=settings, label=arm.name)


class Lesson(Model):
    format: Literal[1]
    name: str  # the stem of its file
    title: Annotated[str, _text(80)]
    question: Sentence
    explanation: Passage
    equation: Passage  # LaTeX
    limits: Passage  # where the effect does not appear
    source: Sentence | None = None
    parts: tuple[Part, ...] = Field(min_length=1, max_length=6)

    @field_validator("equation")
    @classmethod
    def only_mathematics(cls, equation: str) -> str:
        if "$" in equation:  # it would end the formula, and let the rest be read as markup
            raise ValueError("Write the LaTeX without $ signs.")
        return equation

    @model_validator(mode="after")
    def distinct_parts(self) -> Self:
        _require_distinct("parts", [part.title for part in self.parts])
        return self
