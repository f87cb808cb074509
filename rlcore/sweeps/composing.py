"""From the arguments of a call or a command to a sweep, and from a sweep back to its command."""

import shlex
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from numbers import Integral
from os import PathLike
from pathlib import Path
from typing import Any

from rlcore.algorithms.presets import preset_settings
from rlcore.core.experiment import MAX_SEEDS, Experiment
from rlcore.core.model import listed
from rlcore.envs.catalogue import ENVIRONMENTS
from rlcore.envs.environment import EnvLike, identify, preset_name
from rlcore.plugins.catalogue import name_of, own_code
from rlcore.storage.documents import Document, from_document, to_document
from rlcore.storage.sharing import read_toml
from rlcore.storage.typed_values import flag
from rlcore.sweeps.sweep import Sweep
from rlcore.sweeps.varying import spell

DEFAULT_SEEDS = 8
BASE_FILE = "experiment.toml"

Subject = str | PathLike[str] | type | Sequence[str | type]  # algorithms, or an experiment's file


def base_experiment(
    subject: Subject,
    env: EnvLike | None,
    varied: Collection[str],
    settings: Mapping[str, Any],
    seeds: int | Iterable[int] | None = None,
    episodes: int | None = None,
    steps: int | None = None,
) -> Experiment:
    """From algorithms and an environment, or from an experiment file. The other arguments override their values."""
    if both := [name for name in varied if name in settings]:
        raise ValueError(f"{both[0]} is both varied and given one value. Leave one of the two out.")
    if env is not None and not isinstance(subject, PathLike):
        source, grid = identify(env)
        names = subject.replace(",", " ").lower().split() if isinstance(subject, str) else subject
        names = [names] if isinstance(names, type) else names
        arms = [_preset_arm(name_of(name), preset_name(source), varied) for name in names]
        document: Document = {"world": "", "grid": grid and grid.model_dump(), "arms": arms, "seeds": DEFAULT_SEEDS}
    elif env is None and isinstance(subject, str | PathLike) and Path(subject).suffix.lower() == ".toml":
        experiment = read_toml(Path(subject))
        source, document = experiment.env, to_document(experiment)
    else:
        raise ValueError("A sweep takes algorithms and an environment, such as sarsa and cliff, or one .toml file.")
    document["arms"] = [{**arm, **settings} for arm in document["arms"]]
    if seeds is not None:
        given = listed("seeds", seeds, MAX_SEEDS) if isinstance(seeds, Iterable) else seeds
        document |= {"seeds": int(given) if isinstance(given, Integral) else given, "first_seed": 0}
    if episodes is not None or steps is not None:
        document |= {"episodes": episodes, "steps": steps}
    return from_document(document, source)


def _preset_arm(algorithm: str, environment: str | None, varied: Collection[str]) -> Document:
    """Stating the varied settings gives them their meaning in `train`: a rate given alone stays constant."""
    return {"algorithm": algorithm} | {
        name: value for name, value in preset_settings(algorithm, environment) if name in varied
    }


def command_line(sweep: Sweep) -> str:
    """The command that gives the same numbers. Where flags cannot describe the base, it reads `BASE_FILE`."""
    words = ["rlcore", "sweep", *(_base_as_flags(sweep) or [BASE_FILE])]
    for code in own_code(sweep.base):
        words += [code.option, code.reference]
    for varied in sweep.varied:
        words += ["--vary", str(varied)]
    for name in ("score", "random", "random_seed"):
        if (value := getattr(sweep, name)) != Sweep.model_fields[name].default:
            words += [flag(name), str(value)]
    return shlex.join(words)


def _base_as_flags(sweep: Sweep) -> list[str] | None:
    base, point = sweep.base, sweep.points()[0]
    if not isinstance(base.env, str) or base.env not in ENVIRONMENTS or base.grid != ENVIRONMENTS[base.env].grid:
        return None
    if base.seeds != tuple(range(len(base.seeds))) or any(arm.label for arm in base.arms):
        return None
    algorithms = ",".join(arm.algorithm for arm in base.arms)
    flags: dict[str, Any] = {}
    with suppress(ValueError):  # a setting that not every arm has
        for _ in range(3):  # one flag can move another setting, which then needs a flag too
            built = base_experiment(algorithms, base.env, sweep.names, flags)
            pairs = zip(sweep.arms_at(point), built.arms, strict=True)
            differing = {
                name: value
                for wanted, got in pairs
                for name, value in wanted.settings
                if name not in sweep.names and value != getattr(got.settings, name)
            }
            if not differing:
                flags |= {"seeds": len(base.seeds), **base.budget.model_dump(exclude_none=True)}
                return [algorithms, base.env, *(word for pair in flags.items() for word in _option(*pair))]
            flags |= differing
    return None


def _option(name: str, value: Any) -> list[str]:
    text = spell(value).replace("x", ",") if isinstance(value, tuple) else spell(value)
    return [f"{flag(name)}={text}"] if text.startswith("-") else [flag(name), text]
