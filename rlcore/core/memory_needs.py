"""How an algorithm declares the memory that it needs. `python -m benchmarks.memory` checks the estimates."""

from collections.abc import Callable
from pkgutil import resolve_name
from typing import Any, NamedTuple

# Bytes are keyed by what a user would lower: the name of a setting, several joined by " or ", or one of these.
SEEDS, BUDGET = "the number of seeds", "the budget"
Sizes = dict[str, int]


class Workload(NamedTuple):
    """One algorithm's part of a run."""

    arm: Any  # an `Arm`, an `Environment` and a `Budget`, whose modules import this one
    environment: Any
    budget: Any
    n_seeds: int
    watched: bool  # on a page, which adds curves and a timeline
    env_bytes: int  # of one copy of the environment


class Needs(NamedTuple):
    state: Sizes  # what a saved run holds, and so what a copy of it takes
    persistent: Sizes  # what else it keeps, such as its environments
    temporary: Sizes  # what an update or a measurement takes while it lasts. Algorithms take turns
    snapshot: int  # one checkpoint of the timeline
    workers: int = 0  # its worker processes, while it has them


def estimator(name: str, **options: Any) -> Callable[[Workload], Needs]:
    """The function "module:function" with these options. It is imported on first use, since it may need torch."""
    return lambda workload: resolve_name(name)(workload, **options)
