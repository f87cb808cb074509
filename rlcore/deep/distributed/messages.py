"""The messages in the private pipes between a run and the workers that it started."""

import pickle
from contextlib import suppress
from functools import partial
from io import BytesIO
from typing import IO, Any, NamedTuple

import cloudpickle  # type: ignore[import-untyped]
import gymnasium as gym
import torch

STILL_WAITING = b"?"  # from the run, several times a second while it waits for an answer


class Failure(NamedTuple):
    cause: str
    trace: str


class _Pickler(cloudpickle.Pickler):
    """It pickles lambdas and a script's own classes by value, so a worker need not run the script."""

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, torch.Tensor):  # a tensor's own pickling is far slower
            return partial(torch.as_tensor, device=value.device), (value.numpy(force=True),)
        return super().reducer_override(value)


def pack(message: Any) -> bytes:
    _Pickler(buffer := BytesIO()).dump(message)
    return buffer.getvalue()


def send(pipe: IO[bytes], packed: bytes) -> None:
    pipe.write(len(packed).to_bytes(8) + packed)
    pipe.flush()


def receive(pipe: IO[bytes]) -> bytes | None:
    """None once the other end is closed."""
    size = int.from_bytes(pipe.read(8))
    return packed if size and len(packed := pipe.read(size)) == size else None


def registered_environments() -> list[bytes]:
    """Those that this program has registered with Gymnasium. An unpicklable one matters only if a worker needs it."""
    packed = []
    for spec in list(gym.registry.values()):
        if not str(spec.entry_point).startswith("gymnasium."):
            with suppress(TypeError, pickle.PicklingError):
                packed.append(pack(spec))
    return packed


def register(environments: list[bytes]) -> None:
    for packed in environments:
        with suppress(ImportError, AttributeError):
            spec = pickle.loads(packed)
            gym.registry[spec.id] = spec
