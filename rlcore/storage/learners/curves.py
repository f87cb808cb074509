"""The curves of a watched run: kept if it had them, and otherwise drawn from its history."""

from typing import Any

import numpy as np

from rlcore.algorithms.dynamic_programming.planners import Planner
from rlcore.core.history import History
from rlcore.core.learner import Learner
from rlcore.core.state_io import StateIO
from rlcore.plugins.learner import StudentLearner
from rlcore.tabular.learner import TableLearner
from rlcore.tabular.loop.step_points import StepPoints


def keep_curves(io: StateIO, learner: Learner) -> None:
    if isinstance(learner, Planner):
        learner._points = io.points("by_sweep", learner.points())[0].tolist()
    elif isinstance(learner, TableLearner):
        _table_curves(io, learner)
    elif isinstance(learner, StudentLearner):
        _own_curves(io, learner)
    else:
        learner.declare_curves(io)


def _table_curves(io: StateIO, learner: TableLearner) -> None:
    stride = io.number("episodes_per_point", learner.records.stride, least=1)
    points = io.points("by_episode", learner.records.points)
    room = points.shape[1] * stride
    io.require(room >= learner.limits.episodes or not (room or learner.budget.episodes), "by_episode is too short")
    learner.records = learner.records._replace(points=points, stride=stride)
    _step_curves(io, learner._step_points)


def _own_curves(io: StateIO, learner: StudentLearner) -> None:
    learner._stride = io.number("episodes_per_point", learner._stride, least=1)
    learner._points = io.points("by_episode", learner._points)
    room = learner._points.shape[1] * learner._stride
    io.require(room >= (learner.budget.episodes or 0), "by_episode is too short")
    _step_curves(io, learner._step_points)


def _step_curves(io: StateIO, by_step: StepPoints | None) -> None:
    if by_step:
        by_step.stride = io.number("steps_per_point", by_step.stride, least=1)
        by_step.points = io.points("by_step", by_step.points)
        io.keep("totals", by_step._totals)


def draw_from_history(learner: Any) -> None:
    """Return and length are all that the episodes tell. The other curves begin now."""
    history = learner.history
    if not isinstance(learner, TableLearner | StudentLearner):
        learner.rebuild_curves()
    elif learner._step_points:
        steps = int(learner.now["step"].max()) if isinstance(learner, TableLearner) else learner.clock
        by_step = learner._step_points = StepPoints(len(learner.seeds), max(learner.budget.steps or 1, steps))
        by_step.points = _points(history, np.r_[0 : steps : by_step.stride, steps], "step", by_step.points.dtype)
        by_step._totals[:] = [history.rows[name].sum(axis=1) for name in ("episodes", "steps", "reward")]
    else:
        if isinstance(learner, StudentLearner):
            points, stride = learner._points, learner._stride
        else:
            points, stride = learner.records.points, learner.records.stride
        finished = history.rows["episodes"].sum(axis=1, keepdims=True)
        edges_of_points = np.arange(points.shape[1] + 1) * stride
        drawn = _points(history, edges_of_points, "episode", points.dtype)
        drawn["x"] = np.minimum(drawn["x"], finished)
        np.copyto(points, drawn, where=edges_of_points[:-1] < finished)


def totals_at(history: History, edges: np.ndarray, unit: str) -> np.ndarray:
    """The episodes, steps and reward of all that was finished by each edge, shaped (3, seeds, edges)."""
    totals = np.zeros((3, len(history.rows), len(edges)))
    for seed, rows in enumerate(history.rows):
        rows = rows[rows["episodes"] > 0]
        sums = [np.r_[0, rows[name].cumsum()] for name in ("episodes", "steps", "reward")]
        if unit == "episode":
            totals[:, seed] = [np.interp(edges, sums[0], each) for each in sums]
        else:
            ended = (rows["steps"] + rows["elsewhere"]).cumsum().searchsorted(edges, side="right")
            totals[:, seed] = [each[ended] for each in sums]
    return totals


def _points(history: History, edges: np.ndarray, unit: str, dtype: Any) -> np.ndarray:
    """One between each pair of edges. A seed that ended no episode there keeps its last figures."""
    totals, points = totals_at(history, edges, unit), np.full((len(history.rows), len(edges) - 1), np.nan, dtype)
    episodes, steps, reward = np.diff(totals)
    latest = np.maximum.accumulate(np.where(episodes > 0, np.arange(episodes.shape[1]), 0), axis=1)
    for name, total in {"episode_return": reward, "length": steps}.items():
        points[name] = np.take_along_axis(total / np.where(episodes > 0, episodes, np.nan), latest, axis=1)
    points["x"] = edges[1:]
    if "episode" in dtype.names:
        points["episode"] = totals[0, :, 1:]
    return points
