"""What the app adds to Streamlit's server: its files, its live socket, and checks on who is asking."""

import asyncio
import gc
import sys
from collections.abc import AsyncIterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager, closing
from itertools import product
from threading import Thread
from typing import Any
from urllib.parse import urlsplit

import streamlit as st
from starlette.datastructures import Headers
from starlette.middleware import Middleware
from starlette.middleware.trustedhost import TrustedHostMiddleware
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Mount, Route, WebSocketRoute
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp, Receive, Scope, Send
from starlette.websockets import WebSocketClose

import rlcore
from rlcore.core.algorithm import ALGORITHMS
from rlcore.live.registry import REGISTRY
from rlcore.live.resources.quotas import CLASSROOM, QUOTAS
from rlcore.storage import store
from rlcore.storage.documents import from_document
from rlcore.training.live_run import LiveRun
from rlui.locations import ASSETS, ASSETS_URL, SOCKET_URL
from rlui.server.live_socket import live_socket
from rlui.server.visitors import VisitorCookies, in_classroom
from rlui.sweeps.socket import SWEEP_SOCKET_URL, sweep_socket

_RECLAIM_SECONDS, _CLOSING_SECONDS = 30, 10
_MOST_THREADS = 256  # Streamlit gives each download one, and it keeps that for as long as it is queued
_SWITCH_SECONDS = 0.001  # with Python's 5 ms, a page being built would keep the sockets and the runs waiting
_OBJECTS_BETWEEN_COLLECTIONS = 20_000  # with Python's 700, building runs would start one full collection after another


def server_options() -> dict[str, Any]:
    """Keyword arguments for `st.App`."""
    hosts = st.get_option("server.allowedHosts")
    checks = [Middleware(TrustedHostMiddleware, allowed_hosts=hosts), Middleware(_SameOriginSockets)]
    return {
        "routes": [
            Mount(ASSETS_URL, _Assets(directory=ASSETS)),
            WebSocketRoute(SOCKET_URL + "/{token}", live_socket),
            WebSocketRoute(SWEEP_SOCKET_URL + "/{token}", sweep_socket),
            *(Route("/{page}/_stcore/" + probe, _not_the_base_url) for probe in ("health", "host-config")),
        ],
        "middleware": [*checks, Middleware(VisitorCookies)] if in_classroom() else checks,
        "lifespan": _lifespan,
    }


def _not_the_base_url(request: Request) -> Response:
    """On a deep link such as /dqn, Streamlit's page looks for its server under /dqn/ before it tries the root.

    Any status but a success sends it on. A browser logs the usual 404 as an error, and a 300 it does not.
    """
    return Response(status_code=300)


class _Assets(StaticFiles):
    def file_response(self, *args: Any, **kwargs: Any) -> Response:
        response = super().file_response(*args, **kwargs)
        response.headers["Cache-Control"] = "no-cache"  # or a browser could run old scripts after an upgrade
        return response


class _SameOriginSockets:
    """Browsers let any site open a socket to loopback. Streamlit would also look up our public address to judge it."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        app = self._app
        if scope["type"] == "websocket":
            headers = Headers(scope=scope)
            if "origin" in headers and urlsplit(headers["origin"]).netloc != headers["host"]:
                app = WebSocketClose(code=1008)
        await app(scope, receive, send)


@asynccontextmanager
async def _lifespan(app: object) -> AsyncIterator[None]:
    sys.setswitchinterval(_SWITCH_SECONDS)
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(_MOST_THREADS))
    if in_classroom():
        QUOTAS.limits = CLASSROOM
    Thread(target=_prepare_classroom if in_classroom() else _compile_opening_demonstration, daemon=True).start()
    reclaiming = asyncio.create_task(_close_abandoned_runs())
    yield
    reclaiming.cancel()
    await asyncio.to_thread(REGISTRY.close, _CLOSING_SECONDS)


def _compile_opening_demonstration() -> None:
    for algorithm in ("q-learning", "sarsa"):
        rlcore.train(algorithm, "cliff", steps=1).agent(0)


def _prepare_classroom() -> None:
    """Load torch and compile every kernel before the class arrives, since doing so blocks all visitors."""
    _compile_opening_demonstration()
    for name, env in product(("rainbow", "ppo"), ("CartPole-v1", "corner-grid", "catch")):  # each loop, each `Envs`
        experiment = from_document({"world": env, "steps": 1, "arms": [{"algorithm": name}]})
        with closing(LiveRun(experiment, draws=False)) as run:
            run.advance(1)
    for name, algorithm in ALGORITHMS.items():
        if algorithm.tabular:
            rlcore.train(name, "corner-grid", steps=1).agent(0)
    gc.collect()
    gc.freeze()  # a full collection stops every thread while it walks through the libraries
    print("Ready for the class.", flush=True)


async def _close_abandoned_runs() -> None:
    while True:
        await asyncio.to_thread(store.remove_partial_files, store.folder())
        await asyncio.sleep(_RECLAIM_SECONDS)
        REGISTRY.reclaim()
