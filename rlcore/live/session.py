"""The experiment on one page, through its edits and restarts. Only its runner's thread touches it."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

from rlcore.analysis.numbers import counted
from rlcore.core.experiment import Arm, Budget, Change, Experiment
from rlcore.core.grid import Grid
from rlcore.envs.user.scripts import Script
from rlcore.live import edits
from rlcore.live.commands import Paint, SetReward
from rlcore.live.recent import PAINTED_NOTE, RecentWriter
from rlcore.live.resources.quotas import Allocation
from rlcore.live.views.rewind import Rewind
from rlcore.plugins.reloading import training_scripts, with_present_code
from rlcore.storage import run_state
from rlcore.storage.documents import MAX_CHANGES
from rlcore.training.live_run import LiveRun
from rlcore.training.memory import MOST_BYTES_COPIED
from rlcore.training.scene import Part

MAX_EXTENSIONS = 19


class Session:
    """Every method that would lose part of the run or its painted map calls `keep` first."""

    run: LiveRun
    rewind: Rewind
    scripts: list[Script]  # the user's files, as the run loaded them

    def __init__(
        self,
        experiment: Experiment,
        allocation: Allocation,
        opening: Callable[[], LiveRun] | None = None,
        recent_writer: RecentWriter | None = None,
    ) -> None:
        self._allocation, self._recent_writer = allocation, recent_writer or RecentWriter(lists=False)
        self.requested = experiment  # as the form last described it, so without what was painted since
        # A run from a link or a file may have changes of its own.
        self._adopt(*self._build(experiment, opening or partial(LiveRun, experiment)))
        self.scripts = training_scripts(experiment)
        self.previous_curves: list[Part] = []  # the curves of the run before
        self.returns: list[float] = []  # of the episodes that a person has played here
        self._previous_arms: tuple[Arm, ...] = ()
        self._unpainted = edits.unpainted_map(self.run.experiment)

    @property
    def earlier_arms(self) -> tuple[Arm, ...]:
        """As they were before the latest change of a setting."""
        first = self.run.experiment.arms
        return first if first != self.run.current.arms else self._previous_arms

    @property
    def crowd(self) -> int:
        """The runs that share the server's time, counting this one."""
        return max(self._allocation.quotas.training, 1)

    @property
    def must_start_workers(self) -> bool:
        return self._allocation.kind == "workers" and not all(learner.is_warm for learner in self.run.learners)

    @property
    def _at_start(self) -> bool:
        return self.run.clock == self.run.applied == 0

    @property
    def painted(self) -> bool:
        grid = self.run.current.grid
        return any(getattr(grid, name) != getattr(self._unpainted, name) for name in edits.PAINTED) if grid else False

    @property
    def holds_work(self) -> bool:
        return bool(self.run.clock or self.run.experiment.changes or self.painted)

    @property
    def in_force(self) -> Experiment:
        """What the form would describe if it showed the settings and the map's rules that the run has now."""
        form, now = self.requested, self.run.current
        arms = [arm.but(settings=each.settings) for arm, each in zip(form.arms, now.arms, strict=True)]
        return form.but(arms=arms, grid=form.grid and now.grid and edits.with_fields(form.grid, now.grid, edits.RULES))

    def keep(self, final: bool = True) -> None:
        """Put the run under Recent, if it holds any work. It is not `final` if the run may go on from here."""
        if self.holds_work:
            count = len(self.run.experiment.changes)
            notes = [PAINTED_NOTE] * self.painted + [counted(count, "change")] * bool(count)
            self._recent_writer.keep(self.run, ", ".join(notes), final)

    def starts_afresh(self, wanted: Experiment) -> bool:
        """Whether these settings from the form would start a new run."""
        return self._taken_over(wanted)[2] is None

    def configure(self, wanted: Experiment) -> bool:
        """Apply what was edited in the settings form. Returns whether that started a new run."""
        current, (edited, same_environment, moved) = self.run.current, self._taken_over(wanted)
        arms, grid = edited.arms, edited.grid
        if moved is None:
            self._start(edited, same_environment)
        elif moved or grid != current.grid:
            if not self._at_start:
                arms = edits.without_overruled_schedules(current.arms, arms)
            self._change(Change(step=self.run.clock, label=", ".join(moved or ["world"]), arms=arms, grid=grid))
        self.run.compare_with(wanted.baselines)
        self.requested = wanted
        return moved is None

    def reset(self) -> None:
        """Start again with the settings and the map as they are now, and with any code that has been reloaded.

        A replay that is under way starts again.
        """
        run = self.run
        again = run.experiment if run.replaying else run.current.but(budget=self.requested.budget)
        self._start(with_present_code(again), same_environment=True)
        self.requested = with_present_code(self.requested)

    def edit_map(self, edit: Paint | SetReward | None) -> None:
        """Paint, set rewards, or with None restore the map."""
        grid: Grid | None = self.run.current.grid
        if grid is None or self._unpainted is None:
            raise ValueError("Only our own grid worlds can be painted.")
        if isinstance(edit, Paint):
            grid = grid.painted(edit.cells, edit.letter)
        elif edit:
            grid = grid.rewarded(sorted(edit.cells), edit.reward)
        elif self.painted:
            grid = edits.with_fields(grid, self._unpainted, edits.PAINTED)
            self.keep()
        else:
            raise ValueError("There is no paint to undo: this is the map that the run was opened with.")
        if grid != self.run.current.grid:
            self._change(Change(step=self.run.clock, label="map", grid=grid))

    def extend(self) -> None:
        """Add the first budget again."""
        run = self.run
        first, now = dict(self.requested.budget), dict(run.current.budget)
        if any(total and now[name] > MAX_EXTENSIONS * total for name, total in first.items()):
            raise ValueError(f"A run can be extended {MAX_EXTENSIONS} times. Start one with a larger budget.")
        budget = Budget.checked(**{name: total and now[name] + total for name, total in first.items()})
        self._allocation.keep(run.current.but(budget=budget))
        self._apply(Change(step=run.clock, budget=budget))

    def operate(self, operation: str) -> None:
        if operation not in self.run.scene["operations"]:
            raise ValueError(f"No algorithm here has an operation called {operation!r}.")
        self._change(Change(step=self.run.clock, operation=operation))

    def steer(self, action: int) -> None:
        """One step, in which the table learners take a person's action."""
        self._change(Change(step=self.run.clock, move=action))
        self.run.advance(1)
        self.rewind.keep()

    def branch(self, clock: int, seconds: float) -> Iterator[float]:
        """Replay every seed up to that moment, in chunks of so many seconds, and yield the share done before each.

        The new run then takes over, with the present settings and the map of then. Until it does, nothing is lost.
        """
        present = self.run
        if not self.rewind.branches:
            raise ValueError(
                "Only tabular methods can branch: a network's replay buffer and optimiser are not rewound."
            )
        earlier = [each for each in present.experiment.changes if each.step < clock + (each.move is None)]
        run = LiveRun(present.experiment.but(changes=earlier))
        try:
            rewind = Rewind(run)
            run.advance(0)
            while run.clock < clock and not run.finished:
                yield run.clock / clock
                run.advance_for(seconds, clock - run.clock)
                rewind.keep()
            then, now = run.current, present.current
            grid = then.grid and now.grid and edits.with_fields(now.grid, then.grid, edits.PAINTED)
            arms = edits.without_overruled_schedules(then.arms, now.arms)
            label = ": ".join(filter(None, ["branch", ", ".join(edits.live_edits(then.arms, arms) or ())]))
            grid = None if grid == then.grid else grid
            run.change(Change(step=run.clock, label=label, arms=arms, grid=grid, budget=now.budget))
            self.previous_curves = [arm | {"branched": True} for arm in present.curves()]
            self.keep()
            self._recent_writer.begin_run()
            self._adopt(run, rewind)
            self._previous_arms = then.arms
        finally:
            (present if self.run is run else run).close()

    def take_back_step(self) -> None:
        """Undo the step under way, by restoring the copy of the run from before it."""
        stopped, run = self.run, run_state.restore(self.run.copy_before_step, watch=True)
        assert isinstance(run, LiveRun)
        run_state.carry_on(run)
        self._adopt(run, Rewind(run))
        self._allocation.has_workers = False
        stopped.close()

    def close(self) -> None:
        self.run.close()

    def _taken_over(self, wanted: Experiment) -> tuple[Experiment, bool, Sequence[str] | None]:
        """The form's edits on top of the run's, whether the environment is the same, and the settings that changed.

        Those are None if they cannot change during a run.
        """
        before, current = with_present_code(self.requested), with_present_code(self.run.current)
        arms, grid, same_environment = wanted.arms, wanted.grid, wanted.env == before.env
        if same_environment and grid and before.grid and current.grid:
            same_environment = grid.rows == before.grid.rows
            if same_environment:
                grid = current.grid.but(**edits.differences(before.grid, grid))
        if same_environment:
            arms = edits.edited_arms(current.arms, before.arms, arms)
        goes_on = same_environment and (wanted.seeds, wanted.budget) == (before.seeds, before.budget)
        goes_on &= current is self.run.current
        return (
            wanted.but(arms=arms, grid=grid),
            same_environment,
            edits.live_edits(current.arms, arms) if goes_on else None,
        )

    def _build(self, experiment: Experiment, make: Callable[[], LiveRun]) -> tuple[LiveRun, Rewind]:
        """If building is cancelled, even at the timeline's first checkpoint, the allocation stays as it was."""
        timelines = []

        def with_timeline() -> LiveRun:
            timelines.append(Rewind(run := make()))
            return run

        return self._allocation.build(experiment, with_timeline), timelines[0]

    def _adopt(self, run: LiveRun, rewind: Rewind) -> None:
        run.copier = partial(run_state.copy_of, most_bytes=MOST_BYTES_COPIED)
        self.run, self.rewind = run, rewind

    def _change(self, change: Change) -> None:
        if self._at_start and not change.operation and change.move is None:
            self._start(self.run.current.after(change), same_environment=True)
        elif len(self.run.experiment.changes) < MAX_CHANGES:
            self._apply(change)
        else:
            raise ValueError(
                f"This run has had {MAX_CHANGES:,} changes and moves, which is the limit. Reset it to go on."
            )

    def _apply(self, change: Change) -> None:
        self.run.require_between_steps()
        if self.run.replaying:  # the change takes the place of those still to come
            self.keep()
        self.run.change(change)

    def _start(self, experiment: Experiment, same_environment: bool) -> None:
        previous, (run, rewind) = self.run, self._build(experiment, partial(LiveRun, experiment))
        carried_over = same_environment and previous.clock == 0 and previous.experiment.changes == experiment.changes
        if not carried_over:
            self.keep()
        self._recent_writer.begin_run()
        self._adopt(run, rewind)
        scripts_before, self.scripts = self.scripts, training_scripts(experiment)
        is_reloaded = {each.path for each in set(scripts_before) - set(self.scripts)} & {x.path for x in self.scripts}
        curves: list[Part] = [arm | {"reloaded": bool(is_reloaded)} for arm in previous.curves()]
        if not same_environment:
            self.returns, self._unpainted = [], edits.unpainted_map(experiment)
        if not same_environment or previous.scene["unit"] != run.scene["unit"]:
            self.previous_curves, self._previous_arms = [], ()
        elif is_reloaded and previous.failed and self.previous_curves:
            pass  # the curves to compare with are those of the last code that worked
        elif any(len(arm["x"]) > 1 for arm in curves):
            self.previous_curves, self._previous_arms = curves, with_present_code(previous.current).arms
        previous.close()
