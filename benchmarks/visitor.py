"""A visitor of the Classifier page, without a browser: it sends what the page's scripts send."""

import asyncio
import json
import re
import time
from collections.abc import Iterable
from urllib.parse import urlencode

import aiohttp
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg

KEY_SECONDS = 0.18  # 65 words a minute
PAUSE_SECONDS = 0.3  # after which the text box asks for a run of the page

Burst = tuple[list[float], float]  # seconds from each key to its heatmap, and pause to verdict


class Visitor:
    """Its texts begin with a mark of its own. It raises on an error, or on another's mark."""

    def __init__(self, address: str, number: int) -> None:
        self.address, self.mark, self.edits = address, f"zq{number}qz", 0
        # The server drops a connection after 5 idle seconds. Unlike a browser, this doesn't retry.
        connections = aiohttp.TCPConnector(limit=6, keepalive_timeout=2)
        self.http = aiohttp.ClientSession(connector=connections, auto_decompress=False)
        self.inbox = asyncio.Queue[bytes]()

    async def open(self, text: str, files: Iterable[str] = ()) -> float:
        """Seconds from a link to the whole page. `files` are those that a browser fetches first."""
        began = time.perf_counter()
        await asyncio.gather(*map(self.fetch, files))
        stream = f"{self.address}/_stcore/stream"
        self.socket = await self.http.ws_connect(stream, protocols=["streamlit"])
        self.listening = asyncio.create_task(self.listen())
        self.query = urlencode({"text": f"{self.mark} {text}"})
        await self.run(BackMsg())
        return time.perf_counter() - began

    async def listen(self) -> None:
        """All the time, which also answers the server's pings."""
        async for message in self.socket:
            self.inbox.put_nowait(message.data)

    async def fetch(self, path: str) -> None:
        async with self.http.get(self.address + path, raise_for_status=True) as response:
            await response.read()

    async def type(self, before: str, keys: str) -> Burst:
        began, shown, waits = time.perf_counter(), 0, list[float]()
        while shown < len(keys):
            await asyncio.sleep(began + shown * KEY_SECONDS - time.perf_counter())
            due = int((time.perf_counter() - began) / KEY_SECONDS) + 1
            typed = min(max(due, shown + 1), len(keys))  # keys go on while an answer is awaited
            await self.preview(text := f"{self.mark} {before}{keys[:typed]}")
            waits += [time.perf_counter() - began - i * KEY_SECONDS for i in range(shown, typed)]
            shown = typed
        await asyncio.sleep(PAUSE_SECONDS)
        began, message, self.edits = time.perf_counter(), BackMsg(), self.edits + 1
        edit = json.dumps({"edit": {"text": text, "number": self.edits}})
        message.rerun_script.widget_states.widgets.add(id=self.box, json_value=edit)
        await self.run(message)
        return waits, time.perf_counter() - began

    async def preview(self, text: str) -> None:
        question, headers = {"picture": "heatmap", "text": text}, {"x-line": self.line}
        async with self.http.post(f"{self.address}/live", json=question, headers=headers) as reply:
            self.expect_own(await reply.read())

    async def run(self, message: BackMsg) -> None:
        message.rerun_script.query_string = self.query
        await self.socket.send_bytes(message.SerializeToString())
        received, reply, picture = [], ForwardMsg(), b""
        while not reply.HasField("script_finished"):
            received.append(await asyncio.wait_for(self.inbox.get(), 120))
            reply = ForwardMsg.FromString(received[-1])
            element = reply.delta.new_element
            if element.HasField("exception"):
                raise RuntimeError("The page crashed.")
            if (component := element.bidi_component).component_name == "text_box":
                self.box, self.line = component.id, json.loads(component.json)["line"]
            elif component.component_name == "heatmap":
                picture = received[-1]
        self.expect_own(picture)
        self.expect_own(b"".join(received))

    def expect_own(self, received: bytes) -> None:
        if (marks := set(re.findall(rb"zq\d+qz", received))) != {self.mark.encode()}:
            raise RuntimeError(f"{self.mark} was sent the texts of {marks or 'nobody'}.")

    async def leave(self) -> None:
        await self.socket.close()
        await self.http.close()
