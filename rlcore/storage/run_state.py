"""Saving a whole run as named arrays, and restoring it so that it continues exactly. Learners declare the arrays."""

from collections.abc import Callable, Sequence
from contextlib import closing
from functools import partial, reduce
from itertools import compress
from typing import NamedTuple

from rlcore.core.experiment import ENVIRONMENT_EDITED, MAX_BUDGET, Budget, Change, Experiment
from rlcore.core.learner import Learner
from rlcore.core.state_io import Arrays, Damaged, StateIO
from rlcore.training.live_run import LiveRun
from rlcore.training.lockstep import Lockstep, in_order, takes

_FIRST_CHUNK = 1000  # steps of retraining; later chunks double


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
        run.learners[arm].declare_state(io / "arms" / number)
        if watched:
            run.learners[arm].declare_curves(io / "arms" / number / "curves")
    if isinstance(run, LiveRun):
        run.save_marks(io, arms)
    return State(experiment, io.arrays)


def restore(state: State, watch: bool = False) -> Lockstep:
    """It measures curves if the saved run did, or if `watch` is true. Call `carry_on` before it continues."""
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
        run.skip_to(clock, made, pending)
        for arm in range(len(run.learners)):
            _restore_learner(io / "arms" / arm, run, arm, was_watched)
        if isinstance(run, LiveRun):
            run.restore_marks(io if was_watched else None, made)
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
        for learner in run.learners:
            learner.resume_episodes()
        run.advance(0)
    except BaseException:
        run.close()
        raise


def _extend(run: Lockstep, more: Budget) -> None:
    """Add to the budget, as a change that follows any that are still to come."""
    last = reduce(Experiment.after, run.pending, run.current).budget
    for unit, amount in more:
        if amount and not getattr(last, unit):
            raise ValueError(f"This run's budget is not in {unit}: give {'steps' if last.steps else 'episodes'}.")
    budget = Budget.checked(**{unit: total and total + (getattr(more, unit) or 0) for unit, total in last})
    run.schedule(Change(step=max([run.clock, *(each.step for each in run.pending)]), budget=budget))


def stop_workers(run: Lockstep) -> None:
    """The run keeps their state, so it can still be saved and continued, unless it was cancelled during a step."""
    for learner in run.learners:
        learner.stop_workers(keep_state=not run.mid_step)


def copy_of(run: Lockstep, most_bytes: int) -> State | None:
    """A state that outlasts the run's next step. None if it is larger than that."""
    experiment, arrays = capture(run)
    if sum(array.nbytes for array in arrays.values()) > most_bytes:
        return None
    return State(experiment, {name: array.copy() for name, array in arrays.items()})


def _restore_learner(io: StateIO, run: Lockstep, arm: int, was_watched: bool) -> None:
    learner, retrain = run.learners[arm], partial(_retrain, run, arm, was_watched)
    learner.declare_state(io)
    if has_curves := was_watched and not (io / "curves").is_empty:  # the earliest files of plugins have none
        learner.declare_curves(io / "curves")
    run.learners[arm] = learner.after_restore(retrain)
    if isinstance(run, LiveRun) and not has_curves and run.learners[arm] is learner:
        learner.rebuild_curves(retrain)


def _retrain(
    run: Lockstep,
    arm: int,
    was_watched: bool,
    *,
    max_steps: int = MAX_BUDGET,
    keep_going: Callable[[Learner], bool] = lambda _: True,
    as_saved: bool = False,
) -> Learner:
    """With its first three arguments given, a `Retrain`. It replays the changes that the run has made."""
    experiment, made = _only(run, [arm])
    so_far, clock = experiment.but(changes=experiment.changes[:made]), min(run.clock, max_steps)
    watched = was_watched if as_saved else isinstance(run, LiveRun)
    with closing(LiveRun(so_far, draws=False) if watched else Lockstep(so_far)) as again:
        while again.clock < clock and not again.finished and keep_going(again.learners[0]):
            again.advance(min(max(again.clock, _FIRST_CHUNK), clock - again.clock))
        again.advance(0)
        return again.learners.pop()  # so that it is not closed


def _mark_edit(run: Lockstep) -> None:
    """The environment's code is not what it was, so the curves get a mark and the run a notice."""
    run.insert(Change(step=run.clock, label=ENVIRONMENT_EDITED))
    for learner in run.learners:
        learner.interruptions += (
            f"The code of {run.environment.name} has changed since step {run.clock:,}. Episodes up to there come "
            "from the earlier version, and all later training and evaluation from the present one.",
        )


def _only(run: Lockstep, arms: Sequence[int]) -> tuple[Experiment, int]:
    """The experiment of these arms, with the changes that concern them in order, and how many of those were made."""
    ordered = in_order(run.experiment.changes)
    concern = [any(takes(run.learners[arm], change) for arm in arms) for change in ordered]
    changes = [
        each.but(arms=[each.arms[arm] for arm in arms]) if each.arms else each for each in compress(ordered, concern)
    ]
    experiment = run.experiment.but(arms=[run.experiment.arms[arm] for arm in arms], changes=changes)
    return experiment, sum(concern[: run.applied])
