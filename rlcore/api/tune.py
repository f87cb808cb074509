"""Tuning from Python: `tune`, and the run that it returns."""

import logging
import warnings
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from functools import cached_property
from pathlib import Path
from pkgutil import resolve_name
from time import perf_counter
from typing import Any

import pandas as pd
from tqdm import tqdm

from rlcore.analysis.numbers import counted
from rlcore.analysis.returns import Figure
from rlcore.api.train import File, Progress, Run
from rlcore.core.algorithm import ALGORITHMS
from rlcore.core.cores import core_count
from rlcore.core.experiment import Budget
from rlcore.envs.environment import EnvLike, identify, open_environment
from rlcore.sweeps.cluster import RayPool
from rlcore.sweeps.jobs import Host
from rlcore.sweeps.pool import CallingThread, Pool
from rlcore.sweeps.running import require_workers
from rlcore.sweeps.workers import LocalPool
from rlcore.tuning.importance import Importance
from rlcore.tuning.journal import TuningJournal
from rlcore.tuning.results import changes, changes_in_words, progress_in_words, trials_table, what_mattered
from rlcore.tuning.running import Final, Stopwatch, run_trials, train_winner
from rlcore.tuning.search import Search
from rlcore.tuning.trial import Trial
from rlcore.tuning.tuning import Algorithms, Tuning

_REPORT_SECONDS = 0.25
_log = logging.getLogger(__name__)


class TunedRun(Run):
    """The winner of a tuning, trained again on fresh seeds. It also tells how it was found."""

    score: Figure | None  # its greedy return on fresh episodes. None if not even one ended in time
    _search: Search

    @classmethod
    def of_winner(cls, search: Search, final: Final) -> "TunedRun":
        run = cls.of(final.lockstep, 0)
        run.score, run._search = final.score, search
        run.notices += final.notices
        return run

    @cached_property
    def changes(self) -> dict[str, Any]:
        """Its settings that differ from the preset, apart from those that were fixed."""
        return changes(self._search, winner) if (winner := self._search.winner()) else {}

    @cached_property
    def trials(self) -> pd.DataFrame:
        """A row per trial. The best of their scores is partly lucky, which `score` is not."""
        return trials_table(self._search)

    @cached_property
    def importances(self) -> pd.DataFrame:
        """A row per setting: the share of the variation among the trials that it explains, and if that is clear."""
        return pd.DataFrame(what_mattered(self._search)[0], columns=Importance._fields)

    def summary(self) -> str:
        search, winner = self._search, self._search.winner()
        pruned = sum(trial.outcome.state == "pruned" for trial in search.trials)
        lines = [
            f"{self.algorithm} won, of {counted(len(search.trials), 'trial')} of {', '.join(search.spaces)} "
            f"({pruned:,} pruned)",
            f"Settings: {(winner and changes_in_words(search, winner)) or 'its preset'}",
            f"Trained again on {counted(len(self.seeds), 'fresh seed')}"
            + f", for {self.experiment.budget.in_words}" * (not ALGORITHMS[self.algorithm].plans),
            f"Greedy return: {self.score}" if self.score else "",
            what_mattered(search)[1],
        ]
        return "\n  ".join(filter(None, lines))


def tune(
    env: EnvLike,
    seconds: float = 60,
    *,
    algorithms: Algorithms | None = None,
    episodes: int | None = None,
    steps: int | None = None,
    seed: int = 0,
    cores: int | None = None,
    ray: str | None = None,
    journal: File | None = None,
    progress: Progress = None,
    quiet: bool = False,
    **settings: Any,
) -> TunedRun:
    """Find a good algorithm and settings within `seconds`, and return the winner, trained and scored on fresh seeds.

    It tries the usual algorithms that fit, or these `algorithms`. Settings and a budget that are given stay fixed.
    Ctrl-C ends the search early, and the best so far wins. With a `journal`, the same call resumes.
    """
    began = perf_counter()
    budget = None if episodes is None and steps is None else Budget.checked(episodes=episodes, steps=steps)
    search = Search(Tuning.of(identify(env), algorithms, settings, budget=budget, seconds=seconds, seed=seed))
    path = Path(journal).expanduser() if journal else None
    run = run_tuning(search, began, cores, ray, path, progress, quiet, finishes_if_interrupted=True)
    for notice in run.notices:
        warnings.warn(notice, RuntimeWarning, stacklevel=2)
    return run


def run_tuning(
    search: Search,
    began: float,
    cores: int | None = None,
    ray: str | None = None,
    journal: Path | None = None,
    progress: Progress = None,
    quiet: bool = True,
    finishes_if_interrupted: bool = False,
    clock: Callable[[], float] = perf_counter,
) -> TunedRun:
    """The time limit counts from `began`."""
    require_workers(cores, ray)
    with ExitStack() as stack:
        kept = stack.enter_context(closing(TuningJournal(journal, search))) if journal else None
        search.elapsed += clock() - began
        tick = stack.enter_context(_reporting(search, clock, progress, quiet))

        @contextmanager
        def turn(_: float) -> Iterator[None]:
            tick()
            yield

        def on_trial(trial: Trial) -> None:
            if kept:
                kept.add(trial)
            if learner := ALGORITHMS[trial.algorithm].trained_by:
                resolve_name(learner)  # which imports torch for the winner, while the workers are busy

        host, was_interrupted = Host(turn, clock=clock), False
        try:
            with closing(_pool(search, cores, ray, host)) as pool:
                run_trials(search, pool, tick, on_trial)
        except KeyboardInterrupt:
            if not (finishes_if_interrupted and (winner := search.winner())):
                raise
            was_interrupted = True
            leader = f"{winner.algorithm} with {changes_in_words(search, winner) or 'its preset'}"
            _log.warning("The search has stopped. Training its best so far, %s. Ctrl-C again stops that.", leader)
        tick()
        return TunedRun.of_winner(search, train_winner(search, host, hurry=was_interrupted))


def _pool(search: Search, cores: int | None, ray: str | None, host: Host) -> Pool:
    if ray:
        return RayPool(ray, cores, queues=False)
    if (cores := cores or core_count()) == 1:
        return CallingThread(host)
    is_compiled = bool(open_environment(search.tuning.env, search.tuning.grid).table)
    return LocalPool(cores, is_compiled and all(ALGORITHMS[name].tabular for name in search.spaces))


@contextmanager
def _reporting(
    search: Search, clock: Callable[[], float], progress: Progress, quiet: bool
) -> Iterator[Callable[[], None]]:
    """Yields a function that keeps the search's time, and shows the progress."""
    stopwatch, due = Stopwatch(search, clock), 0.0
    layout = "tuning {percentage:3.0f}% |{bar:20}| {desc}"
    with tqdm(total=1.0, bar_format=layout, leave=False, disable=quiet) as bar:

        def tick() -> None:
            nonlocal due
            stopwatch.tick()
            if search.elapsed >= due:
                due, bar.n = search.elapsed + _REPORT_SECONDS, min(search.elapsed / search.tuning.seconds, 1.0)
                if not quiet:
                    bar.set_description_str(progress_in_words(search))
                if progress:
                    progress(bar.n)

        yield tick
