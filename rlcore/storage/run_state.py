"""A whole run as named arrays, and a run made from them that goes on as that one would have."""

from collections.abc import Sequence
from contextlib import closing
from functools import reduce
from itertools import compress
from typing import Any, NamedTuple

import numpy as np

from rlcore.algorithms.dynamic_programming.planners import Planner
from rlcore.core.experiment import ENVIRONMENT_EDITED, Arm, Budget, Change, Experiment
from rlcore.core.learner import Learner
from rlcore.core.model import TrainingError
from rlcore.core.state_io import MAX_COUNT, Arrays, Damaged, StateIO
from rlcore.plugins.learner import StudentLearner
from rlcore.storage.learners.curves import draw_from_history, keep_curves, totals_at
from rlcore.storage.learners.episodes import rejoin_table, say_so
from rlcore.storage.learners.own import keep_own, trained_again
from rlcore.storage.learners.tables import keep_planner, keep_table
from rlcore.tabular.learner import TableLearner
from rlcore.tabular.loop.simulated import SimulatedLearner
from rlcore.tabular.loop.stepped import SteppedLearner
from rlcore.training.live_run import LiveRun
from rlcore.training.lockstep import Lockstep, in_order, takes

_MOST_SWEEPS_REDRAWN, _MOST_UPDATES_REDRAWN, _MOST_BUDGETS_REDRAWN = 5000, 10_000_000, 20


class State(NamedTuple):
    experiment: Experiment  # with the changes that were made, then those that are still to come
    arrays: Arrays


def capture(run: Lockstep, arms: Sequence[int] | None = None) -> State:
    """These arms, or all. The arrays are the run's own, so they hold only until its next step.

    In the middle of a step, it is the copy from before that step.
    """
    if (run.mid_step or run.failed) and run.copy_before_step and arms is None:
        return run.copy_before_step
    if run.failed:
        raise ValueError(
            "An error stopped this run in the middle of a step, so its state cannot be saved. When you leave or reset "
            f"it, it goes to Recent, from where it is trained again up to step {run.clock:,}."
        )
    run.require_between_steps()
    arms = range(len(run.learners)) if arms is None else arms
    experiment, made = _only(run, arms)
    io, watched = StateIO(), isinstance(run, LiveRun)
    io.number("clock", run.clock)
    io.number("changes_made", made)
    io.number("watched", watched)
    if run.environment.version:
        io.text("environment_version", run.environment.version)
    for number, arm in enumerate(arms):
        _keep_learner(io / "arms" / number, run.current.arms[arm], run.learners[arm], watched)
    if isinstance(run, LiveRun):
        io.value("marks", np.reshape([mark["x"] for mark in run._marks], (-1, len(run.learners)))[:, arms] * 1.0)
    return State(experiment, io.arrays)


def restore(state: State, watch: bool = False) -> Lockstep:
    """It is watched if it was, or if `watch` says so. Before it goes on, `carry_on` must be called."""
    experiment, io = state.experiment, StateIO(state.arrays)
    was_watched, clock = bool(io.number("watched", False)), io.number("clock", 0)
    made = experiment.changes[: io.number("changes_made", 0, below=len(experiment.changes) + 1)]
    pending = list(experiment.changes[len(made) :])
    agrees = all(each.step <= clock for each in made) and all(each.step >= clock for each in pending)
    io.require(agrees, "clock does not match the changes")
    run = LiveRun(experiment, draws=watch) if watch or was_watched else Lockstep(experiment)
    was_edited = False
    try:
        if run.environment.version and io.has("environment_version"):
            was_edited = io.text("environment_version", "") != run.environment.version
        _catch_up(run, made)
        run.clock, run.applied, run._pending = clock, len(made), pending
        for number, arm in enumerate(run.current.arms):
            _restore_arm(io / "arms" / number, run, number, arm, was_watched)
        if isinstance(run, LiveRun):
            _restore_marks(io, run, made, was_watched)
            run._set_scene()
        if was_edited:
            _mark_edit(run)
    except BaseException as error:
        run.close()
        if was_edited and isinstance(error, Damaged):
            raise ValueError(
                f"The code of {run.environment.name} has changed since this run was saved, and what was saved does "
                "not fit the experiment and its environment. Open the run with the earlier version."
            ) from error
        raise
    return run


