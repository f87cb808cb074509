"""`rlcore sweep`."""

import argparse
import sys
from pathlib import Path

from rlcore.analysis.numbers import counted
from rlcore.cli.options import (
    add_budget,
    add_overwrite,
    add_settings,
    destination,
    given_texts,
    progress_bar,
    write_csv,
)
from rlcore.sweeps.jobs import Plan
from rlcore.sweeps.journal import fingerprint
from rlcore.sweeps.request import DEFAULT_SEEDS, Request
from rlcore.sweeps.results import Results
from rlcore.sweeps.running import plan_of, run_sweep
from rlcore.sweeps.sweep import SCORES
from rlcore.sweeps.varying import parse_varied

_JOURNAL = "rlcore-sweep-{}.jsonl"
_MAX_ROWS = 20  # for each algorithm in the summary, which shows the best points
_MAX_COMPLAINTS = 10


def add_sweep(parser: argparse.ArgumentParser) -> None:
    parser.epilog = f"Without --seeds it uses {DEFAULT_SEEDS}, or the file's. To resume it, run the same command."
    add = parser.add_argument
    add("algorithms", help="one to four, such as sarsa,q-learning; or an experiment's .toml file")
    add("env", nargs="?", help="an environment's name, a Gymnasium id, or a map or MDP file")
    values = "once or twice: alpha=0.1,0.5,1 or alpha=0.1..1:10 or learning_rate=1e-4..1e-2:5:log"
    add("--vary", action="append", required=True, metavar="SETTING=VALUES", help=values)
    add("--random", type=int, metavar="N", help="random search: draw N points from the values, instead of a grid")
    add("--random-seed", type=int, default=0, metavar="N", help="the seed of the random search")
    scores = " ".join(f"{name}: {score.help}" for name, score in SCORES.items())
    add("--score", type=str.lower, choices=SCORES, default="mean", help=scores)
    add_budget(parser)
    add("--csv", metavar="FILE", help="write a row per algorithm and point here; - for stdout")
    add("--by-seed", action="store_true", help="write a row per run instead")
    add_overwrite(parser)
    add("--journal", metavar="FILE", help="record finished jobs here, and keep it (default: a temporary file)")
    add("--cores", type=int, metavar="N", help="jobs at a time (default: one for each core)")
    add("--ray", metavar="ADDRESS", help="run the jobs on this Ray cluster: HOST:PORT, or auto")
    add("--quiet", action="store_true", help="no progress bar or summary")
    add_settings(parser)
    parser.set_defaults(command=_sweep, seeds=None)


def _sweep(options: argparse.Namespace) -> int:
    """The status is 1 if a job failed."""
    plan, journal = _plan(options)
    path = destination(options.csv, options.env or options.algorithms, options.overwrite)
    if path and path.resolve() == journal.resolve():
        raise ValueError(f"{path} cannot be both the journal and the table: name two files.")
    try:
        with progress_bar("sweep", options.quiet) as progress:
            results = run_sweep(plan, options.cores, journal, options.ray, progress)
    except KeyboardInterrupt:
        print(f"Stopped. Finished jobs are in {journal}; the same command resumes from there.", file=sys.stderr)
        raise

    if options.csv:
        write_csv(results.sheet(options.by_seed), path, options.overwrite)
    if not options.quiet:
        print(_summary(results), file=sys.stderr if options.csv == "-" else sys.stdout, flush=True)
    for complaint in (complaints := results.complaints())[:_MAX_COMPLAINTS]:
        print(complaint, file=sys.stderr)
    if len(complaints) > _MAX_COMPLAINTS:
        print(f"{len(complaints) - _MAX_COMPLAINTS:,} more points had problems; --csv lists them.", file=sys.stderr)
    if failed := sum(not outcome.scores for outcome in results.outcomes.values()):
        again = "With --overwrite, the same command" if path and not options.overwrite else "The same command"
        print(f"Jobs that failed: {failed:,}. {again} tries only those again, from {journal}.", file=sys.stderr)
    elif not options.journal:
        journal.unlink(missing_ok=True)
    return int(failed > 0)


def _plan(options: argparse.Namespace) -> tuple[Plan, Path]:
    """With its journal: the one named, or one in this folder that the same command began, or a new one."""
    varied = [parse_varied(text) for text in options.vary]
    names, budget = [each.name for each in varied], (options.seeds, options.episodes, options.steps)
    request = Request(options.algorithms, options.env, names, given_texts(options), *budget)
    choices = {"varied": varied, "score": options.score, "random": options.random, "random_seed": options.random_seed}
    if options.journal:
        named = Path(options.journal).expanduser()
        return plan_of(request, choices, [named])[0], named
    plan, found = plan_of(request, choices, sorted(Path().glob(_JOURNAL.format("?" * 12))))
    return plan, found or Path(_JOURNAL.format(fingerprint(plan)[:12]))


def _summary(results: Results) -> str:
    sweep, points = results.plan.sweep, range(len(results.plan.points))
    seeds, width = len(sweep.base.seeds), max(len(results.describe(point)) for point in points)
    lines = [f"{SCORES[sweep.score].title} on {sweep.base.env}, {counted(seeds, 'seed')}, with 95 % intervals"]
    for arm, best in enumerate(results.best()):
        title, bands, failed = results.titles[arm], results.bands[arm], results.failed[arm]
        shown = points if len(points) <= _MAX_ROWS else (-bands[:, 0]).argsort(kind="stable")[:_MAX_ROWS]
        lines.append(title + f", the highest {_MAX_ROWS} of {len(points):,} points" * (len(points) > _MAX_ROWS))
        for point in shown:
            mean, _, high = bands[point]
            score = "no score" if failed[point] == seeds else f"{mean:.5g}"
            margin = f"± {high - mean:.4g}" if high >= mean else ""
            note = f"{failed[point]:,} failed" if failed[point] else "highest" if point == best else ""
            lines.append(f"  {results.describe(point):{width}}  {score:>10} {margin:10} {note}".rstrip())
        lines += [] if best is None else [f"  The highest: {results.caveat(arm)}."]
    return "\n".join(lines)
