"""A whole run as named arrays, and a run made from them that goes on as that one would have."""

from collections.abc import Sequence
from contextlib import closing
from functools import reduce
from itertools import compress
from typing import Any, NamedTuple

import numpy as np

from rlcore.runs.lockstep import Lockstep, in_order, takes
from rlcore.runs.storage.curves import draw_from_history, keep_curves, totals_at
from rlcore.runs.storage.episodes import rejoin_table, say_so
from rlcore.runs.storage.ledger import MAX_COUNT, Arrays, Ledger, keep_history
from rlcore.runs.storage.tables import keep_planner, keep_table
from rlcore.runs.watched import WatchedRun
from rlcore.spec.algorithms import ALGORITHMS
from rlcore.spec.experiment import Arm, Budget, Change, Experiment
from rlcore.spec.history import History
from rlcore.spec.learner import Learner
from rlcore.tabular.learner import TableLearner
from rlcore.tabular.planners import Planner
from rlcore.tabular.simulated import SimulatedLearner
from rlcore.tabular.stepped import SteppedLearner

_MOST_SWEEPS_REDRAWN, _MOST_UPDATES_REDRAWN, _MOST_BUDGETS_REDRAWN = 5000, 10_000_000, 20


class State(NamedTuple):
    experiment: Experiment  # with the changes that were made, then those that are still to come
    arrays: Arrays


def capture(run: Lockstep, arms: Sequence[int] | None = None) -> State:
    """These arms, or all. The arrays are the run's own, so they hold only until its next step."""
    arms = range(len(run.learners)) if arms is None else arms
    experiment, made = _only(run, arms)
    ledger, watched = Ledger(), isinstance(run, WatchedRun)
    ledger.number("clock", run.clock)
    ledger.number("changes_made", made)
    ledger.number("watched", watched)
    for number, arm in enumerate(arms):
        _keep_learner(ledger / "arms" / number, run.current.arms[arm], run.learners[arm], watched)
    if isinstance(run, WatchedRun):
        ledger.value("marks", np.reshape([mark["x"] for mark in run._marks], (-1, len(run.learners)))[:, arms] * 1.0)
    return State(experiment, ledger.arrays)


def restore(state: State, watch: bool = False) -> Lockstep:
    """It is watched if it was, or if `watch` says so. Before it goes on, `carry_on` must be called."""
    experiment, ledger = state.experiment, Ledger(state.arrays)
    was_watched, clock = bool(ledger.number("watched", False)), ledger.number("clock", 0)
    made = experiment.changes[: ledger.number("changes_made", 0, below=len(experiment.changes) + 1)]
    pending = list(experiment.changes[len(made) :])
    agrees = all(each.step <= clock for each in made) and all(each.step >= clock for each in pending)
    ledger.require(agrees, "clock does not match the changes")
    run = WatchedRun(experiment, draws=watch) if watch or was_watched else Lockstep(experiment)
    try:
        _catch_up(run, made)
        run.clock, run.applied, run._pending = clock, len(made), pending
        for number, arm in enumerate(run.current.arms):
            _restore_arm(ledger / "arms" / number, run, number, arm, was_watched)
        if isinstance(run, WatchedRun):
            _restore_marks(ledger, run, made, was_watched)
            run._set_scene()
    except BaseException:
        run.close()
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
    for arm, learner in zip(run.current.arms, run.learners, strict=True):
        if isinstance(learner, SteppedLearner):
            say_so(learner, rejoin_table(learner))
        elif _family(arm) not in ("planning", "prediction", "control", "parallel", "own"):
            from rlcore.runs.storage.deep_episodes import rejoin_deep

            say_so(learner, rejoin_deep(learner))  # type: ignore[arg-type]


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


def pack_workers(run: Lockstep) -> None:
    """Before its workers are dismissed, so that the run can still be saved."""
    for arm, learner in zip(run.current.arms, run.learners, strict=True):
        if _family(arm) == "parallel":
            from rlcore.runs.storage.workers import Luggage, pack

            parallel: Any = learner
            parallel.on_hire = Luggage(parallel, pack(parallel))


def _family(arm: Arm) -> str:
    return ALGORITHMS[arm.algorithm].family


def _keep_learner(ledger: Ledger, arm: Arm, learner: Any, with_curves: bool) -> None:
    learner.clock = ledger.number("clock", learner.clock)
    learner.interruptions = tuple(ledger.text("interruptions", "\n".join(learner.interruptions)).splitlines())
    if _family(arm) == "own":  # its objects could only be pickled, so it is restored by training it again
        keep_history(ledger / "history", learner.history)
        return
    if isinstance(learner, Planner):
        keep_planner(ledger, learner)
    elif isinstance(learner, TableLearner):
        keep_table(ledger, learner)
    else:
        from rlcore.runs.storage.deep import keep_deep  # which brings in torch

        keep_deep(ledger, learner)
    if _family(arm) == "parallel":
        from rlcore.runs.storage.workers import keep_workers

        keep_workers(ledger, learner)
    if with_curves:
        keep_curves(ledger / "curves", learner)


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


def _restore_arm(ledger: Ledger, run: Lockstep, number: int, arm: Arm, was_watched: bool) -> None:
    learner = run.learners[number]
    if _family(arm) == "own":
        learner.close()
        run.learners[number] = again = _trained_again(run, number, run.clock)
        keep_history(ledger / "history", saved := History(len(run.current.seeds), 1))
        then, now = (history.columns(run.current.seeds) for history in (saved, again.history))
        if not all(np.array_equal(then[name], now[name]) for name in ("length", "return")):
            raise ValueError(
                f"{arm.algorithm} is restored by training it again, and now gives other episodes than were saved. "
                "Load the version of it that made this run, and take all its chance from its own generator."
            )
        return
    _keep_learner(ledger, arm, learner, was_watched)
    if isinstance(run, WatchedRun) and not was_watched:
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


def _trained_again(run: Lockstep, arm: int, clock: int) -> Learner:
    experiment, made = _only(run, [arm])
    so_far = experiment.but(changes=experiment.changes[:made])
    again = WatchedRun(so_far, draws=False) if isinstance(run, WatchedRun) else Lockstep(so_far)
    again.advance(clock)
    learner = again.learners.pop()
    again.close()
    return learner


def _restore_marks(ledger: Ledger, run: WatchedRun, made: Sequence[Change], was_watched: bool) -> None:
    """Where the latest labelled changes are on each arm's curves."""
    marked = [each for each in made if each.label and not each.operation and each.move is None][-51:]
    steps = np.array([each.step for each in marked], float)
    if was_watched:
        positions = ledger.value("marks", np.zeros((0, len(run.learners))), below=MAX_COUNT, free_axis=0)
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
