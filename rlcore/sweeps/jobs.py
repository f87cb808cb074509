"""Splitting a sweep into jobs, and running one. The split depends only on the sweep, never on the workers."""

import math
import os
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager, closing, nullcontext
from dataclasses import dataclass
from functools import partial
from time import perf_counter
from typing import NamedTuple

import numpy as np

from rlcore.algorithms.pairing import require_fit
from rlcore.analysis.returns import MOST_EPISODES, greedy_return
from rlcore.core.algorithm import ALGORITHMS
from rlcore.core.experiment import Experiment
from rlcore.core.history import LAST_TENTH
from rlcore.core.learner import Learner
from rlcore.core.model import TrainingError, explain
from rlcore.envs.environment import Environment, open_environment
from rlcore.envs.playing import complete
from rlcore.envs.user.mistakes import Mistake
from rlcore.envs.user.scripts import Script, split_reference
from rlcore.plugins.catalogue import own_code
from rlcore.sweeps.sweep import Sweep
from rlcore.training.lockstep import Lockstep

_STEPPED_SEEDS = 4  # per job. A network's numbers depend on which seeds share its batch, so this is fixed
_COMPILED_SEEDS = 100  # per job at most; fewer if there would be under `_MIN_JOBS` jobs
_MIN_JOBS = 48
_CHUNK_SECONDS = 0.008  # too short for a table learner to start threads of its own


class Job(NamedTuple):
    """Some seeds of one arm at one point, all by position."""

    point: int
    arm: int
    seeds: slice


@dataclass(frozen=True)
class Outcome:
    scores: tuple[float | None, ...]  # None for a seed that has none; no scores at all if the job failed
    problem: str = ""


class Stopped(BaseException):
    """Raised from a job's `turn` to abandon it."""


@dataclass(frozen=True)
class Host:
    """How a job works where it runs. A page's jobs share the server with other runs."""

    turn: Callable[[float], AbstractContextManager[object]] = nullcontext  # around each chunk; given the fraction done
    chunk_seconds: float = _CHUNK_SECONDS
    build: Callable[[Experiment], Lockstep] = Lockstep
    clock: Callable[[], float] = perf_counter  # for a time limit


Task = Callable[[Host], Outcome]  # a job's work, which cloudpickle can carry to another process


class Plan:
    def __init__(self, sweep: Sweep, seeds_per_job: list[int] | None = None) -> None:
        """A journal gives each arm's `seeds_per_job`, so that its jobs keep their numbers."""
        self.sweep, self.points = sweep, sweep.points()
        self.arms = [sweep.arms_at(point) for point in self.points]
        base = sweep.base
        environment = open_environment(base.env, base.grid)
        for arm in self.arms[0]:
            require_fit(arm, environment)
        compiled = [bool(environment.table) and ALGORITHMS[arm.algorithm].tabular for arm in base.arms]
        self.releases_gil = all(compiled)
        runs = len(self.points) * len(base.arms) * len(base.seeds)
        sizes = [min(math.ceil(runs / _MIN_JOBS), _COMPILED_SEEDS) if each else _STEPPED_SEEDS for each in compiled]
        self.seeds_per_job = seeds_per_job or sizes
        jobs = [
            Job(point, arm, slice(first, min(first + size, len(base.seeds))))
            for point in range(len(self.points))
            for arm, size in zip(range(len(base.arms)), self.seeds_per_job, strict=True)
            for first in range(0, len(base.seeds), size)
        ]
        # Every point gets its first seeds before any gets more, so the whole shape shows early.
        self.jobs = sorted(jobs, key=lambda job: job.seeds.start)

    def experiment(self, job: Job) -> Experiment:
        base = self.sweep.base
        return base.but(arms=[self.arms[job.point][job.arm]], seeds=base.seeds[job.seeds])

    def tasks(self, numbers: Iterable[int]) -> Callable[[], tuple[int, Task] | None]:
        """A function that gives the next of these jobs, for `run_tasks`."""
        tasks = ((number, partial(run_job, self.experiment(self.jobs[number]), self.sweep.score)) for number in numbers)
        return partial(next, tasks, None)


def own_sources(experiment: Experiment) -> list[str]:
    """The content of the user's files in an experiment, by which a journal tells that they have changed."""
    references = [code.reference for code in own_code(experiment)]
    if callable(experiment.env) or "" in references:
        raise ValueError(
            "A journal cannot tell whether a function or a class has changed. Load it from a file instead."
        )
    return [Script.read(file[0]).source.hex() for file in map(split_reference, references) if file]


def run_job(experiment: Experiment, score: str, host: Host) -> Outcome:
    """Train and score."""
    try:
        with closing(host.build(experiment)) as lockstep:
            while not lockstep.finished:
                with host.turn(lockstep.progress):
                    lockstep.advance_for(host.chunk_seconds)
        return _scored(lockstep.learners[0], lockstep.environment, experiment, score)
    except Mistake as error:  # in a user's code, and worth another try
        return failure(error)
    except TrainingError as error:  # a result of these settings, such as divergence, so a retry would repeat it
        return Outcome((None,) * len(experiment.seeds), str(error))
    except Exception as error:  # whatever went wrong, the other jobs go on
        return failure(error)


def run_job_elsewhere(add_own_code: Callable[[], None], task: Task) -> Outcome:
    """In another process, which knows a user's environments and algorithms only through `registrations()`."""
    os.environ["RLCORE_CORES"] = "1"  # the other cores have jobs of their own
    add_own_code()
    return task(Host())


def failure(error: BaseException) -> Outcome:
    return Outcome((), explain(error))


def _scored(learner: Learner, environment: Environment, experiment: Experiment, score: str) -> Outcome:
    """A seed that stopped early gets no score: that of its first episodes would not compare with the others."""
    notices, seeds = learner.notices, experiment.seeds
    stopped = np.array([any(notice.startswith(f"Seed {seed} ") for notice in notices) for seed in seeds])
    if score == "greedy":
        scores = complete(greedy_return(environment, learner.agent, learner.history, len(seeds), MOST_EPISODES)).samples
    else:
        budget, after = experiment.budget, LAST_TENTH if score == "final" else 0.0
        scores = learner.history.scores(after, None if budget.episodes else budget.steps)
    scores = np.where(stopped, np.nan, scores)
    missing = "" if np.isfinite(scores).all() else "A seed finished no episode, or had no finite return."
    return Outcome(tuple(each if math.isfinite(each) else None for each in scores.tolist()), [*notices, missing][0])
