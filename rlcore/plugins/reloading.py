"""Loading a user's files again after they have been edited. Only files that were loaded before can be reloaded."""

import importlib
import linecache
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from threading import Lock
from typing import Any

import gymnasium as gym

from rlcore.core.algorithm import ALGORITHMS
from rlcore.core.experiment import Arm, Experiment
from rlcore.core.settings import Settings
from rlcore.envs.catalogue import ENVIRONMENTS
from rlcore.envs.user.scripts import Script
from rlcore.plugins.baselines import BASELINES, add_baseline
from rlcore.plugins.catalogue import ORIGINS, add_algorithm, add_environment

_RELOADING = Lock()


def training_scripts(experiment: Experiment) -> list[Script]:
    """The files of its environment and its algorithms, as they are loaded now."""
    scripts = [_environment_script(experiment.env), *(_algorithm_script(arm.algorithm) for arm in experiment.arms)]
    return list(dict.fromkeys(filter(None, scripts)))


def baseline_scripts(experiment: Experiment) -> list[Script]:
    return [BASELINES[name].script for name in experiment.baselines if name in BASELINES]


def reload(scripts: Iterable[Script]) -> None:
    """Load again all that came from those of these files that have been edited. After an error, nothing has changed."""
    with _RELOADING:
        paths = {script.path for script in scripts}
        environments = {each.reference: _environment_script(name) for name, each in ENVIRONMENTS.items()}
        algorithms = {
            each.plugin.reference: _algorithm_script(name) for name, each in ALGORITHMS.items() if each.plugin
        }
        baselines = {each.reference: each.script for each in BASELINES.values()}
        loaders: Any = (add_environment, environments), (add_algorithm, algorithms), (add_baseline, baselines)
        outdated = [
            (load, reference, script)
            for load, loaded in loaders
            for reference, script in loaded.items()
            if script and script.path in paths and script.edited_files
        ]
        current = {each.path for _, loaded in loaders for each in loaded.values() if each and not each.edited_files}
        edited = {path for *_, script in outdated for path in script.files} - current
        with _undone_by_an_error(_modules_of(edited), edited):
            for name in _modules_of(edited):
                del sys.modules[name]
            importlib.invalidate_caches()
            for load, reference, _ in outdated:
                load(reference)


def with_present_code(experiment: Experiment) -> Experiment:
    """With the settings that its algorithms take now. It is the same object unless a reload has changed those."""
    if all(type(arm.settings) is ALGORITHMS[arm.algorithm].settings for arm in experiment.arms):
        return experiment

    def updated(arms: Iterable[Arm]) -> list[Arm]:
        return [arm.but(settings=carried_over(arm.settings, ALGORITHMS[arm.algorithm].settings)) for arm in arms]

    changes = [change.but(arms=updated(change.arms)) if change.arms else change for change in experiment.changes]
    return experiment.but(arms=updated(experiment.arms), changes=changes)


def carried_over(settings: Settings, kind: type[Settings]) -> Settings:
    """As settings of another class. One at its old default takes the new default, and any other stays if it may."""
    if type(settings) is kind:
        return settings
    result = kind()
    for name, value in settings:
        if name in kind.model_fields and value != type(settings).model_fields[name].default:
            with suppress(ValueError):
                result = result.but(**{name: value})
    return result


def _environment_script(name: object) -> Script | None:
    entry = ENVIRONMENTS.get(name) if isinstance(name, str) else None
    return home if isinstance(home := getattr(entry and entry.make, "home", None), Script) else None


def _algorithm_script(name: str) -> Script | None:
    return origin[0] if isinstance(origin := ORIGINS.get(name), tuple) else None


def _modules_of(files: set[Path]) -> dict[str, Any]:
    """It reads `__dict__`, since asking a lazy module for an attribute would import it."""
    names = set(map(str, files))
    modules = list(sys.modules.items())
    return {name: each for name, each in modules if getattr(each, "__dict__", {}).get("__file__") in names}


@contextmanager
def _undone_by_an_error(modules: dict[str, Any], files: set[Path]) -> Iterator[None]:
    catalogues: list[dict[str, Any]] = [ENVIRONMENTS, ALGORITHMS, ORIGINS, BASELINES, gym.registry]
    copies = [dict(each) for each in catalogues]
    lines = {name: linecache.cache[name] for name in map(str, files) if name in linecache.cache}
    try:
        yield
    except BaseException:
        for catalogue, copy in zip(catalogues, copies, strict=True):
            for name in catalogue.keys() - copy.keys():
                del catalogue[name]
            catalogue.update(copy)
        sys.modules.update(modules)
        linecache.cache.update(lines)
        raise
