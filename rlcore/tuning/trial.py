"""One trial: an algorithm with its settings, trained on one seed and scored by its greedy return."""

import math
from contextlib import closing
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

from rlcore.core.algorithm import ALGORITHMS
from rlcore.core.experiment import Budget, Experiment
from rlcore.core.model import TrainingError
from rlcore.envs.user.mistakes import Mistake
from rlcore.sweeps.jobs import Host, Outcome, failure
from rlcore.tuning.space import scaled
from rlcore.tuning.timed_run import TimedRun

CHECKPOINTS = (0.3, 0.6)  # the fractions of its budget at which a trial can be pruned
MOST_EPISODES = 30
_OVERRUN = 1.5  # times its seconds, after which a trial's training is cut off
_EVALUATION_SHARE = 0.25  # of its seconds

State = Literal["complete", "pruned", "diverged", "out of time", "failed"]


class Allowance(NamedTuple):
    seconds: float  # for its training
    limit: float  # seconds for everything
    thresholds: tuple[float, ...] = ()  # it is pruned if its best so far is below that of a checkpoint


@dataclass(frozen=True)
class TrialOutcome(Outcome):
    """`scores` has the score at each checkpoint that it reached, and then the final one."""

    state: State = "failed"
    budget: Budget | None = None  # what it spent, which is less than it asked for if that took too long
    training_seconds: float = 0.0
    seconds: float = 0.0  # of training and evaluation
    probing_seconds: float = 0.0  # before those


@dataclass(frozen=True)
class Trial:
    number: int
    experiment: Experiment
    round: int = 0  # from 1 in the playoff,
    repeats: int | None = None  # where it repeats the trial of this number on another seed
    outcome: TrialOutcome = TrialOutcome(())
    ended: float = 0.0  # seconds into the tuning

    @property
    def algorithm(self) -> str:
        return self.experiment.arms[0].algorithm

    @property
    def is_complete(self) -> bool:
        return self.outcome.state == "complete"

    @property
    def scores(self) -> list[float]:
        return [score for score in self.outcome.scores if score is not None]

    @property
    def score(self) -> float:
        """Its latest, or NaN."""
        return self.scores[-1] if self.scores else math.nan

    @cached_property
    def merit(self) -> tuple[float, float]:
        """To rank it. Of two with the same score, the one that learned sooner is better."""
        if not self.is_complete:
            return -math.inf, -math.inf
        return float(f"{self.score:.9g}"), float(f"{sum(self.scores) / len(self.scores):.9g}")


def run_trial(experiment: Experiment, allowance: Allowance, host: Host) -> Outcome:
    try:
        deadline = host.clock() + allowance.limit
        with closing(TimedRun(experiment, host)) as timed:
            return _train_and_score(timed, allowance, deadline, host)
    except Mistake as error:
        return failure(error)
    except TrainingError as error:
        return TrialOutcome((), str(error), "diverged")
    except Exception as error:  # whatever went wrong, the other trials go on
        return failure(error)


def _train_and_score(timed: TimedRun, allowance: Allowance, deadline: float, host: Host) -> TrialOutcome:
    began, evaluation = host.clock(), _EVALUATION_SHARE * allowance.seconds
    end_of_training = min(began + _OVERRUN * allowance.seconds, deadline - evaluation)
    deadline = min(deadline, end_of_training + 4 * evaluation)
    timed.fit(allowance.seconds, tolerance=1.2, enough=CHECKPOINTS[0])
    run = timed.lockstep
    checkpoints = () if ALGORITHMS[run.experiment.arms[0].algorithm].plans else CHECKPOINTS
    scores: list[float] = []

    def outcome(state: State, problem: str = "") -> TrialOutcome:
        spent = run.experiment.budget if run.finished else scaled(run.experiment.budget, run.progress)
        seconds = timed.seconds, host.clock() - began, timed.probing_seconds
        return TrialOutcome(tuple(scores), problem, state, spent, *seconds)

    for index, progress in enumerate((*checkpoints, 1.0)):
        timed.train(end_of_training, progress)
        is_last = progress == 1 or host.clock() >= end_of_training
        fraction = 1 if is_last else 3
        figure = timed.evaluate(evaluation / fraction, deadline, MOST_EPISODES // fraction)
        if figure is None:
            return outcome("out of time", "One greedy episode took longer than the time that a trial has.")
        if not math.isfinite(figure.value):
            return outcome("diverged", "Its greedy return was not finite.")
        scores.append(figure.value)
        if is_last:
            break
        if allowance.thresholds and max(scores) < allowance.thresholds[index]:
            return outcome("pruned")
    return outcome("complete")
