"""Saved and recent runs for the app: to preview, or to continue as a live run."""

from collections.abc import Callable
from contextlib import closing, suppress
from functools import cache, partial, reduce
from io import BytesIO
from pathlib import Path
from typing import Any

from rlcore.core.experiment import Experiment
from rlcore.live import recent
from rlcore.storage import run_state, saved_run, store
from rlcore.storage.archive import open_file
from rlcore.storage.documents import to_document
from rlcore.training.live_run import LiveRun
from rlcore.training.results import RunResults

_WRITING_SECONDS = 10
_LAG = 0.05  # how far a page may lag behind its run, as a fraction of the steps


def preview(path: Path) -> list[RunResults]:
    """Each arm's results, from its saved episodes. The learners are restored only if an agent or a notice is needed."""

    @cache
    def restored() -> list[RunResults]:
        with saved_run.opened(path) as saved, closing(saved.restore()) as run:
            return [RunResults.of(run, arm) for arm in range(len(run.learners))]

    def agent(arm: int, position: int) -> Any:
        return restored()[arm].agent(position)

    with saved_run.opened(path) as saved:
        experiment, about = saved.experiment(), saved.about
        made = saved.changes_made(experiment)
        histories = [saved.history(arm, len(experiment.seeds)) for arm in range(len(experiment.arms))]
    with_notices = {number for number, arm in enumerate(about.arms) if arm.has_notices}
    return [
        RunResults(
            experiment.but(changes=made),
            arm,
            about.steps,
            about.progress,
            histories[number],
            partial(agent, number),
            restored()[number].notices if number in with_notices else (),  # they decide where curves are cut
        )
        for number, arm in enumerate(reduce(Experiment.after, made, experiment).arms)
    ]


def reopen(source: Path | bytes, go_on: bool = False) -> LiveRun:
    """As it was when saved. With `go_on`, a run that has spent its budget gets its first budget again."""
    with open_file(source) if isinstance(source, Path) else BytesIO(source) as file:
        run = saved_run.SavedRun(file).restore(watch=True)
    assert isinstance(run, LiveRun)
    run_state.carry_on(run, run.experiment.budget if go_on and run.finished else None)
    return run


def reopener(entry: store.Entry, go_on: bool) -> Callable[[], LiveRun]:
    """A recent run is read at once: saving the run that it replaces may evict it from the list."""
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
