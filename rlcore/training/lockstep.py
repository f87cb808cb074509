"""All arms of an experiment on one clock, with its changes applied at their steps."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial, reduce
from math import inf
from pkgutil import resolve_name
from time import perf_counter
from typing import Any

from rlcore.algorithms.pairing import require_fit
from rlcore.core.algorithm import ALGORITHMS
from rlcore.core.cores import WORTH_A_THREAD, Task, in_parallel
from rlcore.core.experiment import Arm, Change, Experiment
from rlcore.core.learner import Learner
from rlcore.core.pausing import Cancelled, StepUnderWay
from rlcore.envs.environment import Environment, open_environment
from rlcore.training.memory import estimate, require_free

_LONGEST_SECONDS = 0.25  # of a chunk that is lengthened for worker processes, since a pause has to wait for it
LONG_STEP_SECONDS = 0.3


def make_learner(environment: Environment, arm: Arm, experiment: Experiment) -> Learner:
    algorithm = ALGORITHMS[arm.algorithm]
    require_fit(arm, environment)
    if not algorithm.has_update_rule:
        kind = algorithm.trained_by or algorithm.learner
    elif environment.table:
        kind = "rlcore.tabular.loop.simulated:SimulatedLearner"
    else:
        kind = "rlcore.tabular.loop.stepped:SteppedLearner"
    return resolve_name(kind)(environment, arm, experiment.seeds, experiment.budget)


def in_order(changes: Iterable[Change]) -> list[Change]:
    """In the order in which a run applies them."""
    return sorted(changes, key=lambda change: change.step)


def is_edit(change: Change) -> bool:
    """As opposed to an operation or a person's move."""
    return not change.operation and change.move is None


def takes(learner: Learner, change: Change) -> bool:
    """Whether a change concerns this learner. Operations and moves are for those that have them."""
    return change.operation in learner.operations if change.operation else change.move is None or learner.steerable


