"""Training from Python: `train`, the `Run` it returns, and saving, loading and resuming that."""

import logging
import warnings
from collections.abc import Callable, Iterable, Mapping
from contextlib import closing
from copy import deepcopy
from functools import cached_property
from math import inf
from numbers import Integral
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from rlcore.algorithms.presets import preset_budget, preset_settings
from rlcore.analysis import returns
from rlcore.analysis.returns import Figure
from rlcore.api.interruptions import Safeguard
from rlcore.core.algorithm import find_algorithm
from rlcore.core.experiment import MAX_SEEDS, Arm, Budget, Experiment
from rlcore.core.learner import Learner
from rlcore.core.model import listed
from rlcore.envs.environment import EnvLike, identify, open_environment, preset_name
from rlcore.envs.playing import complete
from rlcore.plugins.catalogue import name_of
from rlcore.storage import run_state, saved_run, store
from rlcore.storage.about import Label
from rlcore.storage.documents import from_document
from rlcore.storage.sharing import read_toml
from rlcore.training.live_run import LiveRun
from rlcore.training.lockstep import Lockstep

if TYPE_CHECKING:  # pandas, and the exports that need it, load on first use: they take a third of a second
    import pandas as pd

Progress = Callable[[float], object] | None  # called with the share done
File = str | PathLike[str]

_MAX_EVALUATIONS = 10_000_000  # episodes, over all seeds
_CHUNK_SECONDS = 0.1  # how long Ctrl-C or a progress bar may have to wait


