"""Saved runs for the app: to look at quickly, or to watch again."""

from collections.abc import Callable
from functools import cache, partial, reduce
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from rlcore.runs.storage import files, state
from rlcore.runs.training import Run, load_arms
from rlcore.runs.watched import WatchedRun
from rlcore.spec.experiment import Experiment


def preview(path: Path) -> list[Run]:
    """A run for each arm, from its episodes alone. The learners are built only for an agent, or for their notices."""
    with files.opened(path) as saved:
        experiment = saved.experiment()
        made = saved.changes_made(experiment)
        troubled = [number for number, arm in enumerate(saved.about.arms) if arm.has_notices]
        histories = [saved.history(arm, len(experiment.seeds)) for arm in range(len(experiment.arms))]
    whole, runs = cache(partial(load_arms, path)), []
    for number, arm in enumerate(reduce(Experiment.after, made, experiment).arms):
        agent = partial(_agent, whole, number)
        notices = whole()[number].notices if number in troubled else ()  # they decide where curves are cut
        stand_in: Any = SimpleNamespace(history=histories[number], notices=notices, interruptions=(), agent=agent)
        runs.append(Run(experiment.but(changes=made), arm, stand_in))
    return runs


def _agent(whole: Callable[[], list[Run]], arm: int, position: int) -> Any:
    return whole()[arm].agent(position)


def reopen(path: Path, go_on: bool = False) -> WatchedRun:
    """As it was when saved. With `go_on`, a run that has spent its budget gets its first budget again."""
    with files.opened(path) as saved:
        run = saved.restore(watch=True)
    assert isinstance(run, WatchedRun)
    state.carry_on(run, run.experiment.budget if go_on and run.finished else None)
    return run
