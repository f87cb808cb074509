"""The support of a categorical network: the returns, called atoms, to which it assigns probabilities."""

import math

import torch

from rlcore.algorithms.dqn.spec import DQN
from rlcore.core.state_io import StateIO
from rlcore.deep.loop.collection import Transition
from rlcore.envs.table import Table

_HEADROOM = 1.25
_MOST_SLACK = 20  # a range this many times wider than the values leaves them all between a few atoms


class Support:
    """The atoms are evenly spaced from `v_min` to `v_max`. An end that is not set widens to cover the returns seen.

    With `fit_range`, a range that is set and does not suit the rewards is refitted: to the optimal values if the
    transition table is known, and otherwise by widening it likewise.
    """

    def __init__(self, settings: DQN, n_seeds: int, device: torch.device) -> None:
        self._given, self._follows_past_given = (settings.v_min, settings.v_max), False
        self.atoms = torch.zeros((n_seeds, 1, settings.atoms), dtype=torch.float32, device=device)
        self._sums, self._ends = [0.0] * n_seeds, [(0.0, 0.0)] * n_seeds

    def fit(self, settings: DQN, table: Table | None) -> None:
        """Fit the range to the current environment and settings."""
        v_min, v_max = settings.v_min, settings.v_max
        if settings.fit_range and table and not settings.clip_rewards and (v_min, v_max) != (None, None):
            low, high = table.value_range(settings.gamma)
            fitted = min(_HEADROOM * low, 0.0), max(_HEADROOM * high, 0.0)
            start, end = fitted[0] if v_min is None else v_min, fitted[1] if v_max is None else v_max
            if low < start or high > end or 0 < _MOST_SLACK * (fitted[1] - fitted[0]) < end - start:
                v_min, v_max = fitted
        self._given = v_min, v_max
        self._follows_past_given = settings.fit_range and table is None and not settings.clip_rewards
        for seed in range(len(self._ends)):
            self._place_atoms(seed)

    def observe(self, transition: Transition, gamma: float) -> None:
        """Widen the range if the rewards seen come near its ends."""
        # Rewards discounted backwards in time add up to the same sizes as returns, and are known at once.
        total = gamma * self._sums[transition.seed] + transition.reward
        self._sums[transition.seed] = 0.0 if transition.terminated or (transition.done and gamma == 1) else total
        (low, high), (v_min, v_max) = self._ends[transition.seed], self._given
        within_given = (v_min is not None and v_min <= total <= 0) or (v_max is not None and 0 <= total <= v_max)
        if not within_given and not low <= total * _HEADROOM <= high:
            # Few large moves disturb the network less than many small ones.
            end = math.copysign(2.0 ** math.ceil(math.log2(abs(total) * _HEADROOM)), total)
            self._ends[transition.seed] = min(low, end), max(high, end)
            self._place_atoms(transition.seed)

    def declare_state(self, io: StateIO) -> None:
        io.keep("reward_sums", self._sums)
        ends = io.value("ends", self._ends)
        for seed, (low, high) in enumerate(ends.tolist() if io.restoring else ()):
            self._ends[seed] = low, high
            self._place_atoms(seed)

    def _place_atoms(self, seed: int) -> None:
        (low, high), (v_min, v_max) = self._ends[seed], self._given
        if v_min is not None:
            low = min(low, v_min) if low and self._follows_past_given else v_min
        if v_max is not None:
            high = max(high, v_max) if high and self._follows_past_given else v_max
        if low >= high:  # no reward yet, or none on the open side
            low, high = (low, low + 1) if v_max is None else (high - 1, high)
        self.atoms[seed, 0] = torch.linspace(low, high, self.atoms.shape[2], dtype=torch.float64).float()
