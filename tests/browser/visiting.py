"""A visitor with no browser, who speaks the two sockets that a page does. The benchmarks share this."""

import asyncio
import json
import struct
from contextlib import asynccontextmanager, closing, suppress
from http.client import HTTPConnection

from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from streamlit.proto.WidgetStates_pb2 import WidgetState
from websockets.asyncio.client import connect
from websockets.exceptions import ConnectionClosedOK

from tests.browser.driving import PATIENCE_MS


def new_cookie(port, **headers):
    with closing(HTTPConnection("127.0.0.1", port)) as connection:
        connection.request("GET", "/", headers={"Accept": "text/html", **headers})
        return connection.getresponse().getheader("set-cookie").split(";")[0]


@asynccontextmanager
async def arriving(port, page, query=""):
    """Opens a page, and yields the `Visitor` once Streamlit has drawn it."""
    cookie = await asyncio.to_thread(new_cookie, port)
    options = {"origin": f"http://127.0.0.1:{port}", "additional_headers": {"Cookie": cookie}}
    options |= {"proxy": None, "max_size": None, "open_timeout": PATIENCE_MS / 1000}

    def open_socket(path, **more):
        return connect(f"ws://127.0.0.1:{port}{path}", **options, **more)

    async with open_socket("/_stcore/stream", subprotocols=["streamlit"]) as session:
        visitor = Visitor(session, page, query, open_socket)
        await visitor.rerun()
        yield visitor


@asynccontextmanager
async def visiting(port, page):
    """Opens a page with a live view, and yields the `Visitor` once its run is ready."""
    async with arriving(port, page) as visitor, visitor.viewing():
        await visitor.until("paused")
        yield visitor


def _is_last(message):
    return message.HasField("script_finished") and message.script_finished != ForwardMsg.FINISHED_EARLY_FOR_RERUN


class Visitor:
    def __init__(self, session, page, query, open_socket):
        self._session, self._page, self._widgets, self._values = session, page, {}, {}
        self.query, self._open_socket = query, open_socket
        self._news = asyncio.Condition()
        self.parts = {"status": {"state": "preparing"}}
        self.updates = 0  # frames in which training had moved on
        self.errors = []
        self.html = ""  # all that the latest rerun drew as HTML

    @asynccontextmanager
    async def viewing(self):
        """Watch the run that the page now shows."""
        self.parts = {"status": {"state": "preparing"}}
        async with self._open_socket(self.live_path) as self.live:
            watching = asyncio.create_task(self.watch())
            yield
        await watching

    @property
    def status(self):
        return self.parts["status"]

    async def rerun(self, *triggers):
        """Have Streamlit run the page with the widgets' values, and read all that it draws."""
        request = BackMsg()
        request.rerun_script.page_name, request.rerun_script.query_string = self._page, self.query
        request.rerun_script.widget_states.widgets.extend([*self._values.values(), *triggers])
        await self._session.send(request.SerializeToString())
        drawn, self.html = {}, ""
        while not _is_last(message := ForwardMsg.FromString(await self._session.recv())):
            element = message.delta.new_element
            if (kind := element.WhichOneof("type")) == "exception":
                self.errors.append(element.exception.type)
            elif kind == "bidi_component" and "socket" in (data := json.loads(element.bidi_component.json)):
                self.live_path = data["socket"]
            elif kind == "html":
                self.html += element.html.body
            elif kind in ("slider", "number_input", "button", "button_group"):
                label = getattr(element, kind).label
                drawn.setdefault(label if kind == "button" else label.split(",")[0], getattr(element, kind).id)
        self._widgets = drawn

    async def click(self, label):
        await self.rerun(WidgetState(id=self._widgets[label], trigger_value=True))

    async def type(self, label, number):
        await self._set(label, double_value=number)

    async def slide(self, label, stop):
        """Or choose one of a row of buttons."""
        await self._set(label, string_array_value={"data": [stop]})

    async def _set(self, label, **value):
        self._values[label] = WidgetState(id=self._widgets[label], **value)
        await self.rerun()

    async def send(self, kind, **details):
        await self.live.send(json.dumps({"kind": kind, **details}))

    async def until(self, state):
        await self.seeing(lambda: self.status["state"] == state)

    async def seeing(self, condition, seconds=PATIENCE_MS / 1000):
        async with asyncio.timeout(seconds), self._news:
            await self._news.wait_for(condition)

    async def watch(self):
        async for frame in self.live:
            clock, (length,) = self.status.get("clock", 0), struct.unpack_from("<I", frame)
            self.parts |= json.loads(frame[4 : 4 + length])
            self.updates += self.status.get("clock", 0) > clock
            self.errors += filter(None, [self.status.get("error")])
            with suppress(ConnectionClosedOK):  # the visitor has moved on
                await self.live.send("ready")
            async with self._news:
                self._news.notify_all()
