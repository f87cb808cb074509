"""`rlcore.tune` on one core, with its time limit on the processor's clock."""

import time
from importlib import import_module

from benchmarks.suite.method import Task
from benchmarks.suite.ours import _greedy
from benchmarks.tuning.method import Found
from rlcore.api.tune import run_tuning
from rlcore.deep.spec import SEED_SET
from rlcore.tuning.search import Search
from rlcore.tuning.tuning import Tuning


def search(task: Task, seed: int, seconds: float) -> Found:
    import_module(SEED_SET.partition(":")[0])
    began = time.process_time()
    run = run_tuning(Search(Tuning(env=task.make, seconds=seconds, seed=seed)), began, 1, clock=time.process_time)
    return Found(_greedy(run.agent()), run.algorithm, len(run.trials), time.process_time() - began)
