"""`rlcore export`: saved runs as a report, a figure, a table, a GIF, a policy or logs."""

import argparse
from pathlib import Path

from rlcore.api.train import load_arms
from rlcore.cli.options import add_overwrite, destination
from rlcore.cli.own import add_baseline_option
from rlcore.cli.saved import saved_path
from rlcore.exports import export
from rlcore.exports.formats import FORMATS, Options
from rlcore.storage.archive import SUFFIX


def add_export(parser: argparse.ArgumentParser) -> None:
    suffixes = " ".join(dict.fromkeys(each.suffix for each in FORMATS))
    kinds = ", ".join(dict.fromkeys(each.kind for each in FORMATS))
    parser.add_argument("runs", nargs="+", metavar="RUN", help=f"an id from `rlcore runs`, or a {SUFFIX} file")
    parser.add_argument("file", metavar="FILE", help=f"its suffix decides the format: {suffixes}")
    parser.add_argument("--kind", help=f"what to export, if the suffix allows several: {kinds}")
    parser.add_argument("--arm", type=int, help="only this algorithm of the runs, counting from 1")
    parser.add_argument("--seed", type=int, help="only this seed")
    parser.add_argument("--target", type=float, help="the return that counts as solved")
    parser.add_argument("--title", default="", help="the title of a report or figure")
    parser.add_argument("--note", default="", help="text to show under a report's title")
    parser.add_argument("--episodes", type=int, default=Options.episodes, help="of trajectories, for each seed")
    parser.add_argument("--explore", dest="greedy", action="store_false", help="trajectories explore as in training")
    add_baseline_option(parser)
    add_overwrite(parser)
    parser.set_defaults(command=_export)


def _export(options: argparse.Namespace) -> None:
    if not (options.kind == "tensorboard" and Path(options.file).expanduser().is_dir()):  # it fills only an empty one
        destination(options.file, "", options.overwrite)
    runs = [run for name in options.runs for run in load_arms(saved_path(name))]
    if options.arm is not None:
        if not 1 <= options.arm <= len(runs):
            raise ValueError(f"There is no algorithm {options.arm}: --arm goes from 1 to {len(runs)}.")
        runs = [runs[options.arm - 1]]
    chosen = {
        name: getattr(options, name) for name in ("kind", "seed", "target", "title", "note", "episodes", "greedy")
    }
    print(f"wrote {export([*runs, *options.baselines], options.file, **chosen)}")
