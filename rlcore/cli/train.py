"""`rlcore train`, `rlcore run` and `rlcore continue`."""

import argparse
import shlex
import sys
from pathlib import Path
from typing import TYPE_CHECKING, TextIO

from rlcore.analysis.numbers import counted
from rlcore.api.interruptions import Safeguard, deferring_interrupts
from rlcore.api.new_settings import for_each_arm
from rlcore.api.train import Run, finish, load_arms, reopened, save, single_arm, started
from rlcore.cli.options import (
    add_budget,
    add_overwrite,
    add_settings,
    destination,
    given_settings,
    given_texts,
    progress_bar,
    require_unused,
    write_csv,
)
from rlcore.cli.own import add_baseline_option
from rlcore.cli.saved import printable, saved_path
from rlcore.core.experiment import Experiment
from rlcore.core.history import MAX_ROWS
from rlcore.plugins.catalogue import own_code
from rlcore.storage import saved_run, store
from rlcore.storage.about import Label
from rlcore.storage.archive import SUFFIX, require_writable
from rlcore.storage.sharing import read_toml
from rlcore.storage.typed_values import typed_values
from rlcore.training.baseline import Baseline
from rlcore.training.lockstep import Lockstep

if TYPE_CHECKING:
    import pandas as pd

_SAVING = "save the run: to this file, or else among the app's saved runs"


