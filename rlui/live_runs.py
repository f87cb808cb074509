"""A page's run as `Run`s, for statistics and exports."""

from rlcore.runs.bench import Bench
from rlcore.runs.training import Run
from rlui.live import page_runner


def page_runs(page: str) -> list[Run]:
    """One for each arm, as it is now. Further training does not touch them."""

    def frozen(bench: Bench) -> list[Run]:
        return [Run.frozen(bench.run, arm) for arm in range(len(bench.run.learners))]

    return page_runner(page).ask(frozen)
