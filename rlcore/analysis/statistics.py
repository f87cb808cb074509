"""Statistics for comparing algorithms on a few seeds. Every function takes one number for each seed."""

from collections.abc import Sequence

import numpy as np
import scipy  # it loads scipy.stats, which takes a second, on first use

FALSE_ALARMS = 0.05  # the most often that equal arms are called different, over all the tests of one experiment
_FEW_SEEDS = 30  # below this, the normal approximation to a rank test is not to be trusted
_MANY_SEEDS = 300  # against few, more than this add nothing but time


def interquartile_mean(samples: np.ndarray) -> np.ndarray:
    """The mean of the middle half, along the last axis (Agarwal et al., 2021)."""
    return scipy.stats.trim_mean(samples, 0.25, axis=-1)


def significance_level(extensions: int) -> float:
    """The significance level for the verdict at the end of a budget that has been extended this many times.

    This is α-spending: the first verdict has four fifths of it, and all the later ones share the rest.
    """
    return FALSE_ALARMS * (0.2 / (extensions * (extensions + 1)) if extensions else 0.8)


def rank_test(first: np.ndarray, second: np.ndarray) -> tuple[float, float]:
    """The probability that a seed of the first beats one of the second, ties counting half, and its p-value.

    This is the two-sided Mann–Whitney test, which holds for any distribution: seeds often either learn or fail.
    """
    few = min(len(first), len(second)) < _FEW_SEEDS
    if few:
        first, second = first[:_MANY_SEEDS], second[:_MANY_SEEDS]
    test = scipy.stats.mannwhitneyu(first, second, method="exact" if few else "asymptotic")
    probability = float(test.statistic) / (len(first) * len(second))
    return probability, 1.0 if probability == 0.5 else float(test.pvalue)


def holm(p_values: Sequence[float]) -> np.ndarray:
    """P-values adjusted for multiple comparisons (Holm, 1979)."""
    order, adjusted = np.argsort(p_values), np.zeros(len(p_values))
    adjusted[order] = np.maximum.accumulate(np.sort(p_values) * np.arange(len(p_values), 0, -1))
    return np.minimum(adjusted, 1)


def can_tell_apart(first: int, second: int, tests: int, allowed: float) -> bool:
    """Whether arms with these many seeds are called different when every seed of one beats all of the other's."""
    _, p_value = rank_test(np.arange(first) + second, np.arange(second))
    return p_value * tests <= allowed
