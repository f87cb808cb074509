"""The Sweeps page's socket: start and stop come in, scores go out. The sweep runs only while it is open."""

import asyncio
from contextlib import suppress
from weakref import WeakValueDictionary

from starlette.websockets import WebSocket, WebSocketDisconnect

from rlcore.live.run_thread import Snapshot
from rlcore.live.sweep_runner import SweepRunner
from rlui.server.frames import encode_frame
from rlui.server.live_socket import UNKNOWN_RUN, texts
from rlui.sweeps.plot_data import outline, scores

SWEEP_SOCKET_URL = "/rl/sweep"
RUNNERS = WeakValueDictionary[str, SweepRunner]()  # by secret token; each tab's session owns its own

_FRAME_SECONDS = 1 / 12


async def sweep_socket(socket: WebSocket) -> None:
    await socket.accept()
    if (runner := RUNNERS.get(socket.path_params["token"])) is None:
        await socket.close(UNKNOWN_RUN)
        return
    ready = asyncio.Event()
    ready.set()
    controls = {"ready": ready.set, '"start"': runner.start, '"stop"': runner.stop}
    try:
        async with asyncio.TaskGroup() as tasks:
            sending = tasks.create_task(_send_frames(socket, runner, ready))
            async for message in texts(socket):
                if message in controls:
                    controls[message]()
            sending.cancel()
    finally:
        runner.stop()


async def _send_frames(socket: WebSocket, runner: SweepRunner, ready: asyncio.Event) -> None:
    sent, shown, done = Snapshot(), None, 0
    with suppress(WebSocketDisconnect):
        while await ready.wait():
            with runner.lock:
                results = runner.results
                idle = "finished" if results.progress == 1 else "stopped" if results.outcomes else "ready"
                status = {"state": "running" if runner.running else idle, "progress": runner.progress}
                status["waiting"] = runner.waiting
                changed = results is not shown or len(results.outcomes) != done
                parts = sent.parts if results is shown else outline(results)
                snapshot = Snapshot(status, views=scores(results) if changed else sent.views, parts=parts)
                shown, done = results, len(results.outcomes)
            if changed or status != sent.status:
                ready.clear()
                await socket.send_bytes(encode_frame(snapshot, sent))
                sent = snapshot
            await asyncio.sleep(_FRAME_SECONDS)
