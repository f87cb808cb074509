"""A tuning behind a page. Its winner goes to the visitor's saved runs."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import partial
from typing import NamedTuple

from rlcore.core.experiment import Experiment
from rlcore.core.model import explain
from rlcore.envs.user.scripts import Script
from rlcore.live.job_runner import REMEMBERED, JobRunner, Turns
from rlcore.live.resources.quotas import Allocation
from rlcore.plugins.reloading import training_scripts
from rlcore.storage import saved_run, store
from rlcore.storage.about import Label
from rlcore.sweeps.jobs import Host, Outcome, Stopped
from rlcore.sweeps.pool import CallingThread
from rlcore.tuning.running import Final, Stopwatch, run_trials, train_winner
from rlcore.tuning.search import Search
from rlcore.tuning.timed_run import TimedRun
from rlcore.tuning.tuning import Tuning


class Winner(NamedTuple):
    experiment: Experiment
    score: str
    notices: list[str]


@dataclass
class PageTuning:
    search: Search
    is_searching: bool = True
    problem: str | None = None
    winners: dict[float, Winner] = field(default_factory=dict)  # of the trials so far, by the time limit

    def __post_init__(self) -> None:
        self.scripts = self._loaded_scripts()

    @property
    def final(self) -> Winner | None:
        return self.winners.get(self.search.tuning.seconds)

    def serves(self, tuning: Tuning) -> bool:
        """Whether its trials are this tuning's: they ran the code that is loaded now, and fit in its time limit."""
        own, seconds = self.search.tuning, tuning.seconds
        fits = seconds in (own.seconds, *self.winners) or self.search.elapsed <= seconds
        return fits and own.but(seconds=seconds) == tuning and self.scripts == self._loaded_scripts()

    def _loaded_scripts(self) -> list[Script]:
        return [script for space in self.search.spaces.values() for script in training_scripts(space.default)]


class TuningRunner(JobRunner):
    def __init__(self, tuning: Tuning, take_allocation: Callable[[], Allocation] = Allocation) -> None:
        super().__init__(take_allocation)
        self._recent: list[PageTuning] = []
        self.configure(tuning)

    @property
    def current(self) -> PageTuning:
        return self._recent[-1]

    @property
    def scripts(self) -> list[Script]:
        return self.current.scripts

    def configure(self, tuning: Tuning) -> None:
        """Another tuning stops this one. A recent one comes back with its trials, and with more time can go on."""
        known = [each for each in self._recent if each.serves(tuning)]
        if known and known[-1] is self.current and self.current.search.tuning == tuning:
            return
        chosen = max(known, key=lambda each: each.search.elapsed) if known else PageTuning(Search(tuning))
        with self.lock:
            self.stop()
            chosen.search.tuning = tuning
            self._recent = [*(each for each in self._recent if each is not chosen), chosen][-REMEMBERED:]

    def start(self) -> None:
        if not self.current.final:
            self.current.winners.clear()
            super().start()

    def _work(self, turns: Turns) -> Callable[[], None]:
        return partial(self._tune, self.current, turns)

    def _tune(self, current: PageTuning, turns: Turns) -> None:
        search, seconds = current.search, current.search.tuning.seconds

        def tick() -> None:
            if turns.stopped.is_set():
                raise Stopped
            stopwatch.tick()

        @contextmanager
        def turn(share: float) -> Iterator[None]:
            with turns.turn(share):
                tick()
                yield

        def report_stall(outcome: Outcome) -> None:
            current.problem = outcome.problem

        host, current.problem, current.is_searching = replace(turns.host, turn=turn), None, True
        with turns.taken(on_stall=report_stall):
            try:
                _load(search, turns.host)
                stopwatch = Stopwatch(search, host.clock)
                run_trials(search, CallingThread(host), tick)
                current.is_searching, searched_for = False, search.elapsed
                try:
                    current.winners[seconds] = _saved(train_winner(search, host), turns.visitor)
                finally:  # if it is stopped or given more time, the winner needs its time again
                    search.elapsed = searched_for
            except Exception as error:
                current.problem = explain(error)


def _load(search: Search, host: Host) -> None:
    """Before the clock starts, since a server's first network takes a while. A trial reports any error."""
    for space in search.spaces.values():
        with suppress(Exception):
            TimedRun(space.default, host).close()


def _saved(final: Final, visitor: str) -> Winner:
    try:
        with store.adding(visitor) as path:
            saved_run.save(final.lockstep, path, Label(name="Tuned"))
        where = "It is saved on the Runs page."
    except ValueError as error:
        where = f"It could not be saved. {error}"
    return Winner(final.lockstep.experiment, str(final.score or "no score"), [where, *final.notices])
