"""Workers that talk to each other through `torch.distributed`. Only numbers and JSON cross the network."""

import atexit
import json
import socket
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import psutil
import torch
import torch.distributed as dist
from torch import Tensor

from rlcore.core.model import TrainingError
from rlcore.deep.distributed.worker import EPISODE, Report


def on_loopback() -> dict[str, str]:
    """The environment variable that keeps gloo off every other network interface."""
    for name, addresses in psutil.net_if_addrs().items():
        if any(each.family == socket.AF_INET and each.address == "127.0.0.1" for each in addresses):
            return {"GLOO_SOCKET_IFNAME": name}
    raise TrainingError("Workers connect on 127.0.0.1, and this machine has no such interface. Enable it, or use ppo.")


@contextmanager
def _connection_errors() -> Iterator[None]:
    try:
        yield
    except RuntimeError as error:
        raise TrainingError(f"Rank {dist.get_rank()} lost contact with another, which may have died: {error}") from None


def average(values: Tensor) -> None:
    """All-reduce: replace the values by their mean over all workers. Each gets exactly the same numbers."""
    with _connection_errors():
        dist.all_reduce(values)
    values /= dist.get_world_size()


def gather(values: Tensor) -> Tensor:
    """Every worker's values, along a new first axis."""
    gathered = [torch.empty_like(values) for _ in range(dist.get_world_size())]
    with _connection_errors():
        dist.all_gather(gathered, values.contiguous())
    return torch.stack(gathered)


def _report(episodes: list[Any], stops: list[Any]) -> Report:
    return Report(np.array([tuple(each) for each in episodes], EPISODE), [tuple(each) for each in stops])


class TorchrunWorkers:
    """The workers under `torchrun`. Every rank runs the same program, and has one worker in its own process."""

    def __init__(self, build: Callable[[int], Any]) -> None:
        if not dist.is_initialized():
            dist.init_process_group("gloo")
            atexit.register(lambda: dist.is_initialized() and dist.destroy_process_group())
        self.worker = build(dist.get_rank())

    def agree(self, steps: int) -> int:
        """Ranks size their chunks by their own timing, but must all make the same requests."""
        return int(gather(torch.tensor([steps])).min())

    def ask(self, method: str, *arguments: Any, ranks: Iterable[int] | None = None) -> dict[int, Any]:
        """A worker that is not among `ranks` has nothing to do, so it can be asked as well."""
        answer = getattr(self.worker, method)(*arguments)
        if method != "play":
            return {dist.get_rank(): answer}
        text = json.dumps([answer.episodes.tolist(), answer.stops]).encode()
        longest = int(gather(torch.tensor([len(text)])).max())
        texts = gather(torch.frombuffer(bytearray(text.ljust(longest)), dtype=torch.uint8)).numpy()
        reports = {rank: _report(*json.loads(each.tobytes())) for rank, each in enumerate(texts)}
        return reports | {dist.get_rank(): answer}

    def close(self) -> None:
        self.worker.close()
