"""How workers exchange arrays with each other. All must make the same exchanges, in the same order."""

import socket
from collections.abc import Iterator
from contextlib import contextmanager
from secrets import compare_digest, token_bytes
from typing import Protocol

import numpy as np

from rlcore.core.model import TrainingError

_KEY_BYTES, _RANK_BYTES = 16, 2


class Ranks(Protocol):
    rank: int

    def add_up(self, values: np.ndarray) -> None:
        """All-reduce: replace the values by their sum over all workers. Each gets exactly the same numbers."""


@contextmanager
def connection_errors(rank: int, kind: type[Exception]) -> Iterator[None]:
    try:
        yield
    except kind as error:
        raise TrainingError(f"Rank {rank} lost contact with another, which may have died: {error}") from None


class LocalRanks:
    """Workers on one machine. The first adds up what the others send it, which is far quicker than gloo for them."""

    def __init__(self, rank: int, workers: int) -> None:
        self.rank, self._workers = rank, workers
        self._peers: list[socket.socket] = []

    def listen(self) -> tuple[int, bytes]:
        """In the first worker. Returns the port, and the key by which it knows the others."""
        self._server, key = socket.create_server(("127.0.0.1", 0), backlog=self._workers), token_bytes(_KEY_BYTES)
        return self._server.getsockname()[1], key

    def connect(self, port: int, key: bytes) -> None:
        if self.rank:
            self._peers = [socket.create_connection(("127.0.0.1", port))]
            self._peers[0].sendall(key + self.rank.to_bytes(_RANK_BYTES))
        else:
            with self._server:
                by_rank = dict(self._accept(key) for _ in range(1, self._workers))
            self._peers = [by_rank[rank] for rank in sorted(by_rank)]
        for peer in self._peers:
            peer.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)

    def _accept(self, key: bytes) -> tuple[int, socket.socket]:
        peer, greeting = self._server.accept()[0], np.zeros(_KEY_BYTES + _RANK_BYTES, np.uint8)
        _receive(peer, greeting)
        if not compare_digest(greeting[:_KEY_BYTES].tobytes(), key):
            raise TrainingError("Another program connected to the workers' port. Start the run again.")
        return int.from_bytes(greeting[_KEY_BYTES:].tobytes()), peer

    def add_up(self, values: np.ndarray) -> None:
        with connection_errors(self.rank, OSError):
            if self.rank:
                self._peers[0].sendall(values.data)
                _receive(self._peers[0], values)
                return
            received = np.empty_like(values)
            for peer in self._peers:
                _receive(peer, received)
                with np.errstate(over="ignore", invalid="ignore"):  # the optimiser reports a divergence
                    values += received
            for peer in self._peers:
                peer.sendall(values.data)

    def close(self) -> None:
        for peer in self._peers:
            peer.close()


def _receive(peer: socket.socket, values: np.ndarray) -> None:
    rest = values.data.cast("B")
    while rest:
        if not (count := peer.recv_into(rest)):
            raise ConnectionError("it closed the connection")
        rest = rest[count:]
