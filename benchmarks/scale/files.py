"""Saving, loading, comparing and every export, from Python."""

import shutil
from collections.abc import Callable, Iterator
from functools import partial
from itertools import product
from pathlib import Path

import rlcore
from benchmarks.scale.algorithms import LARGE_MAP, SMALL_MAP
from benchmarks.scale.timing import Row, row, table, timed
from rlcore.exports.formats import FORMATS, Format
from rlcore.storage import store

Runs = list[rlcore.Run]
Job = Callable[[Runs, Path], object]


def measure() -> Iterator[str]:
    yield "Q-learning beside SARSA on a 32×32 map with a time limit of 500: 20 seeds and 500 episodes. DQN has one seed"
    yield "and 1,000 steps of CartPole. A GIF and a policy are of one agent."
    yield from table(["Job", "Usual", "Cells", "Seeds", "Episodes or steps"], _rows())


def fill_store(count: int) -> None:
    """With so many small runs in all."""
    first = rlcore.train("sarsa", "cliff").save()
    for _ in range(count - len(store.entries())):
        shutil.copy(first, store.new_path())


def _rows() -> Iterator[Row]:
    tables = [_compared(), _compared(grid=LARGE_MAP), _compared(seeds=200), _compared(episodes=5000)]
    dqn = partial(rlcore.train, "dqn", "CartPole-v1", steps=1000)
    networks = [[dqn()], None, [dqn(seeds=10)], [dqn(steps=10_000)]]
    keeping: dict[str, Job] = {"save": rlcore.save, "load": lambda _, path: rlcore.load(path)}
    for (kind, sizes), (name, job) in product({"tables": tables, "DQN": networks}.items(), keeping.items()):
        yield _row(f"`{name}`, {kind}", job, sizes)
    yield _row("`compare`", lambda runs, _: rlcore.compare(runs), tables)
    for each in FORMATS:
        sizes = networks if each.kind == "policy" else tables
        yield _row(f"{each.title}, `{each.suffix}`", partial(_export, each), sizes)


def _compared(grid: rlcore.Grid = SMALL_MAP, seeds: int = 20, episodes: int = 500) -> Runs:
    arms = [{"algorithm": "q-learning"}, {"algorithm": "sarsa"}]
    drawn = {"rows": list(grid.rows), "time_limit": 500}
    experiment = {"world": "map", "grid": drawn, "seeds": seeds, "episodes": episodes, "arms": arms}
    return rlcore.run(experiment, curves=True)


def _export(format: Format, runs: Runs, path: Path) -> None:
    rlcore.export(runs[:1] if format.seeds == "one" else runs, path.with_suffix(format.suffix), format.kind)


def _row(name: str, job: Job, sizes: list[Runs | None]) -> Row:
    jobs = [runs and partial(job, runs, store.folder() / f"{number}.rlrun") for number, runs in enumerate(sizes)]
    jobs[0]()  # for its imports
    return row(name, *timed(*jobs))