def add_train(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("algorithm")
    parser.add_argument("env", help="an environment's name, a Gymnasium id, or a map or MDP file")
    add_budget(parser)
    add_settings(parser)
    _add_outputs(parser, _SAVING)
    parser.set_defaults(command=_train)


def add_run(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", help="TOML, such as the app's Share menu gives")
    parser.add_argument("--stop-at", type=int, metavar="STEP", help="stop at this step; schedules are unchanged")
    _add_outputs(parser, _SAVING)
    parser.set_defaults(command=_run)


def add_continue(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("run", help=f"an id from `rlcore runs`, or a {SUFFIX} file")
    parser.add_argument("--episodes", type=int, help="add this many episodes to its budget")
    parser.add_argument("--steps", type=int, help="add this many steps to its budget")
    add_settings(parser)
    _add_outputs(parser, "save the result to this file; by default it is a new saved run")
    parser.set_defaults(command=_continue, save="")


def _add_outputs(parser: argparse.ArgumentParser, saving: str) -> None:
    parser.add_argument("--csv", metavar="FILE", help="write the episodes (a planner's values) here; - for stdout")
    parser.add_argument("--save", metavar=f"FILE{SUFFIX}", nargs="?", const="", help=saving)
    parser.add_argument("--name", help="save it under this name")
    parser.add_argument("--note", help="save it with this note")
    add_baseline_option(parser)
    add_overwrite(parser)
    parser.add_argument("--quiet", action="store_true", help="no progress bar or summary")


class _Outputs:
    """Where the results go. The destinations are checked before training starts."""

    def __init__(self, options: argparse.Namespace, source: str) -> None:
        self._options, self._csv = options, destination(options.csv, source, options.overwrite)
        self._label = Label.checked(name=options.name or "", note=options.note or "")
        if options.save and Path(options.save).suffix.lower() != SUFFIX:
            raise ValueError(f"--save takes a file that ends in {SUFFIX}, not {options.save!r}. --name names a run.")
        self._saved = destination(options.save or None, "", options.overwrite)
        if self._saved and self._csv and self._saved.resolve() == self._csv.resolve():
            raise ValueError(f"--save and --csv both name {self._saved}. Give each a file of its own.")
        if not self._saved and (options.save, options.name, options.note) != (None, None, None):
            require_writable(path := store.new_path())
            self._saved = path
        self.saves = self._saved is not None

    def train_and_write(self, lockstep: Lockstep, title: str, environment: str, stop_at: int | None = None) -> None:
        """Whatever stops the training or the writing, the run is kept and the user is told where."""
        options, safeguard = self._options, Safeguard(self._saved, self._label)
        try:
            baselines = self._add_baselines(lockstep)
            with progress_bar(printable(title), options.quiet) as progress:
                runs = finish(lockstep, progress, safeguard, stop_at)
            with deferring_interrupts():
                self._write(runs, lockstep, safeguard)
        except BaseException as error:
            advice = _advice(safeguard, lockstep.experiment)
            if advice and isinstance(error, ValueError):
                raise ValueError(f"{error}\n{advice}") from error
            if advice:
                print(f"Stopped. {advice}", file=sys.stderr)
            raise
        for notice in dict.fromkeys(notice for each in runs for notice in each.notices):
            print(notice, file=sys.stderr)
        for each in [] if options.quiet else runs:
            print(_summary(each, environment), file=self._summary_stream)
        for line in [] if options.quiet else baselines:
            print(printable(line), file=self._summary_stream)

    def _add_baselines(self, lockstep: Lockstep) -> list[str]:
        """A line with each one's return. They play before training, so that a mistake in one costs no time."""
        given, experiment, lines = self._options.baselines, lockstep.experiment, []
        lockstep.compare_with(list(dict.fromkeys([*experiment.baselines, *given])))
        final = experiment.settled()
        for name in lockstep.experiment.baselines:
            baseline = Baseline(name, final.env, final.grid, final.seeds).beside(lockstep.environment)
            try:
                lines.append(f"{baseline.title} earns {baseline.greedy_return()}")
            except ValueError as error:
                if name in given:
                    raise
                lines.append(f"{baseline.title} is left out. {error}")
        return lines

    @property
    def _summary_stream(self) -> TextIO:
        return sys.stderr if self._options.csv == "-" else sys.stdout

    def _write(self, runs: list[Run], lockstep: Lockstep, safeguard: Safeguard) -> None:
        options, is_saved = self._options, False
        try:
            try:
                if self._saved:
                    require_unused(self._saved, options.overwrite)  # one may have appeared during the training
                    save(runs, self._saved, name=self._label.name, note=self._label.note)
                    is_saved = True
                    if not options.quiet:
                        print(f"saved as {self._saved}", file=self._summary_stream)
            finally:  # write the table even if saving failed
                if options.csv:
                    write_csv(_table(runs), self._csv, options.overwrite)
        except ValueError:
            if not is_saved:
                safeguard.keep(lockstep)
            raise


def _advice(safeguard: Safeguard, experiment: Experiment) -> str:
    if not safeguard.kept:
        return safeguard.report
    path, about = safeguard.kept
    own = [word for code in own_code(experiment) for word in (code.option, code.reference)]
    export = f"For its episodes: {shlex.join(['rlcore', 'export', str(path), 'episodes.csv', *own])}"
    resuming = f"To continue: {shlex.join(['rlcore', 'continue', str(path), *own])}"
    return f"{safeguard.report}\n{resuming if about.progress < 1 else export}"


def _train(options: argparse.Namespace) -> None:
    given = given_settings(options, options.algorithm)
    experiment = single_arm(options.algorithm, options.env, options.seeds, options.episodes, options.steps, given)
    outputs = _Outputs(options, options.env)
    outputs.train_and_write(started(experiment, curves=outputs.saves), options.algorithm, options.env)


def _run(options: argparse.Namespace) -> None:
    experiment, outputs = read_toml(Path(options.file)), _Outputs(options, options.file)
    lockstep = started(experiment, curves=outputs.saves)
    outputs.train_and_write(lockstep, Path(options.file).name, str(experiment.env), options.stop_at)


def _continue(options: argparse.Namespace) -> None:
    path = saved_path(options.run)
    with saved_run.opened(path) as saved:
        about = saved.about
    options.name = about.name if options.name is None else options.name
    options.note = about.note if options.note is None else options.note
    outputs = _Outputs(options, str(path))
    runs = load_arms(path)
    texts = for_each_arm(given_texts(options), [each.settings for each in runs])
    given = [typed_values(own, type(each.settings)) for own, each in zip(texts, runs, strict=True)]
    lockstep = reopened(runs, options.episodes, options.steps, given)
    outputs.train_and_write(lockstep, about.title, str(lockstep.experiment.env))


def _table(runs: list[Run]) -> "pd.DataFrame":
    import pandas as pd

    from rlcore.exports.run_set import RunSet
    from rlcore.exports.tables import AVERAGED, counted_if_averaged, episode_table, planner_table

    tables = {}
    for arm, each in enumerate(RunSet.of(runs).members, 1):
        table = planner_table(each) if each.algorithm.plans else episode_table(each)
        # A planner and a learner leave each other's columns empty, which would turn seed 0 into 0.0.
        tables[arm] = table.astype(dict.fromkeys(table.select_dtypes("integer"), "Int64"))
    whole = counted_if_averaged(pd.concat(tables, names=["arm"]).reset_index("arm") if len(runs) > 1 else tables[1])
    if AVERAGED in whole:
        print(f"Past {MAX_ROWS:,} episodes, each row holds the mean of several: see {AVERAGED}.", file=sys.stderr)
    return whole


def _summary(run: Run, env: str) -> str:
    lines = [f"{run.algorithm} on {env}, {counted(len(run.seeds), 'seed')}"]
    figures = [each for each in (run.training_return(), run.greedy_return()) if len(each.measured)]
    lines += [f"{figure.title}: {figure}" for figure in figures]
    return "\n  ".join(lines)
