"""Training from Python: `train`, the `Run` it returns, and saving, loading and resuming that."""

import logging
import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import closing
from inspect import isfunction
from math import inf
from numbers import Integral
from os import PathLike
from pathlib import Path
from typing import Any, Self

from rlcore.algorithms.presets import preset_budget, preset_settings
from rlcore.api.interruptions import Safeguard
from rlcore.api.new_settings import change_settings, for_each_arm
from rlcore.core.algorithm import find_algorithm
from rlcore.core.experiment import MAX_SEEDS, RANDOM, Arm, Budget, Experiment, Seeds
from rlcore.core.learner import Learner
from rlcore.core.model import Model, listed
from rlcore.core.settings import Values
from rlcore.envs.environment import EnvLike, identify, preset_name
from rlcore.plugins.baselines import Policy
from rlcore.plugins.catalogue import name_of
from rlcore.storage import run_state, saved_run, store
from rlcore.storage.about import Label
from rlcore.storage.documents import from_document
from rlcore.storage.sharing import read_toml
from rlcore.training.baseline import Baseline
from rlcore.training.live_run import LiveRun
from rlcore.training.lockstep import Lockstep
from rlcore.training.results import RunResults

Progress = Callable[[float], object] | None  # called with the fraction done
File = str | PathLike[str]

_CHUNK_SECONDS = 0.1  # how long Ctrl-C or a progress bar may have to wait


class _SeedList(Model):
    seeds: Seeds


class Run(RunResults):
    """One algorithm, trained on one or more seeds: its results, and the means to plot, export, save and resume it."""

    _lockstep: Lockstep
    _learner: Learner

    @classmethod
    def of(cls, lockstep: Lockstep, arm: int) -> Self:
        run = super().of(lockstep, arm)
        run._lockstep, run._learner = lockstep, lockstep.learners[arm]
        return run

    def plot(self, kind: str = "returns") -> Any:
        """Its learning curve as a Plotly figure: "returns", or episode "lengths"."""
        from rlcore.exports import plot  # on first use: it loads pandas and Matplotlib

        return plot(self, kind)

    def export(self, path: File, kind: str | None = None, **options: Any) -> Path:
        """Write a table, a figure, a GIF or a policy, as `rlcore.export` does."""
        from rlcore.exports import export

        return export(self, path, kind, **options)

    def save(self, path: File | None = None, *, name: str = "", note: str = "") -> Path:
        """Write it to a file, or with no path to the app's saved runs. Returns the path."""
        return save([self], path, name=name, note=note)

    def resume(
        self, *, episodes: int | None = None, steps: int | None = None, progress: Progress = None, **settings: Any
    ) -> "Run":
        """A new run that continues this one with these settings, to the end of its budget plus the given one."""
        return resume([self], episodes=episodes, steps=steps, progress=progress, **settings)[0]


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
    """Train one algorithm. The environment's preset supplies whatever is not given.

    `seeds=n` means 0 … n − 1. `episodes` and `steps` are per seed. `progress` is called with the fraction done.
    `curves` also records every curve that the app plots, for a run that will be saved. It does not affect training.
    """
    experiment = single_arm(algorithm, env, seeds, episodes, steps, settings)
    return _warned(run_experiment(experiment, progress, curves))[0]


def baseline(policy: Policy, env: EnvLike, *, seeds: int | Iterable[int] = 1) -> Baseline:
    """ "random", or a function from observation to action, in an environment. It is evaluated as a run is."""
    if not (isinstance(policy, str) or callable(policy)):
        raise ValueError(f'A baseline is "random" or a function, not a {type(policy).__name__}.')
    made = Baseline(policy, *identify(env), _SeedList.checked(seeds=_seed_list(seeds)).seeds)
    made.agent(0)  # a name that is unknown fails here
    return made


def single_arm(
    algorithm: str | type,
    env: EnvLike,
    seeds: int | Iterable[int],
    episodes: int | None,
    steps: int | None,
    settings: Mapping[str, Any],
) -> Experiment:
    """The experiment that `train` runs."""
    if algorithm == RANDOM or isfunction(algorithm):
        raise ValueError("A fixed policy learns nothing. Give it to rlcore.compare, rlcore.baseline or --compare-with.")
    algorithm = name_of(algorithm)
    plans = find_algorithm(algorithm).plans
    name, grid = identify(env)
    preset = preset_name(name)
    arm = Arm(algorithm=algorithm, settings=preset_settings(algorithm, preset).revised(**settings))
    if plans and episodes is not None:
        raise ValueError(f"{algorithm} plays no episodes. It runs until it converges, or for `steps` sweeps.")
    if episodes is None and steps is None:
        budget = preset_budget(algorithm, preset, grid)
    else:
        budget = Budget.checked(episodes=episodes, steps=steps)
    return Experiment.checked(env=name, grid=grid, arms=[arm], seeds=_seed_list(seeds), budget=budget)