class Lockstep:
    """While its learners are at a pause point it is `mid_step`: it can be viewed, but neither edited nor advanced.

    A step whose updates may take long is taken by itself, so that a pause in it finds every arm at that one step.
    """

    seconds = 0.0  # that its timed chunks have taken
    mid_step = False
    failed = False  # an error ended a step early, so its state is not that of any step
    copier: Callable[["Lockstep"], Any] | None = None  # called before such a step,
    copy_before_step: Any = None  # and what it returned, until that step has ended
    _quick_arms: frozenset[int] = frozenset()  # whose updates have been seen to be quick

    def __init__(self, experiment: Experiment) -> None:
        self.experiment = experiment  # as it began, with all its changes: enough to replay it
        self.current = experiment.but(changes=())  # as the changes so far have left it
        self.environment = open_environment(experiment.env, experiment.grid)
        require_free(estimate(experiment, self.environment))
        self.learners = [make_learner(self.environment, arm, experiment) for arm in experiment.arms]
        operations = {name for learner in self.learners for name in learner.operations}
        if strays := {change.operation for change in experiment.changes if change.operation} - operations:
            self.close()
            raise ValueError(f"No algorithm here has an operation called {min(strays)!r}.")
        self.clock = 0
        self.applied = 0  # changes so far
        self._pending = in_order(experiment.changes)
        self._chunk = self._longest_chunk = 1

    @property
    def replaying(self) -> bool:
        """Whether some of the experiment's changes are still to come."""
        return bool(self._pending)

    @property
    def pending(self) -> tuple[Change, ...]:
        """The changes that are still to come, in order."""
        return tuple(self._pending)

    @property
    def finished(self) -> bool:
        return not self._pending and all(learner.finished for learner in self.learners)

    @property
    def progress(self) -> float:
        return min(learner.progress for learner in self.learners)

    @property
    def leader(self) -> Learner:
        """The first arm that is still playing episodes, if any is."""
        return min(self.learners, key=lambda learner: (learner.finished, learner.unit == "sweep"))

    def require_between_steps(self) -> None:
        if self.mid_step:
            raise StepUnderWay

    def advance(self, steps: int) -> None:
        self.require_between_steps()
        end = self.clock + steps
        while self._pending and self._pending[0].step <= end:
            self._step_to(self._pending[0].step)
            self._apply(self._pending.pop(0))
        clock, clocks = self.clock, [learner.clock for learner in self.learners]
        self._step_to(end)
        if self.finished:  # a timeline ends with the last real step
            taken = max(learner.clock - before for learner, before in zip(self.learners, clocks, strict=True))
            self.clock = min(clock + taken, end)

    def advance_for(self, seconds: float, at_most: float = float("inf"), to_episode_end: bool = False) -> bool:
        """Take a chunk of steps that lasts about this long. Returns whether it stopped at an episode's end."""
        worthwhile = max(learner.least_chunk for learner in self.learners)
        chunk = max(self._chunk, min(worthwhile, self._longest_chunk))
        began, steps, ended = perf_counter(), int(min(chunk, at_most, self._steps_of_equal_cost())), False
        arms = self.current.arms
        if to_episode_end:
            self.advance(0)  # the leader steps by itself, so it must stop at each change that waits to be replayed
            leader, until_change = self.leader, self._pending[0].step - self.clock if self._pending else steps
            with self._stepping(min(steps, until_change)):
                steps, ended = leader.advance_episode(min(steps, until_change))
                self._advance_each(steps, but=leader)
            self.advance(0)
        else:
            self.advance(steps)
        spent = max(perf_counter() - began, 1e-9)
        self.seconds += spent
        if self.current.arms == arms:
            self._chunk, self._longest_chunk = (
                max(1, min(int(steps * lasting / spent), 4 * steps)) for lasting in (seconds, _LONGEST_SECONDS)
            )
        return ended

    def change(self, change: Change) -> None:
        """Apply a change now, in place of any still to come. If any arm refuses it, none takes it."""
        self.require_between_steps()
        made = in_order(self.experiment.changes)[: self.applied]
        changed = self.experiment.but(changes=(*made, change))
        self._apply(change)
        self.experiment, self._pending = changed, []

    def schedule(self, change: Change) -> None:
        """Add a change that follows all those still to come."""
        self.experiment = self.experiment.but(changes=(*self.experiment.changes, change))
        self._pending.append(change)

    def insert(self, change: Change, pending: Sequence[Change] | None = None) -> None:
        """Apply a change now. Those still to come stay, unless `pending` replaces them."""
        made = in_order(self.experiment.changes)[: self.applied]
        self._pending = self._pending if pending is None else list(pending)
        self.experiment = self.experiment.but(changes=(*made, change, *self._pending))
        self._apply(change)

    def compare_with(self, baselines: Sequence[str]) -> None:
        """Baselines decide no numbers, so they can be replaced at any time, without a change."""
        if tuple(baselines) != self.experiment.baselines:
            self.experiment, self.current = (each.but(baselines=baselines) for each in (self.experiment, self.current))

    def skip_to(self, clock: int, made: Sequence[Change], pending: Sequence[Change]) -> None:
        """For restoring: adopt the map, settings and budget that these changes led to, without any training."""
        then = reduce(Experiment.after, [each for each in made if is_edit(each)], self.current)
        if then != self.current:
            grid = None if then.grid == self.current.grid else then.grid
            self._edit(Change(step=0, arms=then.arms, grid=grid, budget=then.budget))
        self.clock, self.applied, self._pending = clock, len(made), list(pending)

    def close(self) -> None:
        for learner in self.learners:
            learner.close()

    def _steps_of_equal_cost(self) -> float:
        """The steps before one that may take far longer, or else that one alone."""
        to_new_settings = next((change.step - self.clock for change in self._pending if change.arms), inf)
        return max(min(to_new_settings, min(self._steps_to_long_updates().values(), default=inf) - 1), 1)

    def _steps_to_long_updates(self) -> dict[int, float]:
        """By arm."""
        return {arm: each.steps_to_updates for arm, each in enumerate(self.learners) if arm not in self._quick_arms}

    @contextmanager
    def _stepping(self, steps: int) -> Iterator[None]:
        updating = [arm for arm, due in self._steps_to_long_updates().items() if due == steps == 1]
        if updating and self.copier:
            self.copy_before_step = self.copier(self)
        self.mid_step, began = True, perf_counter()
        try:
            yield
        except BaseException as error:
            self.mid_step = isinstance(error, Cancelled)  # then that step never ends
            self.failed = not self.mid_step
            raise
        self.mid_step, self.copy_before_step = False, None
        if updating and perf_counter() - began < LONG_STEP_SECONDS:
            self._quick_arms = self._quick_arms.union(updating)

    def _step_to(self, clock: int) -> None:
        with self._stepping(clock - self.clock):
            self._advance_each(clock - self.clock)

    def _advance_each(self, steps: int, but: Learner | None = None) -> None:
        anywhere, here = list[Task](), list[Task]()
        for learner in self.learners:
            if learner is not but:
                is_worth_a_thread = len(self.learners) > 1 and learner.seconds_without_gil(steps) > WORTH_A_THREAD
                (anywhere if is_worth_a_thread else here).append(partial(learner.advance, steps))
        in_parallel(anywhere, here)
        self.clock += steps

    def _apply(self, change: Change) -> None:
        concerned = [learner for learner in self.learners if takes(learner, change)]
        if change.operation:
            for learner in concerned:
                learner.operate(change.operation)
        elif change.move is not None:
            for learner in concerned:
                learner.steer(change.move)
        else:
            self._edit(change)
        self.applied += 1

    def _edit(self, change: Change) -> None:
        following = self.current.after(change)
        environment = open_environment(following.env, following.grid) if change.grid else self.environment
        if following.budget != self.current.budget:
            require_free(estimate(following, environment), held=estimate(self.current, self.environment))
        try:
            self._revise(environment, following)
        except ValueError:
            self._revise(self.environment, self.current)
            raise
        if following.arms != self.current.arms:  # a step may now take far longer
            self._chunk, self._longest_chunk, self._quick_arms = 1, 1, frozenset()
        self.environment, self.current = environment, following

    def _revise(self, environment: Environment, experiment: Experiment) -> None:
        for learner, arm in zip(self.learners, experiment.arms, strict=True):
            learner.revise(environment, arm.settings, experiment.budget)