class Run:
    """One algorithm, trained on one or more seeds."""

    def __init__(self, experiment: Experiment, arm: Arm, learner: Learner, steps: int, progress: float) -> None:
        self.experiment, self.seeds = experiment, experiment.seeds
        self.steps, self.progress = steps, progress  # the experiment's clock, and the share of the budget spent
        self.algorithm, self.settings = arm.algorithm, arm.settings
        self.notices = [*learner.notices, *learner.interruptions]  # what went wrong without ending the run
        self.label = arm.label
        self._learner, self._history = learner, learner.history
        self._lockstep: Lockstep | None = None  # that it is an arm of, once that has stopped for good
        self._agent_at: Callable[[int], Any] = learner.agent
        self._has_policy = getattr(learner, "has_policy", True)  # a saved run of a user's own algorithm may lack it
        self._handed_out: dict[int, Any] = {}

    @classmethod
    def of(cls, lockstep: Lockstep, arm: int) -> Self:
        learner = lockstep.learners[arm]
        progress = 1.0 if learner.finished and not lockstep.replaying else min(learner.progress, 0.999)
        return cls(lockstep.experiment, lockstep.current.arms[arm], learner, lockstep.clock, progress)

    @classmethod
    def frozen(cls, lockstep: Lockstep, arm: int) -> Self:
        """Of an arm that is going to train on."""
        run = cls.of(lockstep, arm)
        agents = list(map(run._agent_at, range(len(run.seeds))))
        run._history, run._agent_at = deepcopy(run._history), agents.__getitem__
        return run

    def __repr__(self) -> str:
        return f"<Run of {self.algorithm} on {self.experiment.env}, {len(self.seeds)} seed(s)>"

    @cached_property
    def episodes(self) -> "pd.DataFrame":
        """A row per finished episode: seed, episode (from 0), step (taken by its end), return and length."""
        return _data_frame(self._history.columns(self.seeds))

    @cached_property
    def q(self) -> np.ndarray:
        """Action values, shaped (seeds, states, actions)."""
        return np.stack([agent.q for agent in self._agents()])

    @cached_property
    def v(self) -> np.ndarray:
        """State values, shaped (seeds, states)."""
        return np.stack([agent.v for agent in self._agents()])

    def agent(self, position: int = 0) -> Any:
        """The final agent of one seed, by its position among the seeds."""
        if not isinstance(position, Integral) or not -len(self.seeds) <= position < len(self.seeds):
            raise ValueError(f"There is no agent {position!r}: positions go from 0 to {len(self.seeds) - 1}.")
        self._require_policy()
        position = int(position) % len(self.seeds)
        if position not in self._handed_out:  # the same one again, so that its random choices move on
            self._handed_out[position] = self._agent_at(position)
        return self._handed_out[position]

    def training_return(self) -> Figure:
        """The mean return over the last tenth of the run, exploration included, as the app shows it."""
        return complete(returns.training_return(self._history, self.experiment, self.steps))

    def greedy_return(self, episodes: int | None = None) -> Figure:
        """What the final agents earn without exploring, as the app shows it: exact, or else from these `episodes`."""
        if episodes is not None:
            self._require_episodes(episodes)
        self._require_policy()
        final = self.experiment.at(self.steps)
        environment = open_environment(final.env, final.grid)
        return complete(returns.greedy_return(environment, self._agent_at, self._history, len(self.seeds), episodes))

    def evaluate(self, episodes: int = 20) -> np.ndarray:
        """Greedy returns, shaped (seeds, episodes). An episode that loops is cut off; `rollouts` tells which."""
        return self._play(episodes)["return"].reshape(len(self.seeds), -1)

    def rollouts(self, episodes: int = 20) -> "pd.DataFrame":
        """A row per greedy episode: seed, return, length, and whether it arrived (ended without being cut off)."""
        return _data_frame(self._play(episodes))

    def plot(self, kind: str = "returns") -> Any:
        """Its learning curve as a Plotly figure: "returns", or episode "lengths"."""
        from rlcore.exports import plot

        return plot(self, kind)

    def export(self, path: File, kind: str | None = None, **options: Any) -> Path:
        """Write a table, a figure, a film or a policy, as `rlcore.export` does."""
        from rlcore.exports import export

        return export(self, path, kind, **options)

    def save(self, path: File | None = None, *, name: str = "", note: str = "") -> Path:
        """Write it to a file, or without a path among the app's saved runs. Gives the path."""
        return save([self], path, name=name, note=note)

    def resume(self, *, episodes: int | None = None, steps: int | None = None, progress: Progress = None) -> "Run":
        """A new run that goes on from this one, to the end of its budget plus these episodes or steps."""
        return resume([self], episodes=episodes, steps=steps, progress=progress)[0]

    def _require_episodes(self, episodes: int) -> None:
        if not isinstance(episodes, Integral) or not 1 <= episodes <= _MAX_EVALUATIONS // len(self.seeds):
            raise ValueError(
                f"episodes = {episodes!r} is not allowed: give 1 to {_MAX_EVALUATIONS // len(self.seeds):,}."
            )

    def _play(self, episodes: int) -> dict[str, np.ndarray]:
        self._require_episodes(episodes)
        played = [agent.play(int(episodes), self._history.longest(at)) for at, agent in enumerate(self._agents())]
        totals, lengths, arrived = np.concatenate(played, axis=1)
        seeds = np.repeat(self.seeds, len(totals) // len(self.seeds))
        return {"seed": seeds, "return": totals, "length": lengths.astype(int), "arrived": arrived > 0}

    def _agents(self) -> Iterable[Any]:
        self._require_policy()
        return map(self._agent_at, range(len(self.seeds)))

    def _require_policy(self) -> None:
        if not self._has_policy:
            raise ValueError(self.notices[0])


def train(
    algorithm: str | type,
    env: EnvLike,
    *,
    seeds: int | Iterable[int] = 1,
    episodes: int | None = None,
    steps: int | None = None,
    progress: Progress = None,
    curves: bool = False,
    **settings: Any,
) -> Run:
    """Train one algorithm. The world's preset supplies whatever is not given.

    `seeds=n` means 0 … n − 1. `episodes` and `steps` are per seed. `progress` is called with the share done.
    `curves` also measures all that the app plots, for a run that will be saved. It changes no number.
    """
    experiment = single_arm(algorithm, env, seeds, episodes, steps, settings)
    return _warned(run_experiment(experiment, progress, curves))[0]


def single_arm(
    algorithm: str | type,
    env: EnvLike,
    seeds: int | Iterable[int],
    episodes: int | None,
    steps: int | None,
    settings: Mapping[str, Any],
) -> Experiment:
    """The experiment that `train` runs."""
    algorithm = name_of(algorithm)
    plans = find_algorithm(algorithm).plans
    name, grid = identify(env)
    preset = preset_name(name)
    arm = Arm(algorithm=algorithm, settings=preset_settings(algorithm, preset).revised(**settings))
    if plans and episodes is not None:
        raise ValueError(f"{algorithm} plays no episodes. It runs until its values settle, or for `steps` sweeps.")
    if episodes is None and steps is None:
        budget = preset_budget(algorithm, preset, grid)
    else:
        budget = Budget.checked(episodes=episodes, steps=steps)
    return Experiment.checked(env=name, grid=grid, arms=[arm], seeds=_seed_list(seeds), budget=budget)


def run(
    experiment: File | Mapping[str, Any], *, progress: Progress = None, curves: bool = False, stop_at: int | None = None
) -> list[Run]:
    """Train every arm of an experiment: a TOML file, or a dictionary with the same keys. Gives a run for each.

    `stop_at` pauses it at that step, with its budget and schedules as they are.
    """
    plan = from_document(experiment) if isinstance(experiment, Mapping) else read_toml(Path(experiment))
    return _warned(finish(started(plan, curves), progress, stop_at=stop_at))


def save(runs: Iterable[Run], path: File | None = None, *, name: str = "", note: str = "") -> Path:
    """Write arms of one experiment to one file, or without a path among the app's saved runs. Gives the path."""
    (lockstep, arms), label = _arms_of(runs), Label.checked(name=name, note=note)
    target = store.new_path() if path is None else Path(path).expanduser()
    saved_run.save(lockstep, target, label, arms)
    return target


def load(path: File, env: EnvLike | None = None) -> Any:
    """A saved `Run`, or a list with one for each arm if it has several. `env` is the function that made its world."""
    runs = load_arms(path, env)
    return runs if len(runs) > 1 else runs[0]


def load_arms(path: File, env: EnvLike | None = None) -> list[Run]:
    with saved_run.opened(Path(path).expanduser()) as saved:
        lockstep = saved.restore(None if env is None else identify(env)[0])
    lockstep.close()
    return _runs_of(lockstep)


def resume(
    runs: Iterable[Run], *, episodes: int | None = None, steps: int | None = None, progress: Progress = None
) -> list[Run]:
    """New runs that go on from arms of one experiment, to the end of its budget plus these episodes or steps."""
    return _warned(finish(reopened(runs, episodes, steps), progress))


def reopened(runs: Iterable[Run], episodes: int | None, steps: int | None) -> Lockstep:
    """A copy of these arms that is ready to go on, with so much more budget."""
    more = None if episodes is None and steps is None else Budget.checked(episodes=episodes, steps=steps)
    lockstep = run_state.restore(run_state.capture(*_arms_of(runs)))
    if lockstep.finished and not more:
        lockstep.close()
        raise ValueError("This run has spent its budget. Give further episodes or steps.")
    run_state.carry_on(lockstep, more)
    return lockstep


def run_experiment(experiment: Experiment, progress: Progress = None, curves: bool = False) -> list[Run]:
    """Train every arm to the end, replaying the experiment's changes. Gives a run per arm."""
    return finish(started(experiment, curves), progress)


def started(experiment: Experiment, curves: bool) -> Lockstep:
    return LiveRun(experiment, draws=False) if curves else Lockstep(experiment)


def finish(
    lockstep: Lockstep, progress: Progress, safeguard: Safeguard | None = None, stop_at: int | None = None
) -> list[Run]:
    """Train to the end. If it stops early, the log says where its work is, unless the caller brought the safeguard."""
    with closing(lockstep):
        if stop_at is not None and not (isinstance(stop_at, Integral) and stop_at >= 0):
            raise ValueError(f"stop_at = {stop_at!r} is not allowed: give a step, from 0.")
        used = safeguard or Safeguard()
        try:
            used.train(lockstep, _CHUNK_SECONDS, progress, inf if stop_at is None else stop_at)
        except BaseException as error:
            if used.report and not safeguard:
                report = used.report + "\nrlcore.load opens it, and resume goes on from there." * bool(used.kept)
                logging.getLogger(__name__).warning("Training stopped. %s", report)
                error.add_note(report)
            raise
        run_state.dismiss_workers(lockstep)
    return _runs_of(lockstep)


def _warned(runs: list[Run]) -> list[Run]:
    for notice in (notice for each in runs for notice in each.notices):
        warnings.warn(notice, RuntimeWarning, stacklevel=3)
    return runs


def _data_frame(columns: dict[str, np.ndarray]) -> "pd.DataFrame":
    import pandas as pd

    return pd.DataFrame(columns, copy=False)


def _runs_of(lockstep: Lockstep) -> list[Run]:
    runs = [Run.of(lockstep, arm) for arm in range(len(lockstep.learners))]
    for each in runs:
        each._lockstep = lockstep
    return runs


def _arms_of(given: Iterable[Run]) -> tuple[Lockstep, list[int]]:
    runs = list(given) if isinstance(given, Iterable) else [given]
    origins = {getattr(each, "_lockstep", None) for each in runs}
    if len(origins) != 1 or (lockstep := origins.pop()) is None:
        raise ValueError("Give runs from one call of train, run, load or resume. Others need a call of their own.")
    return lockstep, list(dict.fromkeys(lockstep.learners.index(each._learner) for each in runs))


def _seed_list(seeds: Any) -> tuple[int, ...]:
    if isinstance(seeds, Integral) and 1 <= int(seeds) <= MAX_SEEDS:
        return tuple(range(seeds))
    if isinstance(seeds, Iterable) and not isinstance(seeds, str):
        return tuple(listed("seeds", seeds, MAX_SEEDS))
    raise ValueError(f"seeds = {seeds!r} is not allowed: give a count from 1 to {MAX_SEEDS:,}, or a list of seeds.")
