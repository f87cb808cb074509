"""Roughly how much memory a run takes, so that one too large can be refused before it takes any."""

from itertools import pairwise
from math import prod
from typing import Any

from rlcore.envs.world import World, open_world
from rlcore.runs import rewind
from rlcore.runs.lockstep import Lockstep
from rlcore.runs.watched import WatchedRun
from rlcore.spec import history
from rlcore.spec.algorithms import ALGORITHMS
from rlcore.spec.experiment import Arm, Experiment
from rlcore.spec.worlds import is_atari

_BYTES_PER_POINT = 80
_PASSES = 8  # arrays of each layer's size that an update holds at once


def bytes_to_build(experiment: Experiment) -> int:
    """For its learners as they begin. A replay or a rollout takes no memory until it fills."""
    world = open_world(experiment.env, experiment.grid)
    return len(experiment.seeds) * sum(_bytes_of_arm(arm, world) for arm in experiment.arms)


def bytes_to_keep(experiment: Experiment, run: Lockstep) -> int:
    """With its replays, its history and its timeline full, and its workers running."""
    seeds, budget = len(experiment.seeds), experiment.budget
    rows = min(seeds * (budget.episodes or budget.steps or 0), history.MAX_ROWS)
    growing = sum(learner.memory_bytes + _bytes_of_history(learner.history, rows) for learner in run.learners)
    timeline = rewind.bytes_when_full(run) if isinstance(run, WatchedRun) else 0
    return bytes_to_build(experiment) + growing + timeline


def _bytes_of_history(kept: history.History, rows: int) -> int:
    """Once its episodes share rows, it grows no more."""
    return kept.rows.nbytes if kept.bin_size > 1 else rows * history.ROW.itemsize


def _bytes_of_arm(arm: Arm, world: World) -> int:
    family, settings = ALGORITHMS[arm.algorithm].family, dict[str, Any](arm.settings)
    if family in ("planning", "own"):
        return 0
    if family in ("prediction", "control"):
        values = prod(numbering.size for numbering in world.numberings())
        tables = values * (72 if "planning_steps" in settings else 32) + 16 * settings.get("max_wait", 0)
        return tables + 500 * _BYTES_PER_POINT + (0 if world.table else _bytes_of_environment(world))
    inputs = len(world.table.legal) if world.table else 1
    actions = getattr(world.action_space, "n", 2)
    widths = [*settings.get("hidden", ()), int(actions) * (settings["atoms"] if settings.get("categorical") else 1)]
    weights = sum(a * b for a, b in pairwise([inputs, *widths]))
    numbers = weights * (8 + settings.get("population", 0)) + _PASSES * (settings.get("batch_size") or 1) * sum(widths)
    return 4 * numbers + settings.get("n_envs", 1) * _bytes_of_environment(world)


def _bytes_of_environment(world: World) -> int:
    """Each of Gymnasium's grids builds its own table, and each Atari game is an emulator."""
    if is_atari(world.gym_id or ""):
        return 5_000_000
    return 20_000 + (250 * world.table.legal.size if world.table and world.gym_id else 0)
