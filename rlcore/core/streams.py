"""Random numbers that belong to one seed (SplitMix64; Steele, Lea & Flood, 2014).

A stream is one integer in an array, so ten thousand seeds cost no more to pass to a kernel than one.
"""

import math

import numpy as np

from rlcore.core.jit import compiled

AGENT, ENVIRONMENT, EVALUATION = PURPOSES = range(3)


@compiled
def _mix(bits: np.uint64) -> np.uint64:
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


@compiled
def restart(streams: np.ndarray, purpose: int, seed: int, episode: int) -> None:
    streams[purpose] = _mix(_mix(np.uint64(4 * seed + purpose + 1)) + np.uint64(episode))


@compiled
def random_bits(streams: np.ndarray, purpose: int) -> np.uint64:
    streams[purpose] += np.uint64(0x9E3779B97F4A7C15)
    return _mix(streams[purpose])


@compiled
def uniform(streams: np.ndarray, purpose: int) -> float:
    return float(np.int64(random_bits(streams, purpose) >> np.uint64(11))) * 2.0**-53


@compiled
def normal(streams: np.ndarray, purpose: int) -> float:
    radius = math.sqrt(-2 * math.log(1 - uniform(streams, purpose)))
    return radius * math.cos(2 * math.pi * uniform(streams, purpose))


@compiled
def draw(streams: np.ndarray, purpose: int, probabilities: np.ndarray) -> int:
    """An index, with the given probabilities. Rounding never selects one whose probability is 0."""
    remaining, chosen = uniform(streams, purpose), 0
    for index in range(len(probabilities)):
        if (remaining >= 0) & (probabilities[index] > 0):
            chosen = index
        remaining -= probabilities[index]
    return chosen
