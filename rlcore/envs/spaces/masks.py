"""Action masks, from any form in which an environment or a caller gives one to a bool for each numbered action."""

from collections.abc import Mapping
from functools import reduce
from math import prod
from typing import Any, NamedTuple

import numpy as np
from gymnasium import Space, spaces

from rlcore.envs.spaces.numbering import number_space
from rlcore.envs.spaces.observations import leaves, part_of

MAX_MASKED_ACTIONS = 1_000_000


class CheckedMask(NamedTuple):
    """A mask that has been read. In MultiDiscrete([2, 2]), reading it again would take it for one of the parts."""

    legal: np.ndarray


class MaskReader:
    """Reads the masks of one action space.

    A mask has a bool, or 0 or 1, for each action. If an action has several parts, as in MultiDiscrete, it may instead
    have one for each value of each part: end to end as sb3-contrib has them, or nested as `Space.sample` takes them.
    """

    def __init__(self, space: Space[Any]) -> None:
        numbering = number_space(space)
        if numbering is None or numbering.size > MAX_MASKED_ACTIONS:
            raise ValueError(f"An action mask needs at most {MAX_MASKED_ACTIONS:,} discrete actions, not {space}.")
        self.size, self._space = numbering.size, space
        self._part_sizes = [size for _, part in leaves(space) for size in _sizes(part)]

    def read(self, mask: Any, may_be_empty: bool = False) -> np.ndarray:
        """A bool array, in the order of `number_space`. With `may_be_empty`, a mask of no actions allows all."""
        if isinstance(mask, CheckedMask):
            return mask.legal
        values, sizes = self._flat(mask), self._part_sizes
        legal = values.astype(bool)
        if values.dtype != bool and np.count_nonzero(values != legal):
            raise ValueError(f"The action mask {mask!r:.60} must hold only True and False, or 1 and 0.")
        if len(sizes) > 1 and len(legal) == sum(sizes):
            legal = reduce(np.logical_and.outer, np.split(legal, np.cumsum(sizes)[:-1])).ravel()
        elif len(legal) != self.size:
            by_part = f", or {sum(sizes)} for the values of their parts" * (len(sizes) > 1)
            raise ValueError(
                f"The action mask has {len(legal)} entries, but needs {self.size} for the actions of "
                f"{self._space}{by_part}."
            )
        if not np.count_nonzero(legal):
            if not may_be_empty:
                raise ValueError("The action mask allows no action.")
            legal[:] = True
        return legal

    def _flat(self, mask: Any) -> np.ndarray:
        try:
            if isinstance(mask, Mapping):
                mask = [part_of(mask, keys) for keys, _ in leaves(self._space)]
            values = _joined(mask) if len(self._part_sizes) > 1 else np.asarray(mask).ravel()
        except (LookupError, TypeError, ValueError):
            values = None
        if values is None or values.dtype.kind not in "biuf":
            raise ValueError(f"The action mask {mask!r:.60} must be a list or an array of True and False, or 1 and 0.")
        return values


def best_legal(scores: np.ndarray, legal: np.ndarray | None) -> int:
    """The first legal action with the highest score."""
    return int(scores.argmax() if legal is None else np.flatnonzero(legal)[scores[legal].argmax()])


def among_legal(probabilities: np.ndarray, legal: np.ndarray | None) -> np.ndarray:
    """The probabilities given that the action is legal, or equal ones if no legal action has any. It takes rows too."""
    if legal is None:
        return probabilities.copy()
    kept = np.where((probabilities * legal).any(axis=-1, keepdims=True), probabilities * legal, legal)
    return kept / kept.sum(axis=-1, keepdims=True)


def _joined(mask: Any) -> np.ndarray:
    """Nested masks of any lengths, end to end."""
    if isinstance(mask, list | tuple) and mask and not np.isscalar(mask[0]):
        return np.concatenate([_joined(part) for part in mask])
    return np.asarray(mask).ravel()


def _sizes(space: Space[Any]) -> list[int]:
    """How many values each entry of an action has."""
    if isinstance(space, spaces.Discrete):
        return [int(space.n)]
    if isinstance(space, spaces.MultiDiscrete):
        return space.nvec.ravel().tolist()
    if isinstance(space, spaces.Box):
        return (space.high.astype(int) - space.low + 1).ravel().tolist()
    return [2] * prod(space.shape or ())