def carry_on(run: Lockstep, more: Budget | None = None) -> None:
    """Make a restored run ready for its next step, with this much more budget."""
    try:
        if more:
            _extend(run, more)
        _rejoin(run)
        run.advance(0)
    except BaseException:
        run.close()
        raise


def _rejoin(run: Lockstep) -> None:
    for learner in run.learners:
        if isinstance(learner, SteppedLearner):
            say_so(learner, rejoin_table(learner))
        learner.resume_episodes()


def _extend(run: Lockstep, more: Budget) -> None:
    """Add to the budget, as a change that follows any that are still to come."""
    last = reduce(Experiment.after, run._pending, run.current).budget
    for unit, amount in more:
        if amount and not getattr(last, unit):
            raise ValueError(f"This run's budget is not in {unit}: give {'steps' if last.steps else 'episodes'}.")
    budget = Budget.checked(**{unit: total and total + (getattr(more, unit) or 0) for unit, total in last})
    change = Change(step=max([run.clock, *(each.step for each in run._pending)]), budget=budget)
    run.experiment = run.experiment.but(changes=(*run.experiment.changes, change))
    run._pending.append(change)


def dismiss_workers(run: Lockstep) -> None:
    """The run keeps their state, so it can still be saved and go on, unless it was given up in the middle of a step."""
    for learner in run.learners:
        learner.dismiss_workers(keep_state=not run.mid_step)


def copy_of(run: Lockstep, most_bytes: int) -> State | None:
    """A state that outlasts the run's next step. None if it is larger than that."""
    experiment, arrays = capture(run)
    if sum(array.nbytes for array in arrays.values()) > most_bytes:
        return None
    return State(experiment, {name: array.copy() for name, array in arrays.items()})


def _keep_learner(io: StateIO, arm: Arm, learner: Any, with_curves: bool) -> None:
    learner.declare_state(io)
    if isinstance(learner, StudentLearner):
        keep_own(io, learner)
    elif isinstance(learner, Planner):
        keep_planner(io, learner)
    elif isinstance(learner, TableLearner):
        keep_table(io, learner)
    if with_curves:
        keep_curves(io / "curves", learner)


