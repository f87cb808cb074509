"""Run rlcore beside its peers and write results/peers.md. This needs the virtualenv that `make bench` builds.

Results are kept as they come, and only what is missing is run.
"""

import argparse
from pathlib import Path
from tempfile import mkdtemp

from benchmarks.peers.contests import CONTESTS, LIMIT, OURS, SEEDS, Compile
from benchmarks.peers.page import render
from benchmarks.peers.results import Part, Results
from benchmarks.peers.scheduling import describe_setup, run_heats

RESULTS = Path(__file__).with_name("results.json")
PAGE = Path(__file__).parents[1] / "results/peers.md"


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.peers", description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"solve, speed, or one of {', '.join(CONTESTS)}")
    mode = parser.add_mutually_exclusive_group()
    mode.add_argument("--again", action="store_true", help="forget these parts' results first")
    mode.add_argument("--ours", action="store_true", help="forget rlcore's side of them first")
    mode.add_argument("--quick", action="store_true", help="a trial on seed 0, written to a temporary folder")
    mode.add_argument("--page", action="store_true", help="run nothing, and write the page from the kept results")
    options = parser.parse_args()
    for part in options.parts:
        if not any(name.startswith(part) for name in CONTESTS):
            parser.error(f"there is no part called {part!r}")
    names = [name for name in CONTESTS if name.startswith(tuple(options.parts) or "") and not options.page]

    page = Path(mkdtemp()) / PAGE.name if options.quick else PAGE
    results = Results(page.with_name(RESULTS.name) if options.quick else RESULTS)
    for name in names:
        contest = CONTESTS[name]
        seeds = [0] if options.quick else SEEDS[:1] if isinstance(contest, Compile) else SEEDS
        results.open(name, Part(seeds=seeds, limit=LIMIT, rules=repr(contest), setup=describe_setup()))
        if options.again or options.ours:
            results.forget(name, [entry.name for entry in contest.entries if options.again or entry.library == OURS])
    if kept := sum(len(turns) for name in names for turns in results.parts[name].turns.values()):
        print(f"Keeping {kept} earlier turns. --again or --ours measures anew.")
    run_heats(names, results)
    page.write_text(render(results.parts), encoding="utf-8")
    print(f"Wrote {page}")


if __name__ == "__main__":
    main()
