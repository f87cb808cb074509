"""The engine behind RL Playground: train, solve and compare reinforcement learning methods."""

from collections.abc import Sequence
from functools import partial
from importlib import import_module
from typing import TYPE_CHECKING, Any

import gymnasium as gym

from rlcore.algorithms import ALGORITHMS
from rlcore.core.grid import Grid
from rlcore.core.mdp import Mdp
from rlcore.core.model import TrainingError
from rlcore.envs.builtin.bandit import bandit as bandit_table
from rlcore.envs.catalogue import ENVIRONMENTS
from rlcore.envs.environment import EnvLike, Factory, identify, open_environment
from rlcore.envs.table import TableEnv

if TYPE_CHECKING:
    from rlcore.analysis.exact import Solution, solve
    from rlcore.api.train import Run, baseline, load, resume, run, save, train
    from rlcore.api.tune import TunedRun, tune
    from rlcore.exports import compare, export, plot
    from rlcore.plugins.baselines import add_baseline
    from rlcore.plugins.catalogue import add_algorithm, add_environment
    from rlcore.sweeps.running import sweep

# These load on first use: they bring in pandas and Numba, which a worker process would otherwise wait for.
_LATE = {
    "rlcore.analysis.exact": ("Solution", "solve"),
    "rlcore.plugins.baselines": ("add_baseline",),
    "rlcore.plugins.catalogue": ("add_algorithm", "add_environment"),
    "rlcore.exports": ("compare", "export", "plot"),
    "rlcore.api.tune": ("TunedRun", "tune"),
    "rlcore.sweeps.running": ("sweep",),
    "rlcore.api.train": ("Run", "baseline", "load", "resume", "run", "save", "train"),
}

__all__ = [
    "Grid",
    "Mdp",
    "Run",
    "Solution",
    "TrainingError",
    "TunedRun",
    "add_algorithm",
    "add_baseline",
    "add_environment",
    "algorithms",
    "bandit",
    "baseline",
    "compare",
    "environments",
    "export",
    "load",
    "make",
    "plot",
    "resume",
    "run",
    "save",
    "solve",
    "sweep",
    "train",
    "tune",
]


def __getattr__(name: str) -> Any:
    for module, names in _LATE.items():
        if name in names:
            return getattr(import_module(module), name)
    raise AttributeError(f"module 'rlcore' has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})


def algorithms() -> dict[str, str]:
    """Each algorithm's name and description."""
    return {name: algorithm.summary for name, algorithm in ALGORITHMS.items()}


def environments() -> dict[str, str]:
    """Each built-in environment's name and description."""
    return {name: environment.summary for name, environment in ENVIRONMENTS.items()}


def make(env: EnvLike) -> gym.Env[Any, Any]:
    """Any environment as a Gymnasium environment."""
    return open_environment(*identify(env)).make()


def bandit(means: Sequence[float], noise: float = 1.0) -> Factory:
    """A k-armed bandit with these mean rewards, to pass as an environment. `noise` is their standard deviation."""
    return partial(TableEnv, bandit_table(means, noise))
