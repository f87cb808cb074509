"""A page's run as `Run`s, for statistics and exports."""

from rlcore.api.train import Run
from rlcore.live.session import Session
from rlui.live.view import page_runner


def page_runs(page: str) -> list[Run]:
    """One for each arm, as it is now. Further training does not touch them."""

    def frozen(session: Session) -> list[Run]:
        return [Run.frozen(session.run, arm) for arm in range(len(session.run.learners))]

    return page_runner(page).ask(frozen)
