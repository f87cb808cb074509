"""Running a sweep to its end, and `sweep`, which does that from Python."""

import warnings
from collections.abc import Callable, Iterable, Mapping
from contextlib import ExitStack, closing
from numbers import Integral
from os import PathLike
from pathlib import Path
from typing import Any

import loky  # type: ignore[import-untyped]
import pandas as pd

from rlcore.core.experiment import Experiment
from rlcore.envs.environment import EnvLike
from rlcore.sweeps.cluster import RayPool, require_cluster
from rlcore.sweeps.jobs import Plan
from rlcore.sweeps.journal import Journal, resumed_plan
from rlcore.sweeps.pool import Pool, run_tasks
from rlcore.sweeps.request import Request, Subject
from rlcore.sweeps.results import Results
from rlcore.sweeps.sweep import Sweep
from rlcore.sweeps.varying import varied_from
from rlcore.sweeps.workers import LocalPool

MAX_CORES = 4096


def sweep(
    algorithms: Subject,
    env: EnvLike | None = None,
    *,
    vary: Mapping[str, Any],
    score: str = "mean",
    random: int | None = None,
    random_seed: int = 0,
    seeds: int | Iterable[int] | None = None,
    episodes: int | None = None,
    steps: int | None = None,
    by_seed: bool = False,
    cores: int | None = None,
    journal: str | PathLike[str] | None = None,
    ray: str | None = None,
    progress: Callable[[float], object] | None = None,
    **settings: Any,
) -> pd.DataFrame:
    """Score one to four algorithms, or those of an experiment's TOML file, at many values of one or two settings.

    `vary` maps each setting to its values, or to a range such as "0.1..1:10" or "1e-4..1e-2:5:log". `random=n` draws
    n points in place of the grid. `score` is "mean", "final" or "greedy". It returns a row per algorithm and point,
    with the mean score over the seeds and its 95 % interval, or with `by_seed` a row per run.
    """
    if not isinstance(vary, Mapping):
        raise ValueError('vary maps settings to their values, such as {"alpha": [0.1, 0.5, 1]}.')
    request = Request(algorithms, env, vary, settings, seeds, episodes, steps)
    varied = [varied_from(name, values) for name, values in vary.items()]
    choices = {"varied": varied, "score": score, "random": random, "random_seed": random_seed}
    plan, _ = plan_of(request, choices, [Path(journal)] if journal else [])
    results = run_sweep(plan, cores, Path(journal) if journal else None, ray, progress)
    if complaints := results.complaints():
        warnings.warn(f"{complaints[0]} Points with a problem: {len(complaints):,}.", RuntimeWarning, stacklevel=2)
    return results.table(by_seed)


def plan_of(request: Request, choices: Mapping[str, Any], journals: Iterable[Path]) -> tuple[Plan, Path | None]:
    """That of the first of these journals that the request began, or else a new one. `choices` are a `Sweep`'s."""

    def sweep_of(base: Experiment) -> Sweep:
        return Sweep.checked(base=base, **choices)

    for path in journals:
        if plan := resumed_plan(path, request, sweep_of):
            return plan, path
    return Plan(sweep_of(request.experiment())), None


def run_sweep(
    plan: Plan,
    cores: int | None = None,
    journal: Path | None = None,
    ray: str | None = None,
    progress: Callable[[float], object] | None = None,
) -> Results:
    """Do every job that the journal does not hold already."""
    require_workers(cores, ray)
    results, report = Results(plan), progress or (lambda share: None)
    with ExitStack() as stack:
        kept = stack.enter_context(closing(Journal(journal, plan))) if journal else None
        for number, outcome in kept.earlier.items() if kept else ():
            results.add(number, outcome)
        report(results.progress)
        pending = results.pending
        if ray:
            pool: Pool = RayPool(ray, cores, queues=True)
        else:
            pool = LocalPool(min(cores or loky.cpu_count(), len(pending)), plan.releases_gil)
        for number, outcome in run_tasks(stack.enter_context(closing(pool)), plan.tasks(pending)):
            if kept:
                kept.add(number, outcome)
            results.add(number, outcome)
            report(results.progress)
    return results


def require_workers(cores: int | None, ray: str | None) -> None:
    if cores is not None and not (isinstance(cores, Integral) and 1 <= cores <= MAX_CORES):
        raise ValueError(f"cores = {cores!r} is not allowed: give 1 to {MAX_CORES:,}, or leave it out to use them all.")
    if ray is not None:
        require_cluster(ray)
