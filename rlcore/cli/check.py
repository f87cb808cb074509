"""`rlcore check`."""

import argparse

from rlcore.plugins.check import NEEDS, check


def add_check(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("algorithm", metavar="FILE.py", help="FILE.py:Name chooses among several classes")
    parser.add_argument("--against", required=True, metavar="RULE", help=f"one of: {', '.join(NEEDS)}")
    parser.set_defaults(command=_check)


def _check(options: argparse.Namespace) -> int:
    verdict = check(options.algorithm, options.against)
    print(*verdict.lines, sep="\n")
    return 0 if verdict.agrees else 1
