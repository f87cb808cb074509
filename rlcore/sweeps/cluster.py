"""The same jobs on a Ray cluster that is already running."""

import logging
import socket
from collections import deque
from collections.abc import Generator, Sequence
from importlib.util import find_spec
from typing import Any
from urllib.parse import urlsplit

from rlcore.envs.builtin.extras import needs_extra
from rlcore.plugins.catalogue import registrations
from rlcore.sweeps.jobs import Outcome, Plan, failure, run_job_elsewhere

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


def run_on_ray(
    plan: Plan, numbers: Sequence[int], cores: int | None, address: str
) -> Generator[tuple[int, Outcome], None, None]:
    """As `run_here`. Every node needs this package installed."""
    import ray

    connected = ray.is_initialized()  # a caller's own connection is used, and left open
    if not connected:
        ray.init(address, logging_level=logging.ERROR)
    remote, waiting = ray.remote(num_cpus=1)(run_job_elsewhere), deque(numbers)
    running: dict[Any, int] = {}
    try:
        while waiting or running:
            while waiting and len(running) < (cores or _IN_FLIGHT):
                number = waiting.popleft()
                running[remote.remote(registrations(), plan.experiment(plan.jobs[number]), plan.sweep.score)] = number
            (task,), _ = ray.wait(list(running))
            try:
                outcome = ray.get(task)
            except ray.exceptions.RayError as error:
                outcome = failure(error)
            yield running.pop(task), outcome
    finally:
        for task in running:
            ray.cancel(task, force=True)
        if not connected:
            ray.shutdown()
