"""`--env`, `--algorithm` and `--compare-with`: the only options that run a user's code."""

import argparse
import re
from collections.abc import Sequence
from typing import NamedTuple

import gymnasium as gym

from rlcore.core.algorithm import ALGORITHMS
from rlcore.envs.catalogue import ENVIRONMENTS
from rlcore.envs.files.reading import is_environment_file
from rlcore.envs.user.scripts import split_reference
from rlcore.plugins.baselines import add_baseline
from rlcore.plugins.catalogue import add_algorithm, add_environment

_ALGORITHM_SLOTS = ("algorithm", "algorithms")  # the second is a list with commas
_TAKE_ALGORITHM, _TAKE_ENV = ("train", "sweep", "check"), ("train", "sweep")  # commands, as positional arguments


class Loaded(NamedTuple):
    """Maps each reference, as it was typed, to its name in the catalogue."""

    algorithms: dict[str, str]
    envs: dict[str, str]
    baselines: dict[str, str]


def add_own_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("your own code", "Each can be repeated. FILE.py:Name chooses among several.")
    environment = "add a Gymnasium environment: FILE.py, package:Id, or an id; or a map or MDP file"
    group.add_argument("--env", dest="own_envs", action="append", default=[], metavar="ENV", help=environment)
    learner = "add a learner with the methods act and learn"
    group.add_argument(
        "--algorithm", dest="own_algorithms", action="append", default=[], metavar="FILE.py", help=learner
    )


def add_baseline_option(parser: argparse.ArgumentParser) -> None:
    help = "a baseline: random, or the function obs → action in FILE.py or FILE.py:name. It can be repeated"
    parser.add_argument("--compare-with", dest="baselines", action="append", default=[], metavar="POLICY", help=help)


def load(options: argparse.Namespace) -> Loaded:
    """Algorithms come first, since an environment may fit none but the user's. A built-in name needs no loading.

    Nor does a map or MDP file, whose path is its name.
    """
    algorithms = {each: each if _is_built_in(each) else add_algorithm(each) for each in options.own_algorithms}
    envs = {each: each if is_environment_file(each) else add_environment(each) for each in options.own_envs}
    return Loaded(algorithms, envs, {each: add_baseline(each) for each in options.baselines})


def load_options(arguments: Sequence[str] | None) -> tuple[Loaded, list[str]]:
    """Load what these options name, wherever they appear. Also returns the other arguments."""
    parser = argparse.ArgumentParser(prog="rlcore", add_help=False, allow_abbrev=False)
    add_own_options(parser)
    add_baseline_option(parser)
    options, rest = parser.parse_known_args(arguments)
    return load(options), rest


def with_implied(arguments: list[str], loaded: Loaded) -> list[str]:
    """A single loaded algorithm or environment need not be named again, as in `rlcore train sarsa --env my_env.py`."""
    name, *rest = arguments
    if any(word.lower().endswith(".toml") for word in rest):  # which names both itself
        return arguments
    known = {*ALGORITHMS, *loaded.algorithms}
    if name == "tune":  # its algorithms are an option, which a later one overrides
        is_named = {*ENVIRONMENTS, *gym.registry, *loaded.envs} & set(rest)
        env = list(loaded.envs.values()) if len(loaded.envs) == 1 and not is_named else []
        return [name, *env, f"--algorithms={','.join(loaded.algorithms.values())}", *rest]
    if name in _TAKE_ALGORITHM and len(loaded.algorithms) == 1 and not known & set(",".join(rest).split(",")):
        rest = [*loaded.algorithms.values(), *rest]
    if name in _TAKE_ENV and len(loaded.envs) == 1 and not {*ENVIRONMENTS, *gym.registry, *loaded.envs} & set(rest):
        # Straight after the algorithm, where no flag can take it for its value.
        at = next((at for at, word in enumerate(rest, 1) if known & set(word.split(",")) or split_reference(word)), 1)
        rest = [*rest[:at], *loaded.envs.values(), *rest[at:]]
    return [name, *rest]


def load_positionals(options: argparse.Namespace) -> dict[str, str]:
    """Load files given in place of names, as in `rlcore train my_agent.py my_env.py`. Returns the names."""
    names = {}
    for slot in _ALGORITHM_SLOTS:
        words = (getattr(options, slot, None) or "").split(",")
        if any(map(_is_new_algorithm, words)):
            names[slot] = ",".join(add_algorithm(word) if _is_new_algorithm(word) else word for word in words)
    env = getattr(options, "env", None) or ""
    if env not in ENVIRONMENTS and (split_reference(env) or re.match(r"[\w.]{2,}:", env)):
        names["env"] = add_environment(env)
    return names


def _is_new_algorithm(word: str) -> bool:
    return word not in ALGORITHMS and bool(split_reference(word))


def _is_built_in(name: str) -> bool:
    return name in ALGORITHMS and not ALGORITHMS[name].plugin
