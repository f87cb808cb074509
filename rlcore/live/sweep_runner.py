"""A sweep behind a page."""

from collections.abc import Callable
from functools import partial
from threading import Thread

from rlcore.core.experiment import Budget
from rlcore.envs.user.scripts import Script
from rlcore.live.job_runner import REMEMBERED, JobRunner, Turns
from rlcore.live.resources.quotas import Allocation
from rlcore.plugins.reloading import training_scripts
from rlcore.sweeps.jobs import Host, Outcome, Plan, run_job
from rlcore.sweeps.results import Results
from rlcore.sweeps.sweep import Sweep


class SweepRunner(JobRunner):
    def __init__(
        self, sweep: Sweep, take_allocation: Callable[[], Allocation] = Allocation, earlier: "SweepRunner | None" = None
    ) -> None:
        """It starts with a copy of the results of an `earlier` one, which another tab may still be adding to."""
        super().__init__(take_allocation)
        self._recent: list[tuple[Results, list[Script]]] = []
        if earlier:
            with earlier.lock:
                self._recent = [(results.copy(), scripts) for results, scripts in earlier._recent]
        self.configure(sweep)

    @property
    def results(self) -> Results:
        return self._recent[-1][0]

    @property
    def scripts(self) -> list[Script]:
        return self._recent[-1][1]

    @property
    def progress(self) -> float:
        share_of_job = self._turns.share_of_job if self._turns and self.running else 0.0
        return self.results.progress + share_of_job / len(self.results.plan.jobs)

    def configure(self, sweep: Sweep) -> None:
        """Another sweep stops this one. A recent one comes back with its results, unless a file was reloaded."""
        scripts = training_scripts(sweep.base)
        known = [each for each, loaded in self._recent if each.plan.sweep == sweep and loaded == scripts]
        if known and known[0] is self.results:
            return
        results = known[0] if known else Results(Plan(sweep))
        with self.lock:
            others = [each for each in self._recent if each[0] is not results]
            self._recent = [*others, (results, scripts)][-REMEMBERED:]
            self.stop()
        if self.results.plan.releases_gil:
            Thread(target=_compile, args=(self.results.plan,), daemon=True).start()

    def _work(self, turns: Turns) -> Callable[[], None]:
        return partial(self._run_jobs, self.results, self.results.pending, turns)

    def _run_jobs(self, results: Results, numbers: list[int], turns: Turns) -> None:
        def record(outcome: Outcome) -> None:
            with self.lock:
                results.add(number, outcome)
                turns.share_of_job = 0.0

        with turns.taken(on_stall=record):
            for number, task in iter(results.plan.tasks(numbers), None):  # noqa: B007
                record(task(turns.host))


def _compile(plan: Plan) -> None:
    """Have each arm's kernels ready by the time that someone presses the button."""
    for arm in plan.arms[0]:
        run_job(plan.sweep.base.but(arms=[arm], seeds=[0], budget=Budget(steps=1)), plan.sweep.score, Host())
