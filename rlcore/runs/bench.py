"""The experiment on one page, through its edits and restarts. Only its runner's thread touches it."""

from rlcore.runs.commands import Paint, SetReward
from rlcore.runs.watched import Part, WatchedRun, describe_setting
from rlcore.spec.experiment import Arm, Budget, Change, Experiment
from rlcore.spec.grid import Grid

MAX_EXTENSIONS = 19
MAX_CHANGES = 10_000


class Bench:
    def __init__(self, experiment: Experiment) -> None:
        self.requested = experiment  # as last configured, so without what was painted since
        self.run = WatchedRun(experiment)
        self.ghosts: list[Part] = []  # the curves of the run before

    @property
    def untouched(self) -> bool:
        return self.run.clock == 0 and not self.run.experiment.changes

    def configure(self, wanted: Experiment) -> bool:
        """Follow the settings form. Returns whether that took a fresh start."""
        before, current = self.requested, self.run.current
        grid, same_world = wanted.grid, wanted.env == before.env
        if same_world and grid and before.grid and current.grid:
            same_world = grid.rows == before.grid.rows
            if same_world:
                grid = current.grid.but(**{name: value for name, value in grid if value != getattr(before.grid, name)})

        edits = _live_edits(current.arms, wanted.arms)
        fresh = edits is None or not same_world or (wanted.seeds, wanted.budget) != (before.seeds, before.budget)
        if fresh:
            self._start(wanted.but(grid=grid), keep_ghosts=same_world)
        elif edits or grid != current.grid:
            label = ", ".join(edits or ["world"])
            self._change(Change(step=self.run.clock, label=label, arms=wanted.arms, grid=grid))
        self.requested = wanted
        return fresh

    def reset(self) -> None:
        """Start again with the settings and the map as they are now."""
        self._start(self.run.current.but(budget=self.requested.budget), keep_ghosts=True)

    def edit_map(self, edit: Paint | SetReward | None) -> None:
        """Paint, set rewards, or with None restore the map."""
        grid: Grid | None = self.run.current.grid
        if grid is None:
            raise ValueError("Only our own grid worlds can be painted.")
        if isinstance(edit, Paint):
            grid = grid.painted(edit.cells, edit.letter)
        else:
            grid = grid.rewarded(sorted(edit.cells), edit.reward) if edit else self.requested.grid
        if grid != self.run.current.grid:
            self._change(Change(step=self.run.clock, label="map", grid=grid))

    def extend(self) -> None:
        """Add the first budget again."""
        first, now = dict(self.requested.budget), dict(self.run.current.budget)
        if any(total and now[name] > MAX_EXTENSIONS * total for name, total in first.items()):
            raise ValueError(f"A run can be extended {MAX_EXTENSIONS} times. Start one with a larger budget.")
        budget = Budget.checked(**{name: total and now[name] + total for name, total in first.items()})
        self.run.change(Change(step=self.run.clock, budget=budget))

    def operate(self, operation: str) -> None:
        if operation not in self.run.scene["operations"]:
            raise ValueError(f"No algorithm here has an operation called {operation!r}.")
        self._change(Change(step=self.run.clock, operation=operation))

    def _change(self, change: Change) -> None:
        if self.untouched and not change.operation:
            self._start(self.run.current.after(change), keep_ghosts=True)
        elif len(self.run.experiment.changes) < MAX_CHANGES:
            self.run.change(change)
        else:
            raise ValueError(f"This run has had {MAX_CHANGES:,} changes, which is the limit. Reset it to go on.")

    def _start(self, experiment: Experiment, keep_ghosts: bool) -> None:
        previous, self.run = self.run, WatchedRun(experiment)
        curves = previous.curves()
        if not keep_ghosts or previous.scene["unit"] != self.run.scene["unit"]:
            self.ghosts = []
        elif any(len(arm["x"]) > 1 for arm in curves):
            self.ghosts = curves
        previous.close()


def _live_edits(before: tuple[Arm, ...], after: tuple[Arm, ...]) -> list[str] | None:
    """The settings that differ, in words. None if the difference is one that a run cannot take midway."""
    if [arm.algorithm for arm in before] != [arm.algorithm for arm in after]:
        return None
    moved = [
        (new, name)
        for old, new in zip(before, after, strict=True)
        for name, value in new.settings
        if value != getattr(old.settings, name)
    ]
    if not all(arm.settings.hints(name)["live"] for arm, name in moved):
        return None
    worth_naming = [(arm, name) for arm, name in moved if getattr(arm.settings, name) is not None] or moved
    return list(dict.fromkeys(describe_setting(arm, name) for arm, name in worth_naming))
