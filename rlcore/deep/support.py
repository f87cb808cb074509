"""Where a categorical network's atoms lie."""

import math

import torch

from rlcore.deep.collection import Transition
from rlcore.spec.deep_settings import DQN

_HEADROOM = 1.25


class Support:
    """An end that the settings leave empty follows each seed's rewards: it moves out whenever a return nears it."""

    def __init__(self, settings: DQN, n_seeds: int, device: torch.device) -> None:
        self._settings = settings
        self.atoms = torch.zeros((n_seeds, 1, settings.atoms), dtype=torch.float32, device=device)
        self._sums, self._ends = [0.0] * n_seeds, [(0.0, 0.0)] * n_seeds
        for seed in range(n_seeds):
            self._spread(seed)

    def notice(self, move: Transition, gamma: float) -> None:
        # Rewards discounted backwards in time add up to the same sizes as returns, and are known at once.
        total = gamma * self._sums[move.seed] + move.reward
        self._sums[move.seed] = 0.0 if move.terminated or (move.over and gamma == 1) else total
        low, high = self._ends[move.seed]
        if not low <= total * _HEADROOM <= high:
            # Few large moves disturb the network less than many small ones.
            end = math.copysign(2.0 ** math.ceil(math.log2(abs(total) * _HEADROOM)), total)
            self._ends[move.seed] = min(low, end), max(high, end)
            self._spread(move.seed)

    def _spread(self, seed: int) -> None:
        (low, high), v_min, v_max = self._ends[seed], self._settings.v_min, self._settings.v_max
        low, high = low if v_min is None else v_min, high if v_max is None else v_max
        if low >= high:  # no reward yet, or none on the open side
            low, high = (low, low + 1) if v_max is None else (high - 1, high)
        self.atoms[seed, 0] = torch.linspace(low, high, self._settings.atoms, dtype=torch.float64).float()
