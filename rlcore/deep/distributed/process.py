"""A worker's entry point. It builds the object that it is sent, and calls its methods until its pipe closes."""

import os
import pickle
import signal
import sys
import time
import traceback
from contextlib import suppress
from threading import Thread
from typing import IO

import psutil

_WATCH_SECONDS = 0.2


def die_with(parent: int) -> None:
    """Exit when the parent does. A closed pipe is noticed only between requests; this also ends a stuck worker."""
    with suppress(psutil.NoSuchProcess):
        process = psutil.Process(parent)
        while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
            time.sleep(_WATCH_SECONDS)
    os._exit(1)


def serve(requests: IO[bytes], answers: IO[bytes]) -> None:
    # These imports are slow, since they load torch, so they come after `die_with` has started.
    from rlcore.core.pausing import Cancelled, at_pause_points
    from rlcore.deep.distributed.link import Link
    from rlcore.deep.distributed.messages import Failure, pack, register

    worker, link = None, Link(requests, answers)
    with suppress(Cancelled), at_pause_points(link.wait_while_paused):
        while packed := link.next_request():
            try:
                if worker is None:
                    environments, build = pickle.loads(packed)
                    register(environments)
                    worker, answer = pickle.loads(build)(), pack(None)
                else:
                    method, arguments = pickle.loads(packed)
                    answer = pack(getattr(worker, method)(*arguments))
            except Exception as error:  # stay alive, or the other workers would fail too and hide the cause
                cause = str(error) if isinstance(error, ValueError) else f"{type(error).__name__}: {error}"
                answer = pack(Failure(cause, traceback.format_exc()))
            link.answer(answer)
    if worker is not None:
        worker.close()


def main() -> None:
    Thread(target=die_with, args=(os.getppid(),), daemon=True).start()
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the parent, which then ends its workers
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # what an environment prints must not end up in the pipe
    try:
        serve(sys.stdin.buffer, answers)
    except BrokenPipeError:
        os._exit(1)
    sys.stdout.flush()
    os._exit(0)  # unloading torch takes longer than a parent should wait


if __name__ == "__main__":
    main()
