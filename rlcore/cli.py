"""The `rlcore` command."""

import argparse
import os
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from tqdm import tqdm

from rlcore.runs.training import Run, train
from rlcore.spec.algorithms import ALGORITHMS, find_algorithm
from rlcore.spec.base import unknown
from rlcore.spec.presets import preset_settings
from rlcore.spec.worlds import WORLDS

_SETTINGS = {name: field for each in ALGORITHMS.values() for name, field in each.settings.model_fields.items()}


def main(arguments: Sequence[str] | None = None) -> int:
    options, strays = _parser().parse_known_args(arguments)
    try:
        if strays:
            raise unknown("option", strays[0], map(_flag, ["seeds", "episodes", "steps", "csv", "quiet", *_SETTINGS]))
        options.command(options)
    except BrokenPipeError:  # the reader, such as `head`, has all it wants
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except (ValueError, OSError) as error:
        print(f"rlcore: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
    return 0


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="rlcore", description="Train reinforcement learning agents.")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    listing = commands.add_parser("list", help="list algorithms and worlds, or one algorithm's settings")
    listing.add_argument("topic", nargs="?", help="'algorithms', 'environments' or an algorithm's name")
    listing.set_defaults(command=_list)

    training = commands.add_parser("train", help="train an algorithm in a world", allow_abbrev=False)
    training.add_argument("algorithm")
    training.add_argument("env", help="a world's name, a Gymnasium id or a map file")
    training.add_argument("--seeds", type=seeds, default=1, help="a count, or a list such as 3,7 (or 3, for one)")
    training.add_argument("--episodes", type=int, help="per seed")
    training.add_argument("--steps", type=int, help="per seed; sweeps for a planner")
    training.add_argument("--csv", metavar="FILE", help="write the episodes (a planner's values) here; - for stdout")
    training.add_argument("--quiet", action="store_true", help="no progress bar or summary")
    group = training.add_argument_group("settings", "`rlcore list ALGORITHM` shows which apply. 'none' empties one.")
    for name, field in _SETTINGS.items():
        switch: dict[str, Any] = {"nargs": "?", "const": "true"} if field.annotation is bool else {}
        help = str(field.description).replace("%", "%%")
        group.add_argument(_flag(name), default=argparse.SUPPRESS, metavar="X", help=help, **switch)
    training.set_defaults(command=_train)
    return parser


def _flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def seeds(text: str) -> int | list[int]:
    return [int(seed) for seed in text.split(",") if seed.strip()] if "," in text else int(text)


def _list(options: argparse.Namespace) -> None:
    sections = {
        "algorithms": {name: algorithm.summary for name, algorithm in ALGORITHMS.items()},
        "environments": {name: world.summary for name, world in WORLDS.items()},
    }
    if options.topic in sections:
        sections = {options.topic: sections[options.topic]}
    elif options.topic:
        fields = find_algorithm(options.topic).settings.model_fields
        sections = {options.topic: {_flag(name): str(field.description) for name, field in fields.items()}}
    for heading, rows in sections.items():
        print(f"{heading}:", *(f"  {name:24} {text}" for name, text in rows.items()), sep="\n")


def _train(options: argparse.Namespace) -> None:
    given: dict[str, Any] = {name: None if text.lower() == "none" else text for name, text in _given(options).items()}
    preset_settings(options.algorithm, options.env).revised(**given)  # a bad setting is refused before any output
    destination = None if options.csv in (None, "-") else Path(options.csv)
    if destination and (destination.is_dir() or not os.access(destination.parent, os.W_OK)):
        raise ValueError(f"{destination} cannot be written: name a file in a folder that exists.")
    if destination and destination.resolve() == Path(options.env).resolve():
        raise ValueError(f"{destination} is the map itself: name another file for the results.")

    layout = "{desc} {percentage:3.0f}% |{bar}| {elapsed}"
    with tqdm(total=1.0, desc=options.algorithm, bar_format=layout, leave=False, disable=options.quiet) as bar:
        budget = {"seeds": options.seeds, "episodes": options.episodes, "steps": options.steps}
        run = train(options.algorithm, options.env, progress=lambda done: bar.update(done - bar.n), **budget, **given)

    if options.csv:
        plans = find_algorithm(run.algorithm).family == "planning"
        table = pd.DataFrame({"state": np.arange(run.v.shape[1]), "value": run.v[0]}) if plans else run.episodes
        table.to_csv(destination or sys.stdout, index=False)
    if not options.quiet:
        print(_summary(run, options.env), file=sys.stderr if options.csv == "-" else sys.stdout)


def _given(options: argparse.Namespace) -> dict[str, Any]:
    return {name: text for name, text in vars(options).items() if name in _SETTINGS}


def _summary(run: Run, env: str) -> str:
    lines = [f"{run.algorithm} on {env}, {len(run.seeds):,} seed{'s' * (len(run.seeds) > 1)}"]
    if len(episodes := run.episodes):
        late = episodes[episodes["episode"] >= 0.9 * episodes.groupby("seed")["episode"].transform("max")]
        lines.append(f"return while learning, last tenth of episodes: {late['return'].mean():.2f}")
    played = run.rollouts(20)
    lines.append(
        f"return of the final policy, 20 episodes a seed: mean {played['return'].mean():.2f}, "
        f"median {played['return'].median():.2f}; {1 - played['arrived'].mean():.0%} were cut off"
    )
    return "\n  ".join(lines)


if __name__ == "__main__":
    sys.exit(main())