def _catch_up(run: Lockstep, made: Sequence[Change]) -> None:
    """Take on at once the map, the settings and the budget that the changes led to."""
    then = reduce(Experiment.after, [each for each in made if not each.operation and each.move is None], run.current)
    for learner in run.learners:
        if isinstance(learner, TableLearner):  # so that a budget that has grown much needs no more points
            stride = -(-(then.budget.episodes or 1) // learner.points_per_budget)
            learner.records = learner.records._replace(stride=max(stride, learner.records.stride))
    if then != run.current:
        grid = None if then.grid == run.current.grid else then.grid
        run._edit(Change(step=0, arms=then.arms, grid=grid, budget=then.budget))


def _restore_arm(io: StateIO, run: Lockstep, number: int, arm: Arm, was_watched: bool) -> None:
    learner = run.learners[number]
    has_curves = was_watched and (io.has("steps") or not isinstance(learner, StudentLearner))
    _keep_learner(io, arm, learner, has_curves)
    if isinstance(learner, StudentLearner) and _restore_own(run, number, learner, was_watched):
        return
    if isinstance(run, LiveRun) and not has_curves:
        if isinstance(learner, Planner):
            with closing(_trained_again(run, number, min(run.clock, _MOST_SWEEPS_REDRAWN))) as planner:
                learner._points = planner.points()[0].tolist()
        elif not (isinstance(learner, SimulatedLearner) and _measured_again(run, number, learner)):
            draw_from_history(learner)


def _measured_again(run: Lockstep, arm: int, learner: SimulatedLearner) -> bool:
    """Give a table all its curves by training it again, if that is quick and ends with the same values."""
    updates = run.clock * len(learner.seeds) * (1 + int(learner.agents.settings["planning_steps"][0]))
    first, now = run.experiment.budget, run.current.budget
    if updates > _MOST_UPDATES_REDRAWN or (now.episodes or 0) > _MOST_BUDGETS_REDRAWN * (first.episodes or 0):
        return False
    again: Any = _trained_again(run, arm, run.clock)
    if same := np.array_equal(again.agents.q, learner.agents.q):
        learner.records = learner.records._replace(points=again.records.points, stride=again.records.stride)
        learner._step_points = again._step_points
    return same


def _restore_own(run: Lockstep, arm: int, learner: StudentLearner, was_watched: bool) -> bool:
    """It is trained again when it goes on, or now if that is the only way to its policy. Gives whether it was."""
    learner.train_again = lambda: trained_again(learner, _from_start(run, arm, was_watched), run.clock)
    if learner.has_policy:
        return False
    try:
        again = trained_again(learner, _from_start(run, arm, isinstance(run, LiveRun)), run.clock)
    except TrainingError:
        return False
    learner.close()
    run.learners[arm], again.interruptions = again, learner.interruptions
    return True


def _from_start(run: Lockstep, arm: int, watched: bool) -> Lockstep:
    """One arm at step 0, with the changes that the run has made."""
    experiment, made = _only(run, [arm])
    so_far = experiment.but(changes=experiment.changes[:made])
    return LiveRun(so_far, draws=False) if watched else Lockstep(so_far)


def _trained_again(run: Lockstep, arm: int, clock: int) -> Learner:
    again = _from_start(run, arm, isinstance(run, LiveRun))
    again.advance(clock)
    learner = again.learners.pop()
    again.close()
    return learner


def _mark_edit(run: Lockstep) -> None:
    """The environment's code is not what it was, so the curves get a mark and the run a notice."""
    change = Change(step=run.clock, label=ENVIRONMENT_EDITED)
    made = in_order(run.experiment.changes)[: run.applied]
    run.experiment = run.experiment.but(changes=(*made, change, *run._pending))
    run._apply(change)
    for learner in run.learners:
        learner.interruptions += (
            f"The code of {run.environment.name} has changed since step {run.clock:,}. Episodes up to there come "
            "from the earlier version, and all later training and evaluation from the present one.",
        )


def _restore_marks(io: StateIO, run: LiveRun, made: Sequence[Change], was_watched: bool) -> None:
    """Where the latest labelled changes are on each arm's curves."""
    marked = [each for each in made if each.label and not each.operation and each.move is None][-51:]
    steps = np.array([each.step for each in marked], float)
    if was_watched:
        positions = io.value("marks", np.zeros((0, len(run.learners))), below=MAX_COUNT, free_axis=0)
    else:
        episodes = [totals_at(each.history, steps, "step")[0].mean(axis=0) for each in run.learners]
        units = [each.unit for each in run.learners]
        positions = np.transpose(
            [done if unit == "episode" else steps for done, unit in zip(episodes, units, strict=True)]
        )
    pairs = zip(reversed(positions), reversed(marked), strict=False)
    run._marks = [{"x": x.tolist(), "label": change.label} for x, change in pairs][::-1]


def _only(run: Lockstep, arms: Sequence[int]) -> tuple[Experiment, int]:
    """The experiment of these arms, with the changes that concern them in order, and how many of those were made."""
    ordered = in_order(run.experiment.changes)
    concern = [any(takes(run.learners[arm], change) for arm in arms) for change in ordered]
    changes = [
        each.but(arms=[each.arms[arm] for arm in arms]) if each.arms else each for each in compress(ordered, concern)
    ]
    experiment = run.experiment.but(arms=[run.experiment.arms[arm] for arm in arms], changes=changes)
    return experiment, sum(concern[: run.applied])
