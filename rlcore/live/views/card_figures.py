"""The returns on each algorithm's card, measured a little at a time so that training and controls never wait."""

from time import perf_counter

import numpy as np

from rlcore.analysis.returns import Figure, greedy_figure, greedy_return, training_return
from rlcore.core.model import explain
from rlcore.envs.environment import Environment
from rlcore.envs.playing import Job, complete
from rlcore.live.views.baseline_levels import BaselineLevels
from rlcore.training.live_run import LiveRun
from rlcore.training.lockstep import Lockstep
from rlcore.training.scene import Part

_RENEWAL_SECONDS = 0.1  # while it plays,
_TIME_SHARE = 0.05  # or longer, so that measuring takes no more than this


class CardFigures:
    """A figure is None while it is being measured. One of another map or moment is withdrawn at once."""

    def __init__(self, run: LiveRun) -> None:
        self._run = run
        self.training: list[Figure | None] = [None] * len(run.learners)
        self.greedy: list[Figure | None] = [None] * len(run.learners)
        self.baselines = BaselineLevels()
        self.renewals = 0
        self._job: Job[None] | None = None
        self.environment: Environment | None = None  # that the figures are of
        self._moment: tuple[int, int] | None = None  # the clock and the changes applied; None while it plays
        self._past = False  # whether they are of an earlier step
        self._due = self._spent = 0.0

    @property
    def measuring(self) -> bool:
        return self._job is not None or self.baselines.measuring

    def follow(self, shown: Lockstep, playing: bool) -> None:
        """Start to measure the run, or the earlier step of it that is shown, unless that is done or under way."""
        self.baselines.follow(self._run)
        moment = None if playing else (shown.clock, shown.applied)
        if (shown.environment, moment) == (self.environment, self._moment):
            if self._job or not playing or perf_counter() < self._due:
                return
        elif shown.environment is not self.environment or not playing or self._past:
            self.training, self.greedy = [None] * len(self.greedy), [None] * len(self.greedy)
            self.renewals += 1
        self._drop_job()
        self.environment, self._moment, self._spent, self._job = (
            shown.environment,
            moment,
            0.0,
            self._measure(shown, playing),
        )
        self._past = shown is not self._run

    def work(self, seconds: float) -> None:
        self.renewals += self.baselines.work(seconds)
        if self._job is None:
            return
        began = perf_counter()
        for _ in self._job:
            if perf_counter() >= began + seconds:
                break
        else:
            self._job = None
        self._spent += perf_counter() - began
        self._due = perf_counter() + max(_RENEWAL_SECONDS, self._spent / _TIME_SHARE)

    def close(self) -> None:
        self._drop_job()
        self.baselines.close()

    def _drop_job(self) -> None:
        if self._job:
            self._job.close()
        self._job = None

    def settle_after_failure(self) -> None:
        """The episodes that have ended are still known. No more can be played."""
        run, self._past = self._run, False
        self.training = [complete(training_return(each.history, run.experiment, run.clock)) for each in run.learners]
        self.greedy = [_unmeasured("The run has stopped with an error.")] * len(run.learners)

    def described(self, arm: int, hidden: bool = False) -> Part:
        """By the curve that each belongs to. The greedy return would give away a result that is `hidden`."""
        greedy_now = _unmeasured("It is hidden with the result of this update.") if hidden else self.greedy[arm]
        figures = {"episode_return": self.training[arm], "greedy_return": greedy_now}
        described = {name: figure and _describe(figure) for name, figure in figures.items()}
        if self._past and len(self._run.current.seeds) > 1 and (greedy := described["greedy_return"]):
            greedy["note"] = f"seed {self._run.current.seeds[0]} only"
        return described

    def _measure(self, shown: Lockstep, playing: bool) -> Job[None]:
        run = self._run
        for arm, learner in enumerate(run.learners):
            self.training[arm] = yield from training_return(learner.history, run.experiment, shown.clock)
            self.renewals += 1
        for arm, learner in enumerate(run.learners):
            if "greedy_return" in learner.metrics:
                self.greedy[arm] = yield from self._greedy(shown, arm, playing)
                self.renewals += 1

    def _greedy(self, shown: Lockstep, arm: int, playing: bool) -> Job[Figure]:
        learner, seeds = self._run.learners[arm], len(self._run.current.seeds) if shown is self._run else 1
        if shown.clock == shown.applied == 0:
            return _unmeasured("It is measured once the run has begun.")
        if playing and shown.environment.table is None:  # it learns faster than many episodes can be played
            return self._latest_on_curve(learner.points())
        try:
            return (yield from greedy_return(shown.environment, shown.learners[arm].agent, learner.history, seeds))
        except (Exception, SystemExit) as error:  # in a user's code. Training has not met it, and can go on
            return _unmeasured(f"It could not be measured. {explain(error)}")

    def _latest_on_curve(self, points: np.ndarray) -> Figure:
        if not len(measured := np.flatnonzero(~np.isnan(points["greedy_return"][0]))):
            return _unmeasured("Its curve has no point yet.")
        returns, arrivals = (points[name][:, measured[-1]].copy() for name in ("greedy_return", "arrived"))
        meaning = "What the agent earned without exploring at the latest point of its curve. Pause to play more."
        episodes = np.zeros(0)  # a point keeps only their mean
        return greedy_figure(self._run.environment, meaning, returns, np.nan, arrivals, episodes)


def _unmeasured(reason: str) -> Figure:
    return Figure("Greedy return", reason, np.full(1, np.nan), np.zeros(0))


def _describe(figure: Figure) -> Part:
    words = {"text": figure.text, "note": " · ".join(figure.notes), "definition": figure.definition}
    return words | {"value": figure.value, "loops": figure.loops}
