"""Adding a user's environments and algorithms to the catalogues, where links and files can name them."""

from collections.abc import Callable
from functools import partial
from os import PathLike, fspath
from typing import Literal, NamedTuple

from rlcore.algorithms.pairing import fits, require_fit
from rlcore.algorithms.presets import preset_settings
from rlcore.core.algorithm import ALGORITHMS
from rlcore.core.experiment import Arm, Experiment
from rlcore.envs.catalogue import ENVIRONMENTS
from rlcore.envs.entry import Entry
from rlcore.envs.environment import open_environment
from rlcore.envs.user.loading import find_environment
from rlcore.envs.user.scripts import Script, most_derived, split_reference
from rlcore.plugins.protocol import describe

Origin = type | tuple[Script, str]  # a class, or a file and the name of the class if one was chosen

ORIGINS: dict[str, Origin] = {}


class OwnCode(NamedTuple):
    option: Literal["--env", "--algorithm"]  # that loads it
    reference: str  # empty for a class that was given from Python
    title: str


def add_environment(reference: str | PathLike[str]) -> str:
    """Load "my_env.py", "my_env.py:Name", "package:Id" or a Gymnasium id. Returns the name that it now has."""
    if (reference := fspath(reference)) in ENVIRONMENTS and not ENVIRONMENTS[reference].is_users:
        return reference
    name, entry = find_environment(reference)
    if name in ENVIRONMENTS and not ENVIRONMENTS[name].is_users:
        return name
    if name in ENVIRONMENTS and split_reference(name):
        _require_same_file(name, ENVIRONMENTS[name].reference, entry.reference)
    ENVIRONMENTS[name] = entry
    if not any(fits(algorithm, name) for algorithm in ALGORITHMS):
        settings, environment = preset_settings("ppo", name), open_environment(name)
        del ENVIRONMENTS[name]
        require_fit(Arm(algorithm="ppo", settings=settings), environment)  # which says why
    return name


def add_algorithm(algorithm: str | PathLike[str] | type) -> str:
    """Load "my_agent.py" or "my_agent.py:Name", or take a class. Returns the name that it now has."""
    if isinstance(algorithm, type):
        return _add(algorithm)
    if not (file := split_reference(fspath(algorithm))):
        raise ValueError(
            f"{algorithm} is not a Python file. An algorithm of your own is my_agent.py or my_agent.py:Name."
        )
    return _add((Script.read(file[0]), file[1]))


def name_of(algorithm: str | type) -> str:
    """A name stays as it is: only a class is added."""
    if not isinstance(algorithm, str | type):
        raise ValueError(
            f"An algorithm is a name or a class, not a {type(algorithm).__name__}. "
            "Each seed needs its own learner, so pass the class itself."
        )
    return algorithm if isinstance(algorithm, str) else _add(algorithm)


def own_algorithms() -> list[str]:
    return [name for name, algorithm in ALGORITHMS.items() if algorithm.plugin]


def own_environments() -> list[str]:
    return [name for name, entry in ENVIRONMENTS.items() if entry.is_users]


def own_code(experiment: Experiment) -> list[OwnCode]:
    """The user's environment and algorithms in an experiment, each once."""
    entry = ENVIRONMENTS.get(experiment.env) if isinstance(experiment.env, str) else None
    environment = [OwnCode("--env", entry.reference, entry.title)] if entry and entry.is_users else []
    used = [ALGORITHMS[name] for name in dict.fromkeys(arm.algorithm for arm in experiment.arms)]
    return environment + [OwnCode("--algorithm", each.plugin.reference, each.title) for each in used if each.plugin]


def registrations() -> Callable[[], None]:
    """A function for cloudpickle to carry to another process, where it adds all that was added here."""
    origins = [ORIGINS[name] for name in own_algorithms()]
    return partial(_repeat, {name: ENVIRONMENTS[name] for name in own_environments()}, origins)


def _repeat(environments: dict[str, Entry], origins: list[Origin]) -> None:
    ENVIRONMENTS.update(environments)
    for origin in origins:
        _add(origin)


def _add(origin: Origin) -> str:
    if isinstance(origin, type):
        name, algorithm = f"your-{origin.__name__}".lower(), describe(origin)
    else:
        script, chosen = origin
        kind, suffix = script.find(chosen or _learner_in(script)), f":{chosen}" * bool(chosen)
        if not isinstance(kind, type):
            raise ValueError(f"{chosen} in {script.path.name} is not a class.")
        name, algorithm = (script.path.name + suffix).lower(), describe(kind, f"{script.path}{suffix}")
        if name in ALGORITHMS and (before := ALGORITHMS[name].plugin):
            _require_same_file(name, before.reference, f"{script.path}{suffix}")
    ALGORITHMS[name], ORIGINS[name] = algorithm, origin
    return name


def _learner_in(script: Script) -> str:
    classes = script.classes()
    whole = [kind for kind in classes if hasattr(kind, "act") and hasattr(kind, "learn")]
    # One with half of them is taken too, so that it is told what it lacks.
    halves = [kind for kind in classes if hasattr(kind, "act") or hasattr(kind, "learn")]
    return script.only("learner", most_derived(whole or halves), "Define a class with the methods act and learn.")


def _require_same_file(name: str, before: str, now: str) -> None:
    if before != now:
        raise ValueError(f"Both {before} and {now} would be called {name}. Rename one of the files.")
