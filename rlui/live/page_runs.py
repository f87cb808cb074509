"""A page's run as `RunResults`, for statistics and exports."""

from rlcore.live.session import Session
from rlcore.training.results import RunResults
from rlui.live.view import page_runner


def page_runs(page: str) -> list[RunResults]:
    """One for each arm, as it is now. Further training does not touch them."""

    def frozen(session: Session) -> list[RunResults]:
        return [RunResults.frozen(session.run, arm) for arm in range(len(session.run.learners))]

    return page_runner(page).ask(frozen)
