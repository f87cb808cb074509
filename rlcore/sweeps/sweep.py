"""A sweep: one experiment, repeated at many values of one or two settings."""

import itertools
import math
import random
import re
from dataclasses import dataclass
from typing import Any, Literal, Self, get_args

from pydantic import Field, model_validator

from rlcore.core.algorithm import ALGORITHMS
from rlcore.core.experiment import MAX_SEED, Arm, Experiment
from rlcore.core.model import Model, unknown
from rlcore.core.settings import Settings
from rlcore.sweeps.varying import MAX_POINTS, Span, Value, Varied, spell

MAX_RUNS = 1_000_000  # points × arms × seeds

Point = tuple[Value, ...]  # a value for each varied setting


@dataclass(frozen=True)
class Score:
    title: str
    help: str


SCORES = {
    "mean": Score("Mean return", "The mean over all episodes of the run, so it rewards learning quickly."),
    "final": Score("Final return", "The mean over the last tenth of the run, exploration included."),
    "greedy": Score("Greedy return", "The final agent's return without exploration."),
}


class Sweep(Model):
    base: Experiment
    varied: tuple[Varied, ...]
    score: Literal["mean", "final", "greedy"] = "mean"
    random: int | None = Field(None, ge=1, le=MAX_POINTS)  # this many points drawn at random, in place of a grid
    random_seed: int = Field(0, ge=0, le=MAX_SEED)

    @model_validator(mode="after")
    def can_run(self) -> Self:
        if not 1 <= len(set(self.names)) == len(self.names) <= 2:
            raise ValueError("A sweep varies one setting, or two different ones.")
        if self.base.changes:
            raise ValueError("This experiment holds changes made during a run. Remove them to sweep it.")
        for arm in self.base.arms:
            self._require_suited(arm)
        points = self.points()
        if (runs := len(points) * len(self.base.arms) * len(self.base.seeds)) > MAX_RUNS:
            raise ValueError(f"That is {runs:,} runs; the limit is {MAX_RUNS:,}. Use fewer values or seeds.")
        arms_by_point = [self.arms_at(point) for point in points]
        for one_arm in zip(*arms_by_point, strict=True):
            for name in self.names:
                _require_effect(name, [arm.settings for arm in one_arm])
        return self

    @property
    def names(self) -> list[str]:
        return [varied.name for varied in self.varied]

    def points(self) -> list[Point]:
        """Without repeats. More random points from the same seed start with the same ones."""
        if self.random:
            shares = random.Random(self.random_seed).random
            pairs = [(each, self._is_whole(each)) for each in self.varied]
            drawn = [
                [self._typed(each, each.draw(shares(), whole)) for each, whole in pairs] for _ in range(self.random)
            ]
            return list(dict.fromkeys(map(tuple, drawn)))
        axes = [
            dict.fromkeys(self._typed(each, value) for value in each.grid(self._is_whole(each))) for each in self.varied
        ]
        if (count := math.prod(map(len, axes))) > MAX_POINTS:
            raise ValueError(f"That grid has {count:,} points; the limit is {MAX_POINTS:,}. Use fewer, or random ones.")
        return list(itertools.product(*axes))

    def arms_at(self, point: Point) -> list[Arm]:
        given = dict(zip(self.names, point, strict=True))
        return [arm.but(settings=arm.settings.but(**given)) for arm in self.base.arms]

    def _require_suited(self, arm: Arm) -> None:
        fields = type(arm.settings).model_fields
        for name in self.names:
            if name not in fields:
                raise unknown(f"setting of {arm.algorithm}", name[:80], fields)
        if ALGORITHMS[arm.algorithm].plans and self.score != "greedy":
            raise ValueError(f"{arm.algorithm} plays no episodes, so it can be scored by its greedy return only.")

    @property
    def _declared(self) -> type[Settings]:
        return type(self.base.arms[0].settings)

    def _is_whole(self, varied: Varied) -> bool:
        """Whether a setting is an integer. Raises if a range is given for a setting that is not numeric."""
        annotation = self._declared.model_fields[varied.name].annotation
        kinds = {annotation, *get_args(annotation)}
        if isinstance(varied, Span) and not kinds & {int, float} and varied.name != "hidden":
            raise ValueError(f"{varied.name} is not a number, so it needs a list of values in place of a range.")
        return float not in kinds

    def _typed(self, varied: Varied, value: Any) -> Value:
        """The value as the setting holds it: 0.5 for "0.5", so that two spellings are one point."""
        if value == "none" and "none" not in get_args(self._declared.model_fields[varied.name].annotation):
            value = None
        elif isinstance(value, str):
            value = re.sub(r"(?<=\d)x(?=\d)", ",", value)
        return getattr(self.base.arms[0].settings.but(**{varied.name: value}), varied.name)


def _require_effect(name: str, tried: list[Settings]) -> None:
    """Refuse to vary an inactive setting, whose flat curve would look like a result."""
    if any(settings.matters(name) for settings in tried):
        return
    for other, needed in tried[0].hints(name)["when"].items():
        if all(getattr(settings, other) not in needed for settings in tried):
            raise ValueError(
                f"{name} does nothing while {other} is {spell(getattr(tried[0], other))}. "
                f"Set {other} to {' or '.join(map(spell, needed))}, or vary another setting."
            )
