"""How often "Who won?" is wrong: winners named among equal algorithms, and intervals that miss the truth.

    python -m benchmarks.false_alarms [TRIALS]

In each environment, one algorithm is trained on many seeds, and then extended. A trial splits those seeds into groups,
which are therefore equal, and compares them at the end of every budget. No winner is ever named before that.
"""

import sys
from dataclasses import replace

import numpy as np

import rlcore
from rlcore.analysis.statistics import FALSE_ALARMS, significance_level
from rlcore.analysis.verdicts import Measure, judge
from rlcore.exports import compare

POOL, LOOKS = 2000, 5
SEEDS = (3, 8, 20, 100)
# SARSA's greedy path loops on some seeds, and on the lake some seeds never reach the target.
POOLS = {"cliff": ("sarsa", {"alpha": 0.5, "episodes": 200}), "FrozenLake-v1": ("q-learning", {"episodes": 200})}


def dealt(measure: Measure, hands: np.ndarray) -> Measure:
    whole = measure.figures["all"]
    figures = {str(arm): replace(whole, samples=whole.samples[hand]) for arm, hand in enumerate(hands)}
    return replace(measure, figures=figures)


def false_alarms(looks: list[list[Measure]], arms: int, seeds: int, trials: int) -> float:
    random, alarms = np.random.default_rng(0), 0
    for _ in range(trials):
        hands = random.choice(POOL, (arms, seeds), replace=False)
        alarms += any(
            p_value <= FALSE_ALARMS
            for extensions, pool in enumerate(looks)
            for verdict in judge([dealt(measure, hands) for measure in pool], significance_level(extensions)).values()
            for p_value in verdict.p_values.values()
        )
    return alarms / trials


def coverage(measure: Measure, seeds: int, trials: int) -> str:
    hands, truth = np.random.default_rng(0).integers(POOL, size=(trials, seeds)), measure.figures["all"].value
    found = [each for each in dealt(measure, hands).figures.values() if not np.isnan(each.low)]
    return f"{100 * np.mean([each.low <= truth <= each.high for each in found]):.0f} %" if len(found) == trials else "–"


if __name__ == "__main__":
    trials = int(sys.argv[1]) if sys.argv[1:] else 1000
    for env, (algorithm, options) in POOLS.items():
        runs = [rlcore.train(algorithm, env, seeds=POOL, **options)]
        while len(runs) < LOOKS:
            runs.append(runs[-1].resume(episodes=options["episodes"]))
        looks = [[verdict.measure for verdict in compare({"all": run}).verdicts.values()] for run in runs]
        for arms in (2, 4):
            rates = [false_alarms(looks, arms, seeds, trials) for seeds in SEEDS]
            print(f"| {env} | false alarms among {arms} |", *(f"{100 * rate:.1f} % |" for rate in rates), flush=True)
        for measure in looks[1]:
            rates = [coverage(measure, seeds, trials) for seeds in SEEDS]
            print(f"| {env} | covered: {measure.title.lower()} |", *(f"{rate} |" for rate in rates))
