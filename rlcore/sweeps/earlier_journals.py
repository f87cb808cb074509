"""Journals of formats 1 and 2, which hold only a digest of their sweep and not its settings.

To resume one, the sweep is built on the presets of each release that wrote them, until the digest agrees.
`earlier_presets.json.xz` has those by release, algorithm and environment. It never needs another entry.
"""

import json
import lzma
import math
from collections.abc import Iterator
from functools import cache
from hashlib import sha256
from importlib.resources import files
from typing import Any

from rlcore.core.algorithm import ALGORITHMS
from rlcore.core.experiment import Arm, Experiment
from rlcore.envs.builtin.extras import is_atari
from rlcore.envs.catalogue import OWN_MAP
from rlcore.envs.environment import open_environment, preset_name
from rlcore.envs.presets import preset_source
from rlcore.envs.spaces.numbering import number_space
from rlcore.storage.documents import Document, to_document
from rlcore.sweeps.jobs import Plan, own_sources
from rlcore.sweeps.request import restated, stated
from rlcore.sweeps.sweep import Sweep

Release = dict[str, dict[str, Document]]
_OWN_ALGORITHM = "(own)"  # its rows have the environment's γ and episodes
_UNNAMED = ("(vector)", "(numbered)", "(continuous)", "(numbered-continuous)")  # rows for users' environments


@cache
def _releases() -> list[Release]:
    """From the earliest."""
    packed = files(__package__).joinpath("earlier_presets.json.xz").read_bytes()
    return list(json.loads(lzma.decompress(packed)).values())


def earlier_presets(experiment: Experiment) -> Iterator[Document]:
    """Whatever those releases may have given its algorithms in its environment."""
    name = preset_source(preset_name(experiment.env))[0]
    for release in _releases():
        if not all(arm.algorithm in release or ALGORITHMS[arm.algorithm].plugin for arm in experiment.arms):
            continue
        for row in [name] if name in release[_OWN_ALGORITHM] else ["(atari)"] if is_atari(name) else _UNNAMED:
            arms = [_preset(release, arm, row) for arm in experiment.arms]
            budget = max([arm.pop("budget") for arm in arms], key=lambda each: each.get("steps", 0))
            yield {"format": 1, "arms": arms, **budget}
            if "episodes" in budget and (episodes := _episodes_by_size(experiment, row)):
                yield {"format": 1, "arms": arms, "episodes": episodes}


def earlier_splits(sweep: Sweep) -> list[list[int]]:
    """The seeds in a job of each arm, if the environment's transition table was known at the time, and if not."""
    base = sweep.base
    compiled = min(math.ceil(len(sweep.points()) * len(base.arms) * len(base.seeds) / 48), 100)
    return [[compiled if ALGORITHMS[arm.algorithm].tabular else 4 for arm in base.arms], [4] * len(base.arms)]


def earlier_digest(plan: Plan, version: int) -> str:
    """It covers the settings that there were when this format was written."""
    sweep, document = plan.sweep, to_document(plan.sweep.base)
    document |= _as_stated_then(sweep.base, version)
    jobs = [(job.point, job.arm, job.seeds.start) for job in plan.jobs]
    decisive = [document, sweep.names, plan.points, sweep.score, jobs, own_sources(sweep.base)]
    return sha256(json.dumps(decisive, sort_keys=True).encode()).hexdigest()


def could_be_stated(experiment: Experiment, version: int) -> bool:
    """Whether it leaves alone every setting that was added since, which the digest cannot cover."""
    return restated(experiment, _as_stated_then(experiment, version)) == experiment


def _as_stated_then(experiment: Experiment, version: int) -> Document:
    release, part = _releases()[0 if version == 1 else -1], stated(experiment)
    for arm in part["arms"]:
        if rows := release.get(arm["algorithm"]):
            for name in arm.keys() - {"algorithm", "label", *rows[OWN_MAP]}:
                del arm[name]
    return part | {"format": 1}


def _preset(release: Release, arm: Arm, row: str) -> dict[str, Any]:
    if not (plugin := ALGORITHMS[arm.algorithm].plugin):
        return {"algorithm": arm.algorithm, **release[arm.algorithm][row]}
    gamma = plugin.defaults.get("gamma", release[_OWN_ALGORITHM][row]["gamma"])
    budget = release[_OWN_ALGORITHM if plugin.numbers_states else "dqn"][row]["budget"]
    return {"algorithm": arm.algorithm, "gamma": gamma, "budget": budget}


def _episodes_by_size(experiment: Experiment, row: str) -> int | None:
    if row == OWN_MAP and experiment.grid:
        return max(1000, 10 * math.prod(experiment.grid.shape))
    if row.startswith("(numbered") and (states := number_space(open_environment(experiment.env).observation_space)):
        return min(max(25 * states.size, 1000), 5000)
    return None
