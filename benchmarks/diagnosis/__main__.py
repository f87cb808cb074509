"""Print the accuracy of Diagnosis. Runs are kept in $RLCORE_DIAGNOSIS_CACHE; empty it when a learner changes."""

import argparse

from benchmarks.diagnosis.method import FIRST_SEED, HALVES
from benchmarks.diagnosis.report import measure, questions

PARTS = [*HALVES, "questions"]

if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m benchmarks.diagnosis", description=__doc__)
    parser.add_argument("--only", choices=PARTS, help="while tuning rules, look at the tuning half only")
    parser.add_argument("--first-seed", type=int, default=FIRST_SEED)
    given = parser.parse_args()
    for part in [given.only] if given.only else PARTS:
        figures = measure(part, given.first_seed) if part in HALVES else questions(given.first_seed)
        print(f"## {part}\n\n{figures}\n", flush=True)
