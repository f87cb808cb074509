"""The memory that tabular methods need."""

from math import prod

from rlcore.core.algorithm import ALGORITHMS
from rlcore.core.memory_needs import SEEDS, Needs, Workload

_CURVE_BYTES = 500 * 80  # of one seed: its points, and the numbers in each


def table_needs(work: Workload, extra_bytes: int = 16, step_bytes: int = 0) -> Needs:
    """A rule keeps `extra_bytes` beside each value and its count, and `step_bytes` for each of `max_wait` steps.

    What a user's own class keeps is unknown. It counts as a table where the states can be numbered.
    """
    environment, plugin = work.environment, ALGORITHMS[work.arm.algorithm].plugin
    numbered = not plugin or plugin.numbers_states or environment.table
    values = prod(numbering.size for numbering in environment.numberings()) if numbered else 0
    table = values * (16 + extra_bytes) + (step_bytes and step_bytes * work.arm.settings.max_wait)
    environments = 0 if environment.table and not plugin else work.n_seeds * work.env_bytes
    state = {SEEDS: work.n_seeds * (table + work.watched * _CURVE_BYTES)}
    # The timeline has the first seed twice, since it also keeps it from before its latest update.
    return Needs(state, {SEEDS: environments}, {}, snapshot=2 * (10_000 + table))


def planner_needs(work: Workload) -> Needs:
    values = work.environment.require_table("Planning").legal.size
    return Needs({}, {SEEDS: 64 * values}, {}, snapshot=2000 + 16 * values)
