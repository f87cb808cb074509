"""Declaring a tensor as saved state."""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from rlcore.core.state_io import SeedIO


def keep_tensor(io: SeedIO, name: str, tensor: Tensor, dtype: Any = np.float32, below: float | None = None) -> None:
    """It is restored in place, on any device. `dtype` is its type in the file."""
    stored = io.value(name, tensor.numpy(force=True).astype(dtype, copy=False), below)
    if io.restoring:
        tensor.copy_(torch.tensor(stored))
