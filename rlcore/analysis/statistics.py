"""What a handful of seeds can and cannot show. Every function takes one number a seed."""

from collections.abc import Sequence

import numpy as np
import scipy  # it loads scipy.stats, which takes a second, on first use

FALSE_ALARMS = 0.05  # the most often that equal arms are called different, over all the tests of one experiment
_FEW_SEEDS = 30  # below this, the normal approximation to a rank test is not to be trusted
_MANY_SEEDS = 300  # against few, more than this add nothing but time


def interquartile_mean(samples: np.ndarray) -> np.ndarray:
    """The mean of the middle half, along the last axis (Agarwal et al., 2021)."""
    return scipy.stats.trim_mean(samples, 0.25, axis=-1)


def allowance(extensions: int) -> float:
    """The false alarms allowed in the verdict at the end of a budget that has been extended this many times.

    The first verdict has four fifths of them. All the later ones share the rest, so that looking again adds none.
    """
    return FALSE_ALARMS * (0.2 / (extensions * (extensions + 1)) if extensions else 0.8)


def duel(first: np.ndarray, second: np.ndarray) -> tuple[float, float]:
    """The chance that a seed of the first beats a seed of the second, ties counting half, and its two-sided p-value.

    This is Mann and Whitney's test, which holds whatever the scores' distribution: seeds often either learn or fail.
    """
    few = min(len(first), len(second)) < _FEW_SEEDS
    if few:
        first, second = first[:_MANY_SEEDS], second[:_MANY_SEEDS]
    test = scipy.stats.mannwhitneyu(first, second, method="exact" if few else "asymptotic")
    chance = float(test.statistic) / (len(first) * len(second))
    return chance, 1.0 if chance == 0.5 else float(test.pvalue)


def holm(p_values: Sequence[float]) -> np.ndarray:
    """P-values raised so that any of them is small by luck no more often than a single one would be (Holm, 1979)."""
    order, adjusted = np.argsort(p_values), np.zeros(len(p_values))
    adjusted[order] = np.maximum.accumulate(np.sort(p_values) * np.arange(len(p_values), 0, -1))
    return np.minimum(adjusted, 1)


def can_tell_apart(first: int, second: int, tests: int, allowed: float) -> bool:
    """Whether arms with these many seeds are called different when every seed of one beats all of the other's."""
    _, p_value = duel(np.arange(first) + second, np.arange(second))
    return p_value * tests <= allowed
