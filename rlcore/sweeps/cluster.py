"""The same jobs on a Ray cluster that is already running."""

import logging
import socket
from importlib.util import find_spec
from typing import Any
from urllib.parse import urlsplit

from rlcore.envs.builtin.extras import needs_extra
from rlcore.plugins.catalogue import registrations
from rlcore.sweeps.jobs import Outcome, Task, failure, run_job_elsewhere
from rlcore.sweeps.pool import WAIT_SECONDS, Pool

_IN_FLIGHT = 2000  # enough to fill a large cluster, without describing every job of a huge sweep at once


def require_cluster(address: str) -> None:
    """Ray would retry a wrong address for minutes, and for some words it would start a cluster of its own."""
    if find_spec("ray") is None:
        raise ValueError(needs_extra("Running on Ray", "ray"))
    if address == "auto":
        return
    try:
        parts = urlsplit(address if "://" in address else f"//{address}")
        if not parts.hostname or not parts.port:
            raise ValueError
        socket.create_connection((parts.hostname, parts.port), timeout=10).close()
    except ValueError:
        raise ValueError(f"{address!r:.80} is not a Ray address: give HOST:PORT of the head node, or auto.") from None
    except OSError as error:
        raise ValueError(f"Nothing answers at {address}: {error.strerror or error}. Is the cluster running?") from None


class RayPool(Pool):
    """Every node needs this package installed. With `queues`, it takes many more tasks than there are cores."""

    def __init__(self, address: str, cores: int | None, queues: bool) -> None:
        import ray

        self._ray, self._was_connected = ray, ray.is_initialized()  # a caller's own connection is used, and left open
        if not self._was_connected:
            ray.init(address, logging_level=logging.ERROR)
        self.cores = cores or max(int(ray.cluster_resources().get("CPU", 1)), 1)
        self.capacity = _IN_FLIGHT if queues and not cores else self.cores
        self._remote = ray.remote(num_cpus=1)(run_job_elsewhere)
        self._running: dict[Any, Any] = {}

    def submit(self, key: Any, task: Task) -> None:
        self._running[self._remote.remote(registrations(), task)] = key

    def finished(self) -> list[tuple[Any, Outcome]]:
        done, _ = self._ray.wait(list(self._running), timeout=WAIT_SECONDS)
        return [(self._running.pop(each), self._outcome(each)) for each in done]

    def close(self) -> None:
        for each in self._running:
            self._ray.cancel(each, force=True)
        if not self._was_connected:
            self._ray.shutdown()

    def _outcome(self, reference: Any) -> Outcome:
        try:
            return self._ray.get(reference)
        except self._ray.exceptions.RayError as error:
            return failure(error)
