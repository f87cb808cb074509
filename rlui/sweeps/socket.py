"""The Tuning page's socket: start and stop come in, scores go out."""

import asyncio
from collections.abc import Iterator
from contextlib import suppress
from weakref import WeakValueDictionary

from starlette.websockets import WebSocket, WebSocketDisconnect

from rlcore.live.run_thread import Snapshot
from rlcore.live.sweep_runner import SweepRunner
from rlcore.live.tuning_runner import TuningRunner
from rlui.server.frames import encode_frame
from rlui.server.live_socket import UNKNOWN_RUN, texts
from rlui.sweeps.plot_data import sweep_snapshots
from rlui.sweeps.tuning_data import tuning_snapshots

SWEEP_SOCKET_URL = "/rl/sweep"
RUNNERS = WeakValueDictionary[str, SweepRunner | TuningRunner]()  # by secret token; sessions own them

_FRAME_SECONDS = 1 / 12


async def sweep_socket(socket: WebSocket) -> None:
    await socket.accept()
    if (runner := RUNNERS.get(socket.path_params["token"])) is None:
        await socket.close(UNKNOWN_RUN)
        return
    ready = asyncio.Event()
    ready.set()
    controls = {"ready": ready.set, '"start"': runner.start, '"stop"': runner.stop}
    snapshots = sweep_snapshots(runner) if isinstance(runner, SweepRunner) else tuning_snapshots(runner)
    with runner.viewed():
        async with asyncio.TaskGroup() as tasks:
            sending = tasks.create_task(_send_frames(socket, snapshots, ready))
            async for message in texts(socket):
                if message in controls:
                    controls[message]()
            sending.cancel()


async def _send_frames(socket: WebSocket, snapshots: Iterator[Snapshot], ready: asyncio.Event) -> None:
    sent = Snapshot()
    with suppress(WebSocketDisconnect):
        while await ready.wait():
            snapshot = next(snapshots)
            if snapshot.views is not sent.views or snapshot.status != sent.status:
                ready.clear()
                await socket.send_bytes(encode_frame(snapshot, sent))
                sent = snapshot
            await asyncio.sleep(_FRAME_SECONDS)
