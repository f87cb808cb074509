"""Running a tuning: its trials, and then its winner on fresh seeds."""

from collections.abc import Callable
from contextlib import closing
from typing import NamedTuple

from rlcore.analysis.returns import Figure
from rlcore.core.algorithm import ALGORITHMS
from rlcore.core.experiment import Experiment
from rlcore.storage.run_state import stop_workers
from rlcore.sweeps.jobs import Host, Task
from rlcore.sweeps.pool import Pool, run_tasks
from rlcore.training.lockstep import Lockstep
from rlcore.tuning.search import Search
from rlcore.tuning.space import rounded_down, scaled, size
from rlcore.tuning.timed_run import TimedRun
from rlcore.tuning.trial import Trial

_MOST_LONGER = 4  # times the winning trial's budget
_ENOUGH = 0.75
_LEAST_SHARE = 0.1  # of the time, which the winner gets even if loading has used it all
_EVALUATION_SHARE = 0.2  # of the winner's time
_PLANNED_SHARE = 0.85  # of its time for training, since the pace varies
_MOST_EPISODES = 100


class Final(NamedTuple):
    lockstep: Lockstep
    score: Figure | None
    notices: list[str]


class Stopwatch:
    """Keeps a search's `elapsed` while it runs."""

    def __init__(self, search: Search, clock: Callable[[], float]) -> None:
        self._search, self._clock, self._zero = search, clock, clock() - search.elapsed

    def tick(self) -> None:
        self._search.elapsed = self._clock() - self._zero


def run_trials(
    search: Search, pool: Pool, tick: Callable[[], object], on_trial: Callable[[Trial], object] = lambda _: None
) -> None:
    """`tick` is called often, and brings the search's `elapsed` up to date."""

    def next_task() -> tuple[Trial, Task] | None:
        tick()
        return search.next_task(pool.cores)

    def give_up() -> bool:
        tick()
        return search.seconds_left <= 0

    search.forget_unfinished()
    for trial, outcome in run_tasks(pool, next_task, give_up):
        tick()
        on_trial(search.record(trial, outcome))


def train_winner(search: Search, host: Host, hurry: bool = False) -> Final:
    """Neither its seeds nor its episodes had a part in choosing it, so its score is unbiased.

    It trains for longer than its trial if there is time, unless in a `hurry`.
    """
    seconds, winner = search.tuning.seconds, search.winner()
    deadline, least = host.clock() + seconds - search.elapsed, _LEAST_SHARE * seconds
    probing = winner.outcome.probing_seconds if winner else 0
    for_training = (1 - _EVALUATION_SHARE) * max(deadline - host.clock() - probing, least)
    experiment = _final_experiment(search, winner, for_training, hurry)
    with closing(TimedRun(experiment, host)) as timed:
        left = max(deadline - host.clock(), least)
        deadline, for_training = host.clock() + left, (1 - _EVALUATION_SHARE) * left
        end_of_training = host.clock() + for_training
        timed.fit(_PLANNED_SHARE * for_training, tolerance=1 / _PLANNED_SHARE)
        timed.train(end_of_training)
        score = timed.evaluate(0.7 * (deadline - host.clock()), deadline, _MOST_EPISODES)
        stop_workers(run := timed.lockstep)
    return Final(run, score, _notices(search, winner, run, score))


def _final_experiment(search: Search, winner: Trial | None, seconds: float, hurry: bool) -> Experiment:
    """With one seed if each of several would get much less than its trial, or than its preset asks for."""
    seeds = search.tuning.final_seeds
    if winner is None or not winner.outcome.budget:
        failed = {trial.algorithm for trial in search.trials if trial.outcome.state != "out of time"}
        return search.spaces[min(search.spaces, key=failed.__contains__)].default.but(seeds=seeds[:1])
    if ALGORITHMS[winner.algorithm].plans:
        return winner.experiment.but(seeds=seeds[:1])
    trained = size(winner.outcome.budget)
    usual = search.spaces[winner.algorithm].default.budget if winner.algorithm in search.spaces else None
    wanted = max(trained, size(usual) if usual else 0)
    affordable = trained * _PLANNED_SHARE * seconds / max(winner.outcome.training_seconds, 1e-9)
    seeds = seeds if affordable >= _ENOUGH * wanted * len(seeds) else seeds[:1]
    each = min(affordable / len(seeds), trained if hurry else _MOST_LONGER * wanted)
    budget = rounded_down(scaled(winner.outcome.budget, each / trained))
    given = search.tuning.budget
    return winner.experiment.but(seeds=seeds, budget=given if given and size(given) < size(budget) else budget)


def _notices(search: Search, winner: Trial | None, run: Lockstep, score: Figure | None) -> list[str]:
    name, budget, notices = run.experiment.arms[0].algorithm, run.experiment.budget, []
    if winner is None:
        why = next((trial.outcome.problem for trial in search.trials if trial.outcome.problem), "")
        notices.append(f"No trial was completed, so this is the preset of {name}. {why or 'Give it more seconds.'}")
    elif failed := [trial for trial in search.trials if trial.outcome.state == "failed"]:
        notices.append(f"Trials that failed: {len(failed):,}. The first said: {failed[0].outcome.problem}")
    usual = search.spaces[name].default.budget if name in search.spaces else budget
    if size(budget) * run.progress < size(usual) / 2:
        notices.append(
            f"There was time for only {scaled(budget, run.progress).in_words} of {name}'s {usual.in_words}. "
            "Give it more seconds."
        )
    if score is None:
        notices.append("There was no time to score it: one greedy episode takes too long.")
    return notices
