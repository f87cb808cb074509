"""The support of a categorical network: the returns, called atoms, to which it assigns probabilities."""

import math
from functools import lru_cache
from typing import Any

import torch
from torch import Tensor, nn

from rlcore.algorithms.dqn.spec import DQN
from rlcore.core.state_io import SeedIO
from rlcore.deep.nn.primitives import in_python
from rlcore.deep.nn.saving import keep_tensor
from rlcore.envs.table import Table

_HEADROOM = 1.25
_FIRST_END = 1.9  # with `scale_rewards`, as a multiple of the first reward
_MOST_SLACK = 20  # a range this many times wider than the values leaves them all between a few atoms
_value_range = lru_cache(maxsize=4)(Table.value_range)  # every seed asks for the same


class Support(nn.Module):
    """The atoms are evenly spaced from `v_min` to `v_max`. An end that is not set widens to cover the returns seen.

    With `fit_range`, a range that is set and does not suit the rewards is refitted: to the optimal values if the
    transition table is known, and otherwise by widening it likewise, from nothing with `scale_rewards`.
    """

    def __init__(self, settings: DQN, table: Table | None, device: torch.device) -> None:
        super().__init__()
        self.atoms = torch.zeros(settings.atoms, device=device)
        self._has_own_unit = settings.scale_rewards
        self._ends = (0.0, 0.0)  # as far as the returns seen have called for
        self._sum, self._lowest, self._highest = torch.zeros(3)  # of rewards, and the sums that need no wider range
        self.fit(settings, table)

    def fit(self, settings: DQN, table: Table | None) -> None:
        """Fit the range to the current environment and settings."""
        v_min, v_max = settings.v_min, settings.v_max
        if settings.fit_range and table and not settings.clip_rewards and (v_min, v_max) != (None, None):
            low, high = _value_range(table, settings.gamma)
            fitted = min(_HEADROOM * low, 0.0), max(_HEADROOM * high, 0.0)
            start, end = fitted[0] if v_min is None else v_min, fitted[1] if v_max is None else v_max
            if low < start or high > end or 0 < _MOST_SLACK * (fitted[1] - fitted[0]) < end - start:
                v_min, v_max = fitted
        if settings.fit_range and settings.scale_rewards and table is None:  # that range may be for other units
            v_min = v_max = None
        self._given = v_min, v_max
        self._follows_past_given = settings.fit_range and table is None and not settings.clip_rewards
        self._place_atoms()

    def observe(self, reward: Tensor, terminated: Tensor, done: Tensor, gamma: Any) -> None:
        """Widen the range if the rewards seen come near its ends."""
        # Rewards discounted backwards in time add up to the same sizes as returns, and are known at once.
        self._sum.mul_(gamma).add_(reward)
        if (self._sum < self._lowest) | (self._sum > self._highest):
            in_python(self, Support._widen)
        self._sum.masked_fill_(terminated | (done & (gamma == 1)), 0.0)

    def declare_state(self, io: SeedIO) -> None:
        keep_tensor(io, "reward_sums", self._sum, float)
        low, high = io.value("ends", self._ends).tolist()
        if io.restoring:
            self._ends = low, high
            self._place_atoms()

    def _widen(self) -> None:
        """To a power of 2, times a unit: few large moves disturb the network less than many small ones."""
        if math.isfinite(total := float(self._sum)):
            unit = (max(map(abs, self._ends)) or _FIRST_END * abs(total)) if self._has_own_unit else 1.0
            end = math.copysign(unit * 2.0 ** math.ceil(math.log2(abs(total) * _HEADROOM / unit)), total)
            self._ends = min(self._ends[0], end), max(self._ends[1], end)
            self._place_atoms()

    def _place_atoms(self) -> None:
        (low, high), (v_min, v_max) = self._ends, self._given
        covered = torch.tensor([min(low / _HEADROOM, v_min or 0), max(high / _HEADROOM, v_max or 0)])
        self._lowest[...], self._highest[...] = covered
        if v_min is not None:
            low = min(low, v_min) if low and self._follows_past_given else v_min
        if v_max is not None:
            high = max(high, v_max) if high and self._follows_past_given else v_max
        if low >= high:  # no reward yet, or none on the open side
            low, high = (low, low + 1) if v_max is None else (high - 1, high)
        self.atoms.copy_(torch.linspace(low, high, len(self.atoms), dtype=torch.float64))
