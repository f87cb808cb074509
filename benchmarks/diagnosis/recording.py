"""Runs are trained once and kept on disk, as Diagnosis would see them at a few moments, so tuning needs no training."""

import gzip
import hashlib
import os
import pickle
import warnings
from contextlib import closing, suppress
from copy import deepcopy
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import cloudpickle
import platformdirs

from benchmarks.diagnosis.method import MOMENTS, Case
from rlcore.analysis.curves import Curves
from rlcore.analysis.diagnosis import Finding, Shown, diagnose
from rlcore.analysis.returns import Figure, arrives_or_loops, greedy_return, training_return
from rlcore.core.experiment import Experiment
from rlcore.core.learner import Learner
from rlcore.core.model import TrainingError
from rlcore.envs.environment import Environment
from rlcore.envs.playing import complete
from rlcore.training.live_run import LiveRun

CACHE = Path(os.environ.get("RLCORE_DIAGNOSIS_CACHE") or platformdirs.user_cache_path("rl-playground") / "diagnosis")
_MOST_STEPS = 30_000_000  # a table with a budget of episodes may wander for much longer than anyone would wait


class RecordedLearner:
    """What a learner had to show at one moment."""

    def __init__(self, learner: Learner) -> None:
        self.history, self.clock, self.unit = deepcopy(learner.history), learner.clock, learner.unit
        self.finished, self.progress = learner.finished, learner.progress
        self.notices, self.metrics = learner.notices, learner.metrics
        self._points, self._look, self._agent = learner.points().copy(), learner.look(), learner.agent(0)

    def points(self):
        return self._points

    def look(self):
        return self._look

    def agent(self, position):
        assert position == 0, "Only the first seed's agent is recorded."
        return self._agent


@dataclass
class Moment:
    environment: Environment
    experiment: Experiment
    clock: int
    learners: list[RecordedLearner]
    figures: list[tuple[Figure, Figure]]  # each arm's training return and greedy return

    @cached_property
    def shown(self) -> list[Shown]:
        arms = []
        for learner, figures in zip(self.learners, self.figures, strict=True):
            curves = Curves(arrives_or_loops(self.environment))
            curves.update(learner.points())
            arms.append(Shown(learner, curves.bands, *figures))
        return arms

    @cached_property
    def findings(self) -> list[Finding]:
        return diagnose(self.environment, self.experiment, self.clock, self.shown)


def moment_of(run: LiveRun) -> Moment:
    n_seeds = len(run.experiment.seeds)
    figures = [
        (
            complete(training_return(learner.history, run.experiment, run.clock)),
            complete(greedy_return(run.environment, learner.agent, learner.history, n_seeds)),
        )
        for learner in run.learners
    ]
    return Moment(run.environment, run.experiment, run.clock, list(map(RecordedLearner, run.learners)), figures)


def train(experiment: Experiment) -> list[Moment]:
    """The last moment is the end of the run, also where an error ended it."""
    moments = []
    with closing(LiveRun(experiment, draws=False)) as run, warnings.catch_warnings(action="ignore"):
        with suppress(TrainingError):
            while not run.finished and run.clock < _MOST_STEPS:
                run.advance(max(run.clock // 25, 10))
                if not run.finished and MOMENTS[len(moments)] <= run.progress < 1:
                    moments.append(moment_of(run))
        return [*moments, moment_of(run)]


def recorded(wanted: Case | Experiment) -> list[Moment]:
    path = CACHE / f"{hashlib.sha256(repr(wanted).encode()).hexdigest()[:24]}.pickle.gz"
    if not path.exists():
        moments = train(wanted.experiment if isinstance(wanted, Case) else wanted)
        CACHE.mkdir(parents=True, exist_ok=True)
        partial = path.with_suffix(f".{os.getpid()}")
        partial.write_bytes(gzip.compress(cloudpickle.dumps(moments), 1))
        partial.replace(path)
    return pickle.loads(gzip.decompress(path.read_bytes()))