def run(
    experiment: File | Mapping[str, Any], *, progress: Progress = None, curves: bool = False, stop_at: int | None = None
) -> list[Run]:
    """Train every algorithm in an experiment: a TOML file, or a dictionary with its keys. Returns a run for each.

    `stop_at` stops at that step, without changing the budget or the schedules.
    """
    plan = from_document(experiment, None, Path()) if isinstance(experiment, Mapping) else read_toml(Path(experiment))
    return _warned(finish(started(plan, curves), progress, stop_at=stop_at))


def save(runs: Iterable[Run], path: File | None = None, *, name: str = "", note: str = "") -> Path:
    """Write runs of one experiment to one file, or with no path to the app's saved runs. Returns the path."""
    (lockstep, arms), label = _arms_of(runs), Label.checked(name=name, note=note)
    target = store.new_path() if path is None else Path(path).expanduser()
    saved_run.save(lockstep, target, label, arms)
    return target


def load(path: File, env: EnvLike | None = None) -> Any:
    """A saved `Run`, or a list if the file holds several. `env` is the function that made its environment, if any."""
    runs = load_arms(path, env)
    return runs if len(runs) > 1 else runs[0]


def load_arms(path: File, env: EnvLike | None = None) -> list[Run]:
    with saved_run.opened(Path(path).expanduser()) as saved:
        lockstep = saved.restore(None if env is None else identify(env)[0])
    lockstep.close()
    return _runs_of(lockstep)


def resume(
    runs: Iterable[Run],
    *,
    episodes: int | None = None,
    steps: int | None = None,
    progress: Progress = None,
    **settings: Any,
) -> list[Run]:
    """New runs that continue runs of one experiment, to the end of its budget plus these episodes or steps.

    `settings` apply from here on, to each run that has them. Only live ones can change.
    """
    lockstep, arms = _arms_of(runs)
    given = for_each_arm(settings, [lockstep.current.arms[arm].settings for arm in arms])
    return _warned(finish(reopened([Run.of(lockstep, arm) for arm in arms], episodes, steps, given), progress))


def reopened(runs: Iterable[Run], episodes: int | None, steps: int | None, settings: Sequence[Values]) -> Lockstep:
    """A copy of these runs that is ready to continue, with more budget and with each arm's new settings."""
    more = None if episodes is None and steps is None else Budget.checked(episodes=episodes, steps=steps)
    lockstep = run_state.restore(run_state.capture(*_arms_of(runs)))
    try:
        change_settings(lockstep, settings)  # first, since a planner that has converged goes on with another γ
        if lockstep.finished and not more:
            raise ValueError("This run has spent its budget. Give further episodes or steps.")
    except ValueError:
        lockstep.close()
        raise
    run_state.carry_on(lockstep, more)
    return lockstep


def run_experiment(experiment: Experiment, progress: Progress = None, curves: bool = False) -> list[Run]:
    """Train every arm to the end, replaying the experiment's changes. Returns a run for each arm."""
    return finish(started(experiment, curves), progress)


def started(experiment: Experiment, curves: bool) -> Lockstep:
    return LiveRun(experiment, draws=False) if curves else Lockstep(experiment)


def finish(
    lockstep: Lockstep, progress: Progress, safeguard: Safeguard | None = None, stop_at: int | None = None
) -> list[Run]:
    """Train to the end. If it stops early, log where it was saved, unless the caller passed its own safeguard."""
    with closing(lockstep):
        if stop_at is not None and not (isinstance(stop_at, Integral) and stop_at >= 0):
            raise ValueError(f"stop_at = {stop_at!r} is not allowed: give a step, from 0.")
        used = safeguard or Safeguard()
        try:
            used.train(lockstep, _CHUNK_SECONDS, progress, inf if stop_at is None else stop_at)
        except BaseException as error:
            if used.report and not safeguard:
                report = used.report + "\nrlcore.load opens it, and resume continues from there." * bool(used.kept)
                logging.getLogger(__name__).warning("Training stopped. %s", report)
                error.add_note(report)
            raise
        run_state.stop_workers(lockstep)
    return _runs_of(lockstep)


def _warned(runs: list[Run]) -> list[Run]:
    for notice in (notice for each in runs for notice in each.notices):
        warnings.warn(notice, RuntimeWarning, stacklevel=3)
    return runs


def _runs_of(lockstep: Lockstep) -> list[Run]:
    return [Run.of(lockstep, arm) for arm in range(len(lockstep.learners))]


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
