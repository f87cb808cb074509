"""Worker processes, seen from the run that owns them.

Each is a fresh interpreter that starts in `process.py`. `multiprocessing` would also run the program's main module
again in each, which breaks a script without a `__main__` guard, and would start a second app.
"""

import os
import pickle
import signal
import subprocess
import sys
import time
import weakref
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from queue import Empty, SimpleQueue
from threading import Thread
from typing import IO, Any, Protocol

from rlcore.core.model import TrainingError
from rlcore.core.pausing import Stall, pause_point
from rlcore.deep.distributed.messages import STILL_WAITING, Failure, pack, receive, registered_environments, send

_IN_WORKER = "RLCORE_WORKER"
_POLL_SECONDS, _GRACE_SECONDS = 0.1, 1.0

Process = subprocess.Popen[bytes]
Inbox = SimpleQueue[tuple[int, bytes | None]]


class Workers(Protocol):
    """What a run needs of its workers, whether it started them itself or `torchrun` did."""

    def ask(self, method: str, *arguments: Any, ranks: Iterable[int] | None = None) -> dict[int, Any]:
        """Call a method in these workers, or in all, in parallel. Returns the results by rank."""

    def agree(self, steps: int) -> int:
        """The steps to request, which must be the same in every process that makes requests."""

    def close(self) -> None: ...


class WorkerPool:
    """Its workers end when it is closed or garbage-collected, when one of them fails, and when this process ends."""

    def __init__(self, builders: Sequence[Callable[[], Any]]) -> None:
        """Each builder is called in a process of its own."""
        if _IN_WORKER in os.environ:
            raise TrainingError(
                "A worker imported a module that starts a parallel run. Move that module's call of train() under "
                '`if __name__ == "__main__":`.'
            )
        try:
            environments = registered_environments()
            initial_messages = [pack((environments, pack(build))) for build in builders]
        except (TypeError, pickle.PicklingError) as error:
            raise TrainingError(
                f"The environment function cannot be sent to a worker: {error}. "
                "Let it open files, locks and connections itself, when it is called."
            ) from error
        self.processes: list[Process] = []
        self._inbox: Inbox = SimpleQueue()
        self.close = weakref.finalize(self, _terminate, self.processes)

        path = os.pathsep.join(str(Path(folder).absolute()) for folder in sys.path)
        one_core = {"OPENBLAS_NUM_THREADS": "1", "RLCORE_CORES": "1"}
        variables = {**os.environ, **one_core, "PYTHONPATH": path, _IN_WORKER: "1"}
        command = [sys.executable, "-P", "-m", "rlcore.deep.distributed.process"]
        for rank in range(len(builders)):
            process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=variables)
            self.processes.append(process)
            Thread(target=_listen, args=(rank, process.stdout, self._inbox), name="rlcore-pool", daemon=True).start()
        self._exchange(dict(enumerate(initial_messages)))

    def ask(self, method: str, *arguments: Any, ranks: Iterable[int] | None = None) -> dict[int, Any]:
        request = pack((method, arguments))
        return self._exchange(dict.fromkeys(range(len(self.processes)) if ranks is None else ranks, request))

    def agree(self, steps: int) -> int:
        return steps

    def _exchange(self, requests: dict[int, bytes]) -> dict[int, Any]:
        try:
            for rank, request in requests.items():
                self._send(rank, request)
            answers = dict(self._next_answer() for _ in requests)
        except BaseException:  # Ctrl-C too: the answers would no longer match the requests
            self.close()
            raise
        return dict(sorted(answers.items()))

    def _send(self, rank: int, message: bytes) -> None:
        pipe = self.processes[rank].stdin
        assert pipe
        with suppress(BrokenPipeError):  # its death is reported while its answer is awaited
            send(pipe, message)

    def _next_message(self) -> tuple[int, Any]:
        """Workers run only while they keep receiving `STILL_WAITING`, so they pause when this thread does."""
        stall = None
        while True:
            try:
                rank, packed = self._inbox.get(timeout=_POLL_SECONDS)
            except Empty:
                self._require_all_alive()
                pause_point(stall)
                stall = None
                for rank in range(len(self.processes)):
                    self._send(rank, STILL_WAITING)
                continue
            message = pickle.loads(packed) if packed else Failure("it closed its pipe", "")
            if not isinstance(message, Stall):
                return rank, message
            stall = message

    def _next_answer(self) -> tuple[int, Any]:
        rank, answer = self._next_message()
        if not isinstance(answer, Failure):
            return rank, answer
        time.sleep(2 * _POLL_SECONDS)  # it may have failed because another died, which is then the error to report
        self._require_all_alive()
        error = TrainingError(f"{self._name(rank)} failed: {answer.cause}")
        error.add_note(answer.trace)
        raise error

    def _require_all_alive(self) -> None:
        for rank, process in enumerate(self.processes):
            if (code := process.poll()) is not None:
                how = f"by signal {-code} ({signal.strsignal(-code)})" if code < 0 else f"with exit code {code}"
                raise TrainingError(
                    f"{self._name(rank)} died {how}. Start the run again; if memory ran out, use fewer workers."
                )

    def _name(self, rank: int) -> str:
        return f"Worker {rank + 1} of {len(self.processes)} (process {self.processes[rank].pid})"


def _listen(rank: int, pipe: IO[bytes], inbox: Inbox) -> None:
    with pipe:
        while packed := receive(pipe):
            inbox.put((rank, packed))
    inbox.put((rank, None))


def _terminate(processes: list[Process]) -> None:
    """Closing its pipe lets a worker close its environments and exit. One that does not is killed."""
    for process in processes:
        assert process.stdin
        with suppress(BrokenPipeError):
            process.stdin.close()
    deadline = time.monotonic() + _GRACE_SECONDS
    for process in processes:
        try:
            process.wait(max(deadline - time.monotonic(), 0))
        except subprocess.TimeoutExpired:
            process.kill()
            process.wait()
