"""Which trial comes next, and which wins.

Each algorithm's preset comes first. Then better algorithms get more trials. The highest of many scores is partly
lucky, so the best few trials end with a playoff on further seeds.
"""

from collections import Counter
from dataclasses import replace
from functools import partial
from statistics import fmean, median

from rlcore.core.experiment import Experiment
from rlcore.sweeps.jobs import Outcome, Task
from rlcore.tuning.sampling import Sampler
from rlcore.tuning.space import Space
from rlcore.tuning.trial import CHECKPOINTS, Allowance, Trial, TrialOutcome, run_trial
from rlcore.tuning.tuning import Tuning

MOST_TRIALS = 500
SEARCH_SHARE = 0.7  # of the time. The rest is for training the winner again
_TRIAL_SHARE = 0.1  # for one trial's training, at most
_PLAYOFF_SHARE = 0.2
_FINALISTS, _MOST_ROUNDS = 3, 3
_FAVOUR = 3  # an algorithm gets this many trials for each one of the next best
_TRIALS_BEFORE_PRUNING = 3


class Search:
    def __init__(self, tuning: Tuning) -> None:
        self.tuning = tuning
        spaces = [Space(default, tuning.fixed, bool(tuning.budget)) for default in tuning.defaults()]
        self.spaces = {space.default.arms[0].algorithm: space for space in spaces}
        self.trials: list[Trial] = []  # in the order that they ended
        self.elapsed = 0.0  # seconds, over all the times that it has run
        self._samplers = {name: Sampler(space, tuning.seed) for name, space in self.spaces.items()}
        self._running: dict[int, Trial] = {}
        self._playoff: list[tuple[int, Trial]] | None = None  # once it has begun, the rounds and trials still to come
        self._finalists: set[int] = set()
        self._next_number = 0

    @property
    def seconds_left(self) -> float:
        """For trials."""
        return SEARCH_SHARE * self.tuning.seconds - self.elapsed

    @property
    def searched(self) -> list[Trial]:
        """The trials that are no repeats."""
        return [trial for trial in self.trials if not trial.round]

    def next_task(self, cores: int) -> tuple[Trial, Task] | None:
        longest = _TRIAL_SHARE * self.tuning.seconds
        if self.seconds_left < longest / 4:
            return None
        experiment = None if self._playoff is not None or self._playoff_is_due(cores) else self._sample()
        if experiment:
            trial, thresholds = Trial(self._next_number, experiment), self._thresholds(experiment)
            seconds = min(longest, 0.7 * self.seconds_left)
            self._finalists = set()  # of a playoff before it was given more time
        elif repeat := self._next_repeat(cores):
            trial, thresholds, seconds = repeat, (), 2 * longest  # its budget is known to fit
        else:
            return None
        self._running[trial.number], self._next_number = trial, trial.number + 1
        return trial, partial(run_trial, trial.experiment, Allowance(seconds, self.seconds_left, thresholds))

    def record(self, trial: Trial, outcome: Outcome) -> Trial:
        self._running.pop(trial.number, None)
        known = outcome if isinstance(outcome, TrialOutcome) else TrialOutcome((), outcome.problem)
        self.add(trial := replace(trial, outcome=known, ended=self.elapsed))
        if len(self.trials) >= len(self.spaces) and all(each.outcome.state == "failed" for each in self.trials):
            raise ValueError(f"Every algorithm failed. {self.trials[0].outcome.problem}")
        return trial

    def add(self, trial: Trial) -> None:
        """A trial that has ended, now or before an interruption."""
        self.trials.append(trial)
        self.elapsed, self._next_number = max(self.elapsed, trial.ended), max(self._next_number, trial.number + 1)
        if trial.repeats is not None and self._playoff is None:
            self._finalists.add(trial.repeats)
        if not trial.round and trial.algorithm in self._samplers:
            self._samplers[trial.algorithm].tell(trial)

    def forget_unfinished(self) -> None:
        self._running, self._playoff = {}, None
        for sampler in self._samplers.values():
            sampler.forget_unfinished()

    def winner(self) -> Trial | None:
        """The best on average over the rounds that every finalist has played. None until a trial is complete."""
        leaders = self._leaders()
        played = {
            (trial.repeats, trial.round): trial
            for trial in self.trials
            if trial.round and trial.outcome.state in ("complete", "diverged")
        }
        rounds = [n for n in range(1, _MOST_ROUNDS + 1) if all((each.number, n) in played for each in leaders)]

        def merit(leader: Trial) -> tuple[float, ...]:
            merits = [leader.merit, *(played[leader.number, n].merit for n in rounds)]
            return tuple(map(fmean, zip(*merits, strict=True)))

        return max(leaders, key=merit, default=None)

    def _leaders(self) -> list[Trial]:
        """Of equals, the earliest. A trial that was still running when the playoff began has no part in it."""
        complete = sorted((each for each in self.searched if each.is_complete), key=lambda each: each.number)
        ranked = sorted(complete, key=lambda each: each.merit, reverse=True)
        return [each for each in ranked if each.number in self._finalists] or ranked[:_FINALISTS]

    def _sample(self) -> Experiment | None:
        begun = Counter(trial.algorithm for trial in [*self.searched, *self._running.values()])
        if begun.total() >= MOST_TRIALS:
            return None
        ranked = sorted(self.searched, key=lambda trial: trial.merit, reverse=True)
        order = [name for name in dict.fromkeys([*(t.algorithm for t in ranked), *self.spaces]) if name in self.spaces]
        for name in sorted(order, key=lambda name: begun[name] * _FAVOUR ** order.index(name)):
            if experiment := self._samplers[name].ask():
                return experiment
        return None

    def _thresholds(self, experiment: Experiment) -> tuple[float, ...]:
        """The median rule: by each checkpoint, it must have matched half of its algorithm's complete trials."""
        name = experiment.arms[0].algorithm
        earlier = [each.scores for each in self.searched if each.algorithm == name and each.is_complete]
        earlier = [scores for scores in earlier if len(scores) > len(CHECKPOINTS)]
        if len(earlier) < _TRIALS_BEFORE_PRUNING:
            return ()
        return tuple(median(scores[index] for scores in earlier) for index in range(len(CHECKPOINTS)))

    def _playoff_size(self, cores: int) -> tuple[int, float]:
        """The rounds that there is time for, and the seconds that they need."""
        seconds = [leader.outcome.seconds for leader in self._leaders()]
        if len(seconds) < 2:
            return 0, 0.0
        one_round = max(sum(seconds) / cores, 1e-9)
        rounds = min(int(_PLAYOFF_SHARE * self.tuning.seconds / one_round), _MOST_ROUNDS)
        return rounds, 1.2 * rounds * one_round + max(seconds)

    def _playoff_is_due(self, cores: int) -> bool:
        rounds, seconds = self._playoff_size(cores)
        return bool(rounds) and self.seconds_left <= seconds

    def _next_repeat(self, cores: int) -> Trial | None:
        if self._playoff is None:
            if self._running and not self._playoff_is_due(cores):  # nothing is left to try, but these may lead
                return None
            leaders, done = self._leaders(), {(trial.repeats, trial.round) for trial in self.trials}
            rounds = range(1, self._playoff_size(cores)[0] + 1)
            self._playoff = [(n, leader) for n in rounds for leader in leaders if (leader.number, n) not in done]
            self._finalists = {leader.number for leader in leaders if rounds}
        if not self._playoff:
            return None
        round, leader = self._playoff.pop(0)
        experiment = leader.experiment.but(seeds=[self.tuning.trial_seed(round)], budget=leader.outcome.budget)
        return Trial(self._next_number, experiment, round, leader.number)
