"""The live view's socket: controls come in, frames go out.

The browser asks for each next frame once it has drawn the last. A slow browser therefore skips
snapshots, and neither slows training nor builds a queue.
"""

import asyncio
from collections.abc import AsyncIterator
from contextlib import suppress
from functools import partial

from pydantic import ValidationError
from starlette.websockets import WebSocket, WebSocketDisconnect

from rlcore.live.commands import CONTROLS
from rlcore.live.registry import REGISTRY
from rlcore.live.runner import Runner
from rlui.server.frames import encode_frame

_READY = "ready"
UNKNOWN_RUN, _BAD_CONTROL = 4404, 1008


async def live_socket(socket: WebSocket) -> None:
    await socket.accept()
    fresh, ready = asyncio.Event(), asyncio.Event()
    fresh.set()
    ready.set()
    on_snapshot = partial(asyncio.get_running_loop().call_soon_threadsafe, fresh.set)
    with REGISTRY.viewing(socket.path_params["token"], on_snapshot) as runner:
        if runner is None:
            await socket.close(UNKNOWN_RUN)
            return
        async with asyncio.TaskGroup() as tasks:
            sending = tasks.create_task(_send_frames(socket, runner, fresh, ready))
            await _take_controls(socket, runner, ready)
            sending.cancel()


async def texts(socket: WebSocket) -> AsyncIterator[str]:
    """What the browser sends, until it leaves. A binary message counts as empty."""
    while (message := await socket.receive())["type"] == "websocket.receive":
        yield message.get("text") or ""


async def _take_controls(socket: WebSocket, runner: Runner, ready: asyncio.Event) -> None:
    try:
        async for message in texts(socket):
            if message == _READY:
                ready.set()
            else:
                runner.send(CONTROLS.validate_json(message))
    except ValidationError:
        await socket.close(_BAD_CONTROL, "That is not a control.")


async def _send_frames(socket: WebSocket, runner: Runner, fresh: asyncio.Event, ready: asyncio.Event) -> None:
    sent = None
    with suppress(WebSocketDisconnect):
        while await ready.wait() and await fresh.wait():
            ready.clear()
            fresh.clear()
            snapshot = runner.snapshot
            if sent and snapshot.scene is sent.scene:
                frame = encode_frame(snapshot, sent)
            else:  # laying out a new environment can take seconds, and every visitor's socket is on this thread
                frame = await asyncio.to_thread(encode_frame, snapshot, sent)
            await socket.send_bytes(frame)
            sent = snapshot
