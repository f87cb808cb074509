"""Workers that `torchrun` started, which talk through `torch.distributed`. Only numbers and JSON cross the network."""

import atexit
import json
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
import torch
import torch.distributed as dist
from torch import Tensor

from rlcore.algorithms.dppo.ranks import Ranks, connection_errors
from rlcore.deep.distributed.worker import EPISODE, Report


class TorchrunWorkers:
    """Every rank runs the same program, and has one worker in its own process."""

    def __init__(self, build: Callable[[Ranks], Any]) -> None:
        if not dist.is_initialized():
            dist.init_process_group("gloo")
            atexit.register(lambda: dist.is_initialized() and dist.destroy_process_group())
        self.rank = dist.get_rank()
        self.worker = build(self)

    def add_up(self, values: np.ndarray) -> None:
        with connection_errors(self.rank, RuntimeError):
            dist.all_reduce(torch.from_numpy(values))

    def _gather(self, values: Tensor) -> Tensor:
        """Every rank's values, along a new first axis."""
        gathered = [torch.empty_like(values) for _ in range(dist.get_world_size())]
        with connection_errors(self.rank, RuntimeError):
            dist.all_gather(gathered, values)
        return torch.stack(gathered)

    def agree(self, steps: int) -> int:
        """Ranks size their chunks by their own timing, but must all make the same requests."""
        return int(self._gather(torch.tensor([steps])).min())

    def ask(self, method: str, *arguments: Any, ranks: Iterable[int] | None = None) -> dict[int, Any]:
        """A worker that is not among `ranks` has nothing to do, so it can be asked as well."""
        answer = getattr(self.worker, method)(*arguments)
        if method != "play":
            return {self.rank: answer}
        text = json.dumps([answer.episodes.tolist(), answer.stops]).encode()
        longest = int(self._gather(torch.tensor([len(text)])).max())
        texts = self._gather(torch.frombuffer(bytearray(text.ljust(longest)), dtype=torch.uint8)).numpy()
        reports = {rank: _report(*json.loads(each.tobytes())) for rank, each in enumerate(texts)}
        return reports | {self.rank: answer}

    def close(self) -> None:
        self.worker.close()


def _report(episodes: list[Any], stops: list[Any]) -> Report:
    return Report(np.array([tuple(each) for each in episodes], EPISODE), [tuple(each) for each in stops])
