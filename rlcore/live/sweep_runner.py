"""A sweep behind a page: on one thread, taking turns with everyone else's runs."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from threading import Event, Lock, Thread, current_thread
from time import perf_counter

from rlcore.core.experiment import Budget, Experiment
from rlcore.core.pausing import Cancelled, Stall, at_pause_points
from rlcore.envs.user.mistakes import Mistake
from rlcore.live.resources.quotas import UNASKED_SECONDS, Allocation, Crowded
from rlcore.live.resources.scheduler import CHUNK_SECONDS, SCHEDULER, Ticket
from rlcore.live.resources.watchdog import WATCHDOG, given_up
from rlcore.storage.run_state import stop_workers
from rlcore.sweeps.jobs import Outcome, Plan, Stopped, run_job
from rlcore.sweeps.results import Results
from rlcore.sweeps.sweep import Sweep
from rlcore.training.lockstep import Lockstep

_LINE_SECONDS, _MEMORY_SECONDS = 0.1, 1.0  # how often a waiting sweep asks for a slot, and for memory
_REMEMBERED = 6  # sweeps, so that a mistaken edit in the form loses nothing


class SweepRunner:
    def __init__(
        self, sweep: Sweep, take_allocation: Callable[[], Allocation] = Allocation, earlier: "SweepRunner | None" = None
    ) -> None:
        """It starts with a copy of the results of an `earlier` one, which another tab may still be adding to."""
        self._take_allocation = take_allocation
        self.lock = Lock()  # hold it to read `results`
        self._recent: list[Results] = []
        self._turns: _Turns | None = None
        if earlier:
            with earlier.lock:
                self._recent = [each.copy() for each in earlier._recent]
        self.configure(sweep)

    @property
    def results(self) -> Results:
        return self._recent[-1]

    @property
    def running(self) -> bool:
        return bool(self._turns and not self._turns.stopped.is_set())

    @property
    def waiting(self) -> str | None:
        """Why it runs but does not train."""
        return self._turns.waiting if self._turns and self.running else None

    @property
    def progress(self) -> float:
        share_of_job = self._turns.share_of_job if self._turns and self.running else 0.0
        return self.results.progress + share_of_job / len(self.results.plan.jobs)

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
                self._turns = _Turns(self._take_allocation())
                work = partial(self._work, self.results, self.results.pending, self._turns)
                Thread(target=work, name="rlcore-sweep", daemon=True).start()

    def stop(self) -> None:
        if self._turns:
            self._turns.stopped.set()

    def _work(self, results: Results, numbers: list[int], turns: "_Turns") -> None:
        def record(outcome: Outcome) -> None:
            with self.lock:
                results.add(number, outcome)
                turns.share_of_job = 0.0

        plan = results.plan
        with turns.taken(on_stall=record):
            for number in numbers:
                job = plan.experiment(plan.jobs[number])
                record(run_job(job, plan.sweep.score, turns.turn, CHUNK_SECONDS, turns.build))


class _Turns:
    """The training slot, the memory and the turns of a sweep's thread, from one start until it stops."""

    def __init__(self, allocation: Allocation) -> None:
        self._allocation, self._ticket = allocation, Ticket()
        self.stopped = Event()
        self.waiting: str | None = None
        self.share_of_job = 0.0
        self._run: Lockstep | None = None
        self._turn_began = 0.0

    @contextmanager
    def taken(self, on_stall: Callable[[Outcome], None]) -> Iterator[None]:
        """A job that is stuck in a user's code fails, and stops the sweep."""
        WATCHDOG.watch(current_thread(), partial(self._check, on_stall))
        try:
            with suppress(Stopped, Cancelled), at_pause_points(self._at_pause_point):
                yield
        finally:
            self._ticket.end_turn()
            self._leave()

    def build(self, experiment: Experiment) -> Lockstep:
        self._run = None
        while not self.stopped.is_set():
            try:
                self._run = self._allocation.build(experiment, partial(Lockstep, experiment), watched=False)
                return self._run
            except Crowded:
                self._allocation.rest()  # or it would hold its last job's slot while it waits
                self._allocation.bytes = 0
                self.waiting = "Waiting for memory, which other runs hold."
                self.stopped.wait(_MEMORY_SECONDS)
        raise Stopped

    @contextmanager
    def turn(self, share: float) -> Iterator[None]:
        self._wait_for_a_place()
        self.share_of_job = share
        with SCHEDULER.turn(self._ticket):
            self._turn_began = perf_counter()
            yield

    def _wait_for_a_place(self) -> None:
        while not self.stopped.is_set() and (waiting := self._allocation.waiting()):
            self.waiting = waiting
            if self._run and not self._run.mid_step:
                stop_workers(self._run)
                self._allocation.has_workers = False
            self.stopped.wait(_LINE_SECONDS)
        self.waiting = None
        if self.stopped.is_set():
            raise Stopped

    def _at_pause_point(self, stall: Stall | None) -> None:
        if not self._ticket.overdue:
            return
        if self.stopped.is_set():
            raise Stopped
        if stall and stall.seconds >= self._allocation.quotas.limits.stall:
            raise Mistake(given_up(stall))
        if self._run and self._run.mid_step and perf_counter() - self._turn_began >= UNASKED_SECONDS:
            self._wait_for_a_place()
        self._ticket.next_turn()

    def _check(self, on_stall: Callable[[Outcome], None], stall: Stall | None) -> bool:
        if stall and not self.stopped.is_set():
            self.waiting = f"Waiting for {stall.call}…"
            if stall.seconds >= self._allocation.quotas.limits.stall:
                on_stall(Outcome((), given_up(stall)))
                self.stopped.set()
        if stall and self.stopped.is_set():
            self._leave()
        return self.stopped.is_set()

    def _leave(self) -> None:
        self._allocation.rest()
        self._allocation.bytes, self.waiting = 0, None
        self.stopped.set()


def _compile(plan: Plan) -> None:
    """Have each arm's kernels ready by the time that someone presses the button."""
    for arm in plan.arms[0]:
        run_job(plan.sweep.base.but(arms=[arm], seeds=[0], budget=Budget(steps=1)), plan.sweep.score)
