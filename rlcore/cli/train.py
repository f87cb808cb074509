"""`rlcore train`, `rlcore run` and `rlcore continue`."""

import argparse
import sys
from pathlib import Path

import numpy as np

from rlcore.cli.options import (
    add_budget,
    add_overwrite,
    add_settings,
    destination,
    given_settings,
    progress_bar,
    write_csv,
)
from rlcore.cli.saved import printable, saved_path
from rlcore.runs.storage import files, store
from rlcore.runs.storage.about import Label
from rlcore.runs.storage.archive import SUFFIX
from rlcore.runs.training import Run, load_arms, resume, run, save, train
from rlcore.spec.algorithms import find_algorithm
from rlcore.spec.presets import preset_settings

_SAVING = "save the run: to this file, or else among the app's saved runs"


def add_train(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("algorithm")
    parser.add_argument("env", help="a world's name, a Gymnasium id, or a map or MDP file")
    add_budget(parser)
    add_settings(parser)
    _add_outputs(parser, _SAVING)
    parser.set_defaults(command=_train)


def add_run(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", help="TOML, such as the app's Share menu gives")
    _add_outputs(parser, _SAVING)
    parser.set_defaults(command=_run)


def add_continue(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("run", help=f"an id from `rlcore runs`, or a {SUFFIX} file")
    parser.add_argument("--episodes", type=int, help="add so many to its budget")
    parser.add_argument("--steps", type=int, help="likewise")
    _add_outputs(parser, "save the result to this file; by default it is a new saved run")
    parser.set_defaults(command=_continue, save="")


def _add_outputs(parser: argparse.ArgumentParser, saving: str) -> None:
    parser.add_argument("--csv", metavar="FILE", help="write the episodes (a planner's values) here; - for stdout")
    parser.add_argument("--save", metavar=f"FILE{SUFFIX}", nargs="?", const="", help=saving)
    parser.add_argument("--name", help="save it under this name")
    parser.add_argument("--note", help="save it with this note")
    add_overwrite(parser)
    parser.add_argument("--quiet", action="store_true", help="no progress bar or summary")


class _Outputs:
    """Where the results go. Making one checks that they can, before any work is done."""

    def __init__(self, options: argparse.Namespace, source: str) -> None:
        self._options, self._csv = options, destination(options.csv, source, overwrite=True)
        self._label = Label.checked(name=options.name or "", note=options.note or "")
        if options.save and Path(options.save).suffix.lower() != SUFFIX:
            raise ValueError(f"--save takes a file that ends in {SUFFIX}, not {options.save!r}. --name names a run.")
        self._saved = destination(options.save or None, options.csv or "", options.overwrite)
        if not self._saved and (options.save, options.name, options.note) != (None, None, None):
            self._saved = store.new_path()
        self.saves = self._saved is not None

    def write(self, runs: list[Run], world: str) -> None:
        options = self._options
        talk = sys.stderr if options.csv == "-" else sys.stdout
        try:
            if self._saved:
                save(runs, self._saved, name=self._label.name, note=self._label.note)
                if not options.quiet:
                    print(f"saved as {self._saved}", file=talk)
        finally:  # the results are not lost with the file
            if options.csv:
                _write_table(runs, self._csv)
            for each in [] if options.quiet else runs:
                print(_summary(each, world), file=talk)


def _train(options: argparse.Namespace) -> None:
    given = given_settings(options, options.algorithm)
    preset_settings(options.algorithm, options.env).revised(**given)  # a bad setting is refused before any output
    outputs = _Outputs(options, options.env)
    with progress_bar(options.algorithm, options.quiet) as progress:
        budget = {"seeds": options.seeds, "episodes": options.episodes, "steps": options.steps}
        trained = train(options.algorithm, options.env, progress=progress, curves=outputs.saves, **budget, **given)
    outputs.write([trained], options.env)


def _run(options: argparse.Namespace) -> None:
    outputs = _Outputs(options, options.file)
    with progress_bar(Path(options.file).name, options.quiet) as progress:
        runs = run(options.file, progress=progress, curves=outputs.saves)
    outputs.write(runs, str(runs[0].experiment.env))


def _continue(options: argparse.Namespace) -> None:
    path = saved_path(options.run)
    with files.opened(path) as saved:
        about = saved.about
    options.name = about.name if options.name is None else options.name
    options.note = about.note if options.note is None else options.note
    outputs, loaded = _Outputs(options, str(path)), load_arms(path)
    with progress_bar(printable(about.title), options.quiet) as progress:
        runs = resume(loaded, episodes=options.episodes, steps=options.steps, progress=progress)
    outputs.write(runs, str(runs[0].experiment.env))


def _write_table(runs: list[Run], path: Path | None) -> None:
    import pandas as pd

    tables = {}
    for arm, each in enumerate(runs, 1):
        plans = find_algorithm(each.algorithm).family == "planning"
        table = pd.DataFrame({"state": np.arange(each.v.shape[1]), "value": each.v[0]}) if plans else each.episodes
        # A planner and a learner leave each other's columns empty, which would turn seed 0 into 0.0.
        tables[arm] = table.astype(dict.fromkeys(table.select_dtypes("integer"), "Int64"))
    write_csv(pd.concat(tables, names=["arm"]).reset_index("arm") if len(runs) > 1 else tables[1], path)


def _summary(run: Run, env: str) -> str:
    lines = [f"{run.algorithm} on {env}, {len(run.seeds):,} seed{'s' * (len(run.seeds) > 1)}"]
    if (history := run._learner.history).rows["episodes"].any():
        score = np.nanmean(history.scores())
        lines.append(f"return while learning, last tenth of episodes: {score:.2f}")
    played = run._play(20)
    lines.append(
        f"return of the final policy, 20 episodes a seed: mean {played['return'].mean():.2f}, "
        f"median {np.median(played['return']):.2f}; {1 - played['arrived'].mean():.0%} were cut off"
    )
    return "\n  ".join(lines)
