"""The memory of a tabular run that a page shows at full speed."""

import tracemalloc
from collections.abc import Iterator
from contextlib import closing
from time import process_time

from benchmarks.scale.algorithms import LARGE_MAP
from benchmarks.scale.timing import Row, table
from rlcore.core import history
from rlcore.live.controls import Controls
from rlcore.live.resources.quotas import Allocation
from rlcore.live.session import Session
from rlcore.live.views import rewind
from rlcore.storage.documents import from_document
from rlcore.tabular.curves import MAX_POINTS, POINT

_SECONDS = (1, 5, 10)
_CLIFF = {"world": "cliff", "arms": [{"algorithm": "sarsa"}]}
_MAP = {"world": "map", "grid": {"rows": list(LARGE_MAP.rows)}, "arms": [{"algorithm": "dyna-q"}]}
_RUNS = {
    "SARSA, cliff, 100 seeds, 10 million episodes": _CLIFF | {"seeds": 100, "episodes": 10**7},
    "SARSA, cliff, 100 seeds, a billion steps": _CLIFF | {"seeds": 100, "steps": 10**9},
    "Dyna-Q, 100×100, 10 million episodes": _MAP | {"episodes": 10**7},
}


def measure() -> Iterator[str]:
    whole, spared = (rows * history.ROW.itemsize / 1e6 for rows in (history.MAX_ROWS, history.SPARING_ROWS))
    yield f"A history has one row for each episode up to {whole:.0f} MB. Past that, episodes share rows, and in the app"
    yield f"it keeps {spared:.0f} MB, or {history.SPARING_ROWS_PER_SEED:,} rows a seed if that is more."
    yield f"Curves by episode take at most {MAX_POINTS * POINT.itemsize / 1000:.0f} kB a seed, and the timeline"
    yield f"{rewind.MAX_BYTES / 1e6:.0f} MB a run. Below are the megabytes allocated, by `tracemalloc`, after so much"
    yield "processor time at full speed, with a state's history and the inspector open."
    yield from table(["Run", *(f"{seconds} s" for seconds in _SECONDS)], (_row(*each) for each in _RUNS.items()))


def _row(name: str, document: dict[str, object]) -> Row:
    experiment, sizes = from_document(document), []
    Session(experiment, Allocation()).close()  # loads its kernels
    tracemalloc.start()
    with closing(Controls(Session(experiment, Allocation()))) as controls:
        controls.view_state.pick(0)
        began = process_time()
        for seconds in _SECONDS:
            while process_time() < began + seconds:
                for _ in range(25):
                    controls.train(0.004, float("inf"))
                controls.view_state.parts(playing=True, inspecting=True, guessing=False)
            sizes.append(f"{tracemalloc.get_traced_memory()[0] / 1e6:.0f}")
    tracemalloc.stop()
    return name, *sizes
