"""Turning a learner's functions into ones that a compiled loop can call: natively if the engine can, else in torch."""

import logging
import os
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import nn

from rlcore.core.pausing import pause_point
from rlcore.deep.binding import Function, from_python
from rlcore.deep.native.instructions import Unsupported
from rlcore.deep.native.program import Program, Results
from rlcore.deep.nn.hardware import torch_threads

_log = logging.getLogger(__name__)


class Bound(NamedTuple):
    function: Function
    results: Callable[[], Results]  # a copy of what its latest call returned


class Programs:
    """One algorithm's functions. Each is recorded for the first seed that needs it, and serves them all."""

    def __init__(self, threads: int | None) -> None:
        self._threads, self._recorded = threads, dict[str, Program | None]()

    @property
    def are_native(self) -> bool:
        return all(self._recorded.values())

    def forget(self) -> None:
        """The functions will no longer give the same operators."""
        self._recorded = {}

    def bind(
        self, function: Callable[..., Any], module: nn.Module, *arrays: np.ndarray, growing: int = 0, unit: int = 1
    ) -> Bound:
        """See `Program`. Functions are told apart by their names."""
        if (name := function.__qualname__) not in self._recorded:
            try:
                is_eager = os.environ.get("RLCORE_EAGER", "0") not in ("", "0")
                self._recorded[name] = None if is_eager else Program(function, module, arrays, growing, unit)
            except Unsupported as reason:
                _log.info("%s runs in eager torch, because of %s.", name, reason)
                self._recorded[name] = None
        if program := self._recorded[name]:
            return Bound(*program.bind(module, arrays))
        return _eager(function, module, arrays, growing, unit, self._threads)


def _eager(
    function: Callable[..., Any],
    module: nn.Module,
    arrays: Sequence[np.ndarray],
    growing: int,
    unit: int,
    threads: int | None,
) -> Bound:
    tensors, latest = [torch.from_numpy(each) for each in arrays], dict[str, torch.Tensor]()

    def run(length: int) -> None:
        pause_point()
        latest.clear()
        with torch_threads(threads), torch.enable_grad():
            results = function(module, *(each[: unit * length] for each in tensors[:growing]), *tensors[growing:])
        latest.update({name: each.detach() for name, each in (results or {}).items()})

    return Bound(from_python(run), lambda: {name: each.numpy(force=True).copy() for name, each in latest.items()})
