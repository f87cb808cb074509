"""What it takes to follow NumPy code and Gymnasium's spaces with tensors."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import torch
from gymnasium import Space, spaces
from numpy.lib.mixins import NDArrayOperatorsMixin
from torch import Tensor


class Traced(NDArrayOperatorsMixin):
    """A tensor that passes for an array, so that the learners' own arithmetic in NumPy becomes part of a graph."""

    def __init__(self, tensor: Tensor) -> None:
        self.tensor = tensor

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *operands: Any) -> "Traced":
        if ufunc is np.right_shift:  # ONNX shifts no signed numbers
            number, unit = self.tensor, 2 ** operands[1]
            return Traced(torch.div(number - number % unit, unit, rounding_mode="trunc"))
        # Types are promoted as NumPy would, since a tile's edge can lie between a float and a double.
        samples = [np.zeros(0, _dtype(each.tensor)) if isinstance(each, Traced) else each for each in operands]
        dtype = torch_type(np.result_type(*samples))
        return Traced(getattr(torch, ufunc.__name__)(*(untraced(each).to(dtype) for each in operands)))

    def __getitem__(self, index: Any) -> "Traced":
        return Traced(self.tensor[index])

    def astype(self, dtype: type) -> "Traced":
        return Traced(self.tensor.to(torch_type(dtype)))


def untraced(array: Any) -> Tensor:
    return array.tensor if isinstance(array, Traced) else torch.from_numpy(np.array(array))


def torch_type(dtype: Any) -> torch.dtype:
    return getattr(torch, np.dtype(dtype).name)


def _dtype(tensor: Tensor) -> str:
    return str(tensor.dtype).removeprefix("torch.")


def leaves(space: Space[Any], path: tuple[Any, ...] = ()) -> Iterator[tuple[tuple[Any, ...], Any]]:
    """The parts of a space that are one array each, and the keys that lead to them. A tuple of numbers is one."""
    if isinstance(space, spaces.Tuple) and all(isinstance(part, spaces.Discrete) for part in space):
        parts: Any = space.spaces
        yield path, spaces.MultiDiscrete([part.n for part in parts], start=[part.start for part in parts])
    elif isinstance(space, spaces.Tuple | spaces.Dict):
        for key, part in space.items() if isinstance(space, spaces.Dict) else enumerate(space):
            yield from leaves(part, (*path, key))
    elif isinstance(space, spaces.Box | spaces.Discrete | spaces.MultiDiscrete | spaces.MultiBinary):
        yield path, space
    else:
        raise ValueError(f"ONNX takes arrays, and {space} holds none. Wrap the environment so that it gives arrays.")


def arrays_of(space: Space[Any], samples: Sequence[Any], name: str) -> dict[str, np.ndarray]:
    """A batch for each leaf, under names such as "observation" or "observation.image"."""
    arrays = {}
    for path, leaf in leaves(space):
        parts = samples
        for key in path:
            parts = [part[key] for part in parts]
        arrays[".".join(map(str, (name, *path)))] = np.array(parts, leaf.dtype).reshape(-1, *leaf.shape)
    return arrays
