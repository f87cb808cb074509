"""`rlcore tune`."""

import argparse
import sys
from pathlib import Path
from time import perf_counter

from rlcore.api.interruptions import deferring_interrupts
from rlcore.api.tune import run_tuning
from rlcore.cli.options import add_overwrite, add_settings, destination, given_texts, require_unused, write_csv
from rlcore.core.experiment import Budget
from rlcore.envs.environment import identify
from rlcore.storage import store
from rlcore.storage.about import MAX_NAME
from rlcore.storage.archive import SUFFIX, require_writable
from rlcore.tuning.journal import fingerprint
from rlcore.tuning.results import progress_in_words, trials_sheet
from rlcore.tuning.search import Search
from rlcore.tuning.tuning import Tuning


def add_tune(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "A hyperparameter or a budget that is given stays fixed. To resume, run the same command."
    add = parser.add_argument
    add("env", help="an environment's name, a Gymnasium id, a Python file, or a map or MDP file")
    add("--seconds", type=float, default=60, metavar="N", help="the time limit for everything (default: 60)")
    add("--algorithms", metavar="NAMES", help="such as dqn,ppo (default: the usual ones that fit)")
    add("--episodes", type=int, help="the budget of each run, in episodes")
    add("--steps", type=int, help="the budget of each run, in steps")
    add("--seed", type=int, default=0, metavar="N", help="another gives an independent search")
    add("--save", metavar=f"FILE{SUFFIX}", help="save the winner here (default: among the app's saved runs)")
    add("--csv", metavar="FILE", help="write a row per trial here; - for stdout")
    add_overwrite(parser)
    add("--journal", metavar="FILE", help="record finished trials here, and keep it (default: a temporary file)")
    add("--cores", type=int, metavar="N", help="trials at a time (default: one for each core)")
    add("--ray", metavar="ADDRESS", help="run the trials on this Ray cluster: HOST:PORT, or auto")
    add("--quiet", action="store_true", help="no progress bar or summary")
    add_settings(parser)
    parser.set_defaults(command=_tune)


def _tune(options: argparse.Namespace) -> None:
    began, search = perf_counter(), _search(options)
    journal = Path(options.journal or f"rlcore-tune-{fingerprint(search)[:12]}.jsonl").expanduser()
    if options.save and Path(options.save).suffix.lower() != SUFFIX:
        raise ValueError(f"--save takes a file that ends in {SUFFIX}, not {options.save!r}.")
    table = destination(options.csv, options.env, options.overwrite)
    require_writable(saved := destination(options.save, options.env, options.overwrite) or store.new_path())
    if len({path.resolve() for path in (journal, saved, table) if path}) < 2 + bool(table):
        raise ValueError("The journal, the table and the saved run each need a file of their own.")
    try:
        run = run_tuning(search, began, options.cores, options.ray, journal, quiet=options.quiet)
    except KeyboardInterrupt:
        print(f"Stopped after {progress_in_words(search)}. The same command resumes from {journal}.", file=sys.stderr)
        raise

    stream = sys.stderr if options.csv == "-" else sys.stdout
    with deferring_interrupts():
        if not options.quiet:
            print(run.summary(), file=stream, flush=True)
        for notice in run.notices:
            print(notice, file=sys.stderr)
        require_unused(saved, options.overwrite)  # one may have appeared meanwhile
        run.save(saved, name=f"Tuned on {Path(options.env).name}"[:MAX_NAME])
        if not options.quiet:
            print(f"saved as {saved}", file=stream)
        if options.csv:
            write_csv(trials_sheet(search), table, options.overwrite)
        if not options.journal:
            journal.unlink(missing_ok=True)


def _search(options: argparse.Namespace) -> Search:
    has_budget = options.episodes is not None or options.steps is not None
    budget = Budget.checked(episodes=options.episodes, steps=options.steps) if has_budget else None
    choices = {"budget": budget, "seconds": options.seconds, "seed": options.seed}
    return Search(Tuning.of(identify(options.env), options.algorithms, given_texts(options), **choices))
