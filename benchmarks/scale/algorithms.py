"""Every algorithm, through `rlcore.train`."""

from collections.abc import Iterator
from functools import partial

import rlcore
from benchmarks.maps import open_map
from benchmarks.scale.timing import Row, row, table, timed
from rlcore.core.algorithm import ALGORITHMS

SMALL_MAP, LARGE_MAP = open_map(32), open_map(100)
_STEPS = {"continuous": 300, "genetic": 3000}


def tables() -> Iterator[str]:
    yield "`rlcore.train` with the preset: one seed and 100,000 steps on an open 32×32 map. The larger map is 100×100."
    yield "Seeds share the cores. A test counts the entries that a step touches. A planner runs until it"
    yield "converges. Values spread by one cell a sweep, so the larger map can take three times the sweeps as well:"
    yield "each planner's second row is its time divided by its sweeps."
    rows = (each for name, algorithm in ALGORITHMS.items() if algorithm.tabular for each in _table_rows(name))
    yield from table(["Algorithm", "Usual", "Cells", "Seeds", "Steps"], rows)


def _table_rows(name: str) -> Iterator[Row]:
    plans = ALGORITHMS[name].family == "planning"
    train = partial(rlcore.train, name, env=SMALL_MAP, steps=None if plans else 100_000)
    first, on_more_cells = train(), partial(train, env=LARGE_MAP)
    if not plans:
        yield row(f"`{name}`", *timed(train, on_more_cells, partial(train, seeds=10), partial(train, steps=1_000_000)))
        return
    (usual, large), (few, many) = timed(train, on_more_cells), (run._learner.clock for run in (first, on_more_cells()))
    yield row(f"`{name}`, {few:,} and {many:,} sweeps", usual, large, None, None)
    yield row(f"`{name}`, for 100 of them", 100 * usual / few, 100 * large / many, None, None)


def networks() -> Iterator[str]:
    yield "`rlcore.train` with the preset, one seed, and `learning_starts=64` where there is a replay buffer:"
    yield "1,024 steps of CartPole (3,000 for `genetic`), or 300 of Pendulum. `a3c` and `dppo` start workers each time."
    rows = (_network_row(name) for name, algorithm in ALGORITHMS.items() if not algorithm.tabular)
    yield from table(["Algorithm", "Usual", "Seeds", "Steps"], rows)


def _network_row(name: str) -> Row:
    family, fields = ALGORITHMS[name].family, ALGORITHMS[name].settings.model_fields
    steps = _STEPS.get(name, _STEPS.get(family, 1024))
    settings = {"learning_starts": 64} if "learning_starts" in fields else {}
    env = "Pendulum-v1" if family == "continuous" else "CartPole-v1"
    train = partial(rlcore.train, name, env, steps=steps, **settings)
    if family != "parallel":
        train()  # for its imports
    return row(f"`{name}`", *timed(train, partial(train, seeds=10), partial(train, steps=10 * steps)))
