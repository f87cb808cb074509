"""A sweep behind a page: on one thread, taking turns with everyone else's runs."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from threading import Event, Lock, Thread

from rlcore.runs.lockstep import Lockstep
from rlcore.runs.room import Crowded, Seat
from rlcore.runs.scheduler import CHUNK_SECONDS, SCHEDULER, Ticket
from rlcore.runs.sweeps.jobs import Plan, Stopped, run_job
from rlcore.runs.sweeps.results import Results
from rlcore.spec.experiment import Budget, Experiment
from rlcore.spec.sweep import Sweep

_LINE_SECONDS, _MEMORY_SECONDS = 0.1, 1.0  # how often a waiting sweep asks for a place, and for memory
_REMEMBERED = 6  # sweeps, so that a slip of the hand in a form loses nothing


class SweepRunner:
    def __init__(self, sweep: Sweep, take_seat: Callable[[], Seat] = Seat) -> None:
        self._take_seat = take_seat
        self.waiting: str | None = None  # why it runs but does not train
        self.lock = Lock()  # hold it to read `results`
        self._recent: list[Results] = []
        self._stopped = Event()
        self._share_of_job = 0.0
        self.configure(sweep)

    @property
    def results(self) -> Results:
        return self._recent[-1]

    @property
    def running(self) -> bool:
        return not self._stopped.is_set()

    @property
    def progress(self) -> float:
        return self.results.progress + self.running * self._share_of_job / len(self.results.plan.jobs)

    def configure(self, sweep: Sweep) -> None:
        """Another sweep stops this one. A recent one comes back with its results."""
        known = [each for each in self._recent if each.plan.sweep == sweep]
        if known and known[0] is self.results:
            return
        results = known[0] if known else Results(Plan(sweep))
        with self.lock:
            self._recent = [*(each for each in self._recent if each is not results), results][-_REMEMBERED:]
            self.stop()
        if self.results.plan.releases_gil:
            Thread(target=_compile, args=(self.results.plan,), daemon=True).start()

    def start(self) -> None:
        """Carry on from the jobs that are done."""
        with self.lock:
            if not self.running:
                self._stopped, self._share_of_job = Event(), 0.0
                work = partial(self._work, self.results, self.results.pending, self._stopped)
                Thread(target=work, name="rlcore-sweep", daemon=True).start()

    def stop(self) -> None:
        self._stopped.set()

    def _work(self, results: Results, numbers: list[int], stopped: Event) -> None:
        seat, ticket = self._take_seat(), Ticket()

        def build(experiment: Experiment) -> Lockstep:
            while not stopped.is_set():
                try:
                    return seat.build(experiment, partial(Lockstep, experiment))
                except Crowded:
                    seat.rest()  # or it would keep its last job's place for as long as it waits
                    seat.bytes = 0
                    self.waiting = "Waiting for memory, which other runs hold."
                    stopped.wait(_MEMORY_SECONDS)
            raise Stopped

        @contextmanager
        def turn(share: float) -> Iterator[None]:
            while not stopped.is_set() and (waiting := seat.waiting()):
                self.waiting = waiting
                stopped.wait(_LINE_SECONDS)
            self.waiting = None
            if stopped.is_set():
                raise Stopped
            self._share_of_job = share
            with SCHEDULER.turn(ticket):
                yield

        plan = results.plan
        try:
            for number in numbers:
                outcome = run_job(plan.experiment(plan.jobs[number]), plan.sweep.score, turn, CHUNK_SECONDS, build)
                with self.lock:
                    results.add(number, outcome)
                    self._share_of_job = 0.0
        except Stopped:
            pass
        finally:
            seat.rest()
            seat.bytes, self.waiting = 0, None
            stopped.set()


def _compile(plan: Plan) -> None:
    """Have each arm's kernels ready by the time that someone presses the button."""
    for arm in plan.arms[0]:
        run_job(plan.sweep.base.but(arms=[arm], seeds=[0], budget=Budget(steps=1)), plan.sweep.score)
