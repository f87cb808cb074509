"""A run that is being watched: it keeps curves, exact answers and marks, and describes itself for a view."""

from collections.abc import Sequence

import numpy as np

from rlcore.analysis.curves import Curves
from rlcore.analysis.returns import arrives_or_loops
from rlcore.analysis.titles import arm_titles, further_differences
from rlcore.core.algorithm import ALGORITHMS
from rlcore.core.experiment import Change, Experiment
from rlcore.core.learner import Learner
from rlcore.core.state_io import MAX_COUNT, StateIO
from rlcore.training.agent_views import AgentViews
from rlcore.training.inspector import describe_source
from rlcore.training.lockstep import Lockstep, is_edit
from rlcore.training.scene import Part, SceneBuilder
from rlcore.training.stop_conditions import possible_events

_MAX_MARKS = 50


class LiveRun(Lockstep):
    def __init__(self, experiment: Experiment, draws: bool = True) -> None:
        """Without `draws` it measures all the same, but starts no renderer, which may be another process."""
        super().__init__(experiment)
        self._curves = [Curves(arrives_or_loops(self.environment)) for _ in self.learners]
        self._marks: list[Part] = []
        self._by_steps = any(learner.unit == "step" for learner in self.learners)
        self.agent_views = AgentViews(self, draws)
        for learner, arm in zip(self.learners, experiment.arms, strict=True):
            if draws and ALGORITHMS[arm.algorithm].tabular:  # a page's tables finish millions of episodes a minute
                learner.history.spare()
        self._set_scene()

    def close(self) -> None:
        super().close()
        self.agent_views.close()

    def save_marks(self, io: StateIO, arms: Sequence[int]) -> None:
        io.value("marks", np.reshape([mark["x"] for mark in self._marks], (-1, len(self.learners)))[:, arms] * 1.0)

    def restore_marks(self, io: StateIO | None, made: Sequence[Change]) -> None:
        """Once the learners are restored, mark the latest labelled changes: from `io`, or else from the histories."""
        marked = [each for each in made if each.label and is_edit(each)][-_MAX_MARKS - 1 :]
        steps = np.array([each.step for each in marked], float)
        if io:
            positions = io.value("marks", np.zeros((0, len(self.learners))), below=MAX_COUNT, free_axis=0)
        else:
            positions = np.transpose(
                [
                    each.history.totals_at(steps, "step")[0].mean(axis=0) if each.unit == "episode" else steps
                    for each in self.learners
                ]
            )
        pairs = zip(reversed(positions), reversed(marked), strict=False)
        self._marks = [{"x": x.tolist(), "label": change.label} for x, change in pairs][::-1]
        self._set_scene()

    def _edit(self, change: Change) -> None:
        positions = [self._position(learner) for learner in self.learners]
        super()._edit(change)
        if change.label:
            self._marks = [*self._marks[-_MAX_MARKS:], {"x": positions, "label": change.label}]
        self._set_scene()

    def _position(self, learner: Learner) -> float:
        """Where an arm is along its curves. Seeds differ in the episodes they have finished, so take their mean."""
        if (unit := self._unit(learner)) == "episode":
            return learner.progress * (self.current.budget.episodes or 0)
        return learner.look()["counters"][unit]

    def _unit(self, learner: Learner) -> str:
        """What an arm is drawn against. Beside one that counts in steps, episodes are turned into steps."""
        return "step" if self._by_steps and learner.unit == "episode" else learner.unit

    def _set_scene(self) -> None:
        """Compute everything that stays the same until the next change."""
        arms, budget = self.current.arms, self.current.budget
        self.scene_builder = SceneBuilder(self, self.agent_views.state_axes)
        for learner, exact in zip(self.learners, self.scene_builder.answers, strict=True):
            by_state = learner.look().get("q") is None
            learner.watch({name: each.v[:, None] if by_state else each.q for name, each in exact.items()})
        units = set(map(self._unit, self.learners))
        differences = [further_differences(arm, arms) for arm in arms]
        scene = {
            "env": self.current.env,
            "axes": self.agent_views.state_axes and [axis._asdict() for axis in self.agent_views.state_axes.axes],
            "seeds": len(self.current.seeds),
            "seed": self.current.seeds[0],
            "unit": " or ".join(sorted(units)),
            "budget": budget.steps if self._by_steps else budget.episodes if "episode" in units else None,
            "greedy_median": self._curves[0].greedy_median,
            "marks": self._marks,
            "operations": sorted({name for learner in self.learners for name in learner.operations}),
            "events": possible_events(self),
            "arms": list(map(_describe, arm_titles(arms), differences, self.learners, self.scene_builder.answers)),
        }
        self.scene = self.scene_builder.with_solutions(scene)

    def curves(self) -> list[Part]:
        described = []
        for curves, learner, arm in zip(self._curves, self.learners, self.scene["arms"], strict=True):
            curves.update(points := learner.points())
            axis = curves.bands.get("x", np.zeros((1, 0)))[0]
            if self._unit(learner) != learner.unit:
                axis = np.cumsum(np.diff(axis, prepend=0) * points["length"].mean(axis=0))
            bands = {name: band for name, band in curves.bands.items() if name in arm["metrics"]}
            described.append({"title": arm["title"], "x": axis, "bands": bands, "seeds": curves.seeds})
        return described

    def cursors(self, counters: list[Part]) -> list[float]:
        """Where along its curves each arm's first seed was, when it had these counters."""
        return [counted[self._unit(learner)] for learner, counted in zip(self.learners, counters, strict=True)]


def _describe(title: str, differences: list[str], learner: Learner, answers: Part) -> Part:
    unmeasurable = {metric for name, metric in (("exact", "error"), ("soft", "soft_error")) if name not in answers}
    source = [describe_source(getattr(function, "__func__", function)) for function in learner.update_code]
    metrics = sorted(learner.metrics - unmeasurable)
    abilities = {"metrics": metrics, "source": source, "compares": learner.has_alternatives}
    return {"title": title, "differences": differences, **abilities}
