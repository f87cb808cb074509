"""Who is asking. On one person's machine that is its owner; in a classroom each browser is a visitor."""

import os
import secrets
from hashlib import sha256

import streamlit as st
from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

CLASSROOM_VARIABLE = "RL_PLAYGROUND_CLASSROOM"
LOOPBACK = ("127.0.0.1", "localhost", "::1")
_COOKIE, _COOKIE_SECONDS = "rl-visitor", 400 * 24 * 3600  # the longest that browsers keep one


def in_classroom() -> bool:
    """A server that others can reach is one, however it was started."""
    return bool(os.environ.get(CLASSROOM_VARIABLE)) or st.get_option("server.address") not in LOOPBACK


def visitor() -> str:
    """A name that does not give the cookie away, or "" for the owner. Without cookies it lasts until a reload."""
    if not in_classroom():
        return ""
    secret = st.session_state.setdefault("visitor", st.context.cookies.get(_COOKIE) or secrets.token_urlsafe())
    return sha256(secret.encode()).hexdigest()[:20]


class VisitorCookies:
    """Gives a browser its secret with the first page that it loads, and renews it with each later one."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_cookie(message: Message) -> None:
            if message["type"] == "http.response.start":
                request = HTTPConnection(scope)
                if "text/html" in request.headers.get("accept", ""):  # also when the answer is "not modified"
                    MutableHeaders(scope=message).append("set-cookie", _cookie(request.cookies.get(_COOKIE)))
            await send(message)

        await self._app(scope, receive, send_with_cookie)


def _cookie(known: str | None) -> str:
    response = Response()
    response.set_cookie(_COOKIE, known or secrets.token_urlsafe(), _COOKIE_SECONDS, httponly=True, samesite="lax")
    return response.headers["set-cookie"]
