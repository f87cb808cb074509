"""Saved and recent runs for the app: to look at quickly, or to watch again."""

from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial, reduce
from io import BytesIO
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from rlcore.api.train import Run, load_arms
from rlcore.core.experiment import Experiment
from rlcore.live import recent
from rlcore.storage import run_state, saved_run, store
from rlcore.storage.archive import open_file
from rlcore.storage.documents import to_document
from rlcore.training.live_run import LiveRun

_WRITING_SECONDS = 10
_LAG = 0.05  # as a share of the steps. A run so short that a frame is more of it is quickly trained again


def preview(path: Path) -> list[Run]:
    """A run for each arm, from its episodes alone. The learners are built only for an agent, or for their notices."""
    with saved_run.opened(path) as saved:
        experiment = saved.experiment()
        made = saved.changes_made(experiment)
        steps, progress = saved.about.steps, saved.about.progress
        troubled = [number for number, arm in enumerate(saved.about.arms) if arm.has_notices]
        histories = [saved.history(arm, len(experiment.seeds)) for arm in range(len(experiment.arms))]
    whole, runs = cache(partial(load_arms, path)), []
    for number, arm in enumerate(reduce(Experiment.after, made, experiment).arms):
        agent = partial(_agent, whole, number)
        notices = whole()[number].notices if number in troubled else ()  # they decide where curves are cut
        stand_in: Any = SimpleNamespace(history=histories[number], notices=notices, interruptions=(), agent=agent)
        runs.append(Run(experiment.but(changes=made), arm, stand_in, steps, progress))
    return runs


def _agent(whole: Callable[[], list[Run]], arm: int, position: int) -> Any:
    return whole()[arm].agent(position)


def reopen(source: Path | bytes, go_on: bool = False) -> LiveRun:
    """As it was when saved. With `go_on`, a run that has spent its budget gets its first budget again."""
    with open_file(source) if isinstance(source, Path) else BytesIO(source) as file:
        run = saved_run.SavedRun(file).restore(watch=True)
    assert isinstance(run, LiveRun)
    run_state.carry_on(run, run.experiment.budget if go_on and run.finished else None)
    return run


def reopener(entry: store.Entry, go_on: bool) -> Callable[[], LiveRun]:
    """A recent run is read at once, because the run that it is about to replace may push it out of the list."""
    if not entry.automatic or entry.is_checkpoint:
        return partial(reopen, entry.path, go_on)
    with open_file(entry.path) as file:
        return partial(reopen, file.read(), go_on)


def resume(visitor: str, experiment: Experiment, clock: int, or_later: bool = False) -> LiveRun:
    """This experiment's run from the file that is nearest to that step, or from its start. `RunTo` trains the rest.

    With `or_later` the file may be from a little after it, since what a page last showed lags behind its run.
    """
    recent.finish_writing(_WRITING_SECONDS)
    entries = [(each, each.about.steps) for each in store.all_entries(visitor) if each.about and each.has_state]
    nearer = [(each, steps) for each, steps in entries if 0 < steps <= clock * (1 + _LAG * or_later)]
    document = to_document(experiment)
    for entry, _ in sorted(nearer, key=lambda pair: abs(pair[1] - clock)):
        with suppress(ValueError):  # any other file, or the start, leads to the same run
            if entry.is_of(document):
                return reopen(entry.path)
    return LiveRun(experiment)
