"""Two special cases of a dense layer."""

from collections.abc import Sequence
from dataclasses import dataclass

from torch import Tensor

from rlcore.deep.nn.layers import Dense, Parameter


@dataclass(frozen=True)
class Readout(Dense):
    """With one output. A saved run holds its weights as a row."""


@dataclass(frozen=True)
class Constant(Dense):
    """With no inputs: one learned number."""

    inputs: int = 0
    outputs: int = 1
    start: float = 0.0

    def __call__(self, x: Tensor, parameters: Sequence[Tensor], noise: Sequence[Tensor] = ()) -> Tensor:
        return parameters[0]

    @property
    def parameters(self) -> list[Parameter]:
        return [Parameter((1, 1), self.start, self.start)]
