"""An experiment with an audience: it keeps curves, exact answers and marks, and describes itself for a view."""

import numpy as np

from rlcore.analysis.curves import Curves
from rlcore.runs.exhibit import Exhibit
from rlcore.runs.goals import possible_events
from rlcore.runs.inspection import describe_source
from rlcore.runs.lockstep import Lockstep
from rlcore.runs.reading import Part, Reading
from rlcore.spec.algorithms import ALGORITHMS
from rlcore.spec.experiment import Arm, Change, Experiment
from rlcore.spec.learner import Learner

_MAX_MARKS = 50


class WatchedRun(Lockstep):
    def __init__(self, experiment: Experiment, draws: bool = True) -> None:
        """Without `draws` it measures all the same, but starts no renderer, which may be another process."""
        super().__init__(experiment)
        self._certain = bool(self.world.table and self.world.table.certain and not self.world.time_limit)
        self._curves = [Curves(greedy_median=self._certain) for _ in self.learners]
        self._marks: list[Part] = []
        self._by_steps = any(learner.unit == "step" for learner in self.learners)
        self.exhibit = Exhibit(self, draws)
        for learner, arm in zip(self.learners, experiment.arms, strict=True):
            if draws and ALGORITHMS[arm.algorithm].tabular:  # a page's tables finish millions of episodes a minute
                learner.history.spare()
        self._set_scene()

    def close(self) -> None:
        super().close()
        self.exhibit.close()

    def _edit(self, change: Change) -> None:
        positions = [self._position(learner) for learner in self.learners]
        super()._edit(change)
        if change.label:
            self._marks = [*self._marks[-_MAX_MARKS:], {"x": positions, "label": change.label}]
        self._set_scene()

    def _position(self, learner: Learner) -> float:
        """Where an arm is along its curves. Seeds differ in the episodes they have finished, so take their mean."""
        if learner.unit == "episode":
            return learner.progress * (self.current.budget.episodes or 0)
        return learner.look()["counters"][learner.unit]

    def _set_scene(self) -> None:
        """Work out all that stays the same until the next change."""
        arms, budget = self.current.arms, self.current.budget
        self.reading = Reading(self, self.exhibit.state_axes)
        for learner, exact in zip(self.learners, self.reading.answers, strict=True):
            by_state = learner.look().get("q") is None
            learner.watch({name: each.v[:, None] if by_state else each.q for name, each in exact.items()})
        units = {learner.unit for learner in self.learners}
        scene = {
            "env": self.current.env,
            "axes": self.exhibit.state_axes and [axis._asdict() for axis in self.exhibit.state_axes.axes],
            "seeds": len(self.current.seeds),
            "seed": self.current.seeds[0],
            "unit": "step" if self._by_steps else " or ".join(sorted(units)),
            "budget": budget.steps if self._by_steps else budget.episodes if "episode" in units else None,
            "greedy_median": self._certain,
            "marks": self._marks,
            "operations": sorted({name for learner in self.learners for name in learner.operations}),
            "events": possible_events(self),
            "arms": list(map(_describe, arm_titles(arms), self.learners, self.reading.answers)),
        }
        self.scene = self.reading.staged(scene)

    def curves(self) -> list[Part]:
        described = []
        for curves, learner, arm in zip(self._curves, self.learners, self.scene["arms"], strict=True):
            curves.update(learner.points())
            axis = curves.bands.get("x", np.zeros((1, 0)))
            bands = {name: band for name, band in curves.bands.items() if name in arm["metrics"]}
            described.append({"title": arm["title"], "x": axis[0], "bands": bands, "recent": curves.recent})
        return described

    def curves_as_at(self, counters: list[Part]) -> list[Part]:
        """The whole curves, with a cursor where each arm's first seed had these counters, and the headlines of then."""
        described = []
        for whole, learner, counted in zip(self.curves(), self.learners, counters, strict=True):
            cursor, then = counted[learner.unit], Curves(self._certain)
            then.update(learner.points()[:, : np.searchsorted(whole["x"], cursor, side="right")])
            described.append(whole | {"cursor": cursor, "recent": then.recent})
        return described


def _describe(title: str, learner: Learner, answers: Part) -> Part:
    unmeasurable = {metric for name, metric in (("exact", "error"), ("soft", "soft_error")) if name not in answers}
    source = [describe_source(getattr(function, "__func__", function)) for function in learner.update_code]
    metrics = sorted(learner.metrics - unmeasurable)
    return {"title": title, "metrics": metrics, "source": source, "compares": learner.has_alternatives}


def arm_titles(arms: tuple[Arm, ...]) -> list[str]:
    """Each arm's label, or its algorithm's name. Arms of one algorithm add the settings in which they differ."""
    titles = []
    for arm in arms:
        twins = [other.settings for other in arms if other.algorithm == arm.algorithm]
        differing = [name for name, value in arm.settings if any(getattr(twin, name) != value for twin in twins)]
        titles.append(
            arm.label
            or ", ".join([ALGORITHMS[arm.algorithm].title, *(describe_setting(arm, name) for name in differing)])
        )
    return [f"{title} ({at + 1})" if titles.count(title) > 1 else title for at, title in enumerate(titles)]


def describe_setting(arm: Arm, name: str) -> str:
    """Such as "α = 0.5": a title that ends in a symbol is shortened to it."""
    title, value = str(type(arm.settings).model_fields[name].title), getattr(arm.settings, name)
    symbol = title.split()[-1]
    label = symbol if len(symbol) == 1 and not name.endswith("_end") else title[0].lower() + title[1:]
    return f"{label} = {value:g}" if isinstance(value, float) else f"{label} = {str(value).lower()}"
