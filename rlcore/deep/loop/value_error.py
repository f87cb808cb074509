"""How far each seed's action values are from the exact ones."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor

from rlcore.deep.loop.programs import Programs
from rlcore.deep.loop.threads import call_each
from rlcore.deep.policy import ActionValues
from rlcore.envs.visit_counts import value_error


class ErrorOfValues:
    def __init__(self, loops: Sequence[Any], exact: np.ndarray, programs: Programs) -> None:
        self._exact, self._visits = exact, [loop.envs.visits for loop in loops]
        self._tables = np.zeros((len(loops), *self._visits[0].shape), np.float32)
        pairs = zip(loops, self._tables, strict=True)
        self._functions = [programs.bind(_tabulate, loop.learner.policy, table).function for loop, table in pairs]

    def __call__(self) -> np.ndarray:
        call_each(self._functions, 0.0)
        return value_error(np.array(self._visits), self._tables, self._exact)


def _tabulate(policy: ActionValues, table: Tensor) -> None:
    chunks = policy.chunks_of_states()
    with torch.no_grad():
        for states, rows in zip(chunks, table.split_with_sizes(list(map(len, chunks))), strict=True):
            encoded = torch.from_numpy(states.reshape(len(states), -1).astype(np.float32))
            rows.copy_(policy.q_values(policy.inputs(encoded.to(policy.device))))
