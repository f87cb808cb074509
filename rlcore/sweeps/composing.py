"""From the arguments of a call or a command to a sweep's base experiment, and from a sweep back to its command."""

import shlex
from contextlib import suppress
from typing import Any

from rlcore.core.experiment import Experiment
from rlcore.envs.catalogue import ENVIRONMENTS
from rlcore.plugins.catalogue import own_code
from rlcore.storage.typed_values import flag
from rlcore.sweeps.request import Request
from rlcore.sweeps.sweep import Sweep
from rlcore.sweeps.varying import spell

BASE_FILE = "experiment.toml"


def base_experiment(*arguments: Any, **keywords: Any) -> Experiment:
    """That of a `Request` with these arguments, on today's presets."""
    return Request(*arguments, **keywords).experiment()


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
