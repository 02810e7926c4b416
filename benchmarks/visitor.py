"""A visitor without a browser: it sends what the page's scripts send."""

import asyncio
import json
import re
import time
from collections.abc import Iterable
from typing import Any
from urllib.parse import urlencode

import aiohttp
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg

KEY_SECONDS = 0.18  # 65 words a minute
PAUSE_SECONDS = 0.3  # after which the text box asks for a run of the page

Burst = tuple[list[float], float]  # seconds from each key to its heatmap, and pause to verdict


class Visitor:
    """Its texts begin with a mark of its own. It raises on an error, or on another's mark."""

    page = ""  # Classifier

    def __init__(self, address: str, number: int, **view: str) -> None:
        self.view = view
        self.address, self.mark, self.edits = address, f"zq{number}qz", 0
        # The server drops a connection after 5 idle seconds. Unlike a browser, this doesn't retry.
        connections = aiohttp.TCPConnector(limit=6, keepalive_timeout=2)
        self.http = aiohttp.ClientSession(
            connector=connections, timeout=aiohttp.ClientTimeout(600), auto_decompress=False
        )
        self.inbox = asyncio.Queue[bytes]()
        self.components: dict[str, Any] = {}  # as last drawn, by name

    async def open(self, text: str, files: Iterable[str] = ()) -> float:
        """Seconds from a link to the whole page. `files` are those that a browser fetches first."""
        began = time.perf_counter()
        await asyncio.gather(*map(self.fetch, files))
        stream = f"{self.address}/_stcore/stream"
        self.socket = await self.http.ws_connect(stream, protocols=["streamlit"])
        self.listening = asyncio.create_task(self.listen())
        self.query = urlencode(self.view | {"text": f"{self.mark} {text}"})
        await self.run(BackMsg())
        return time.perf_counter() - began

    async def listen(self) -> None:
        """All the time, which also answers the server's pings."""
        async for message in self.socket:
            self.inbox.put_nowait(message.data)

    async def fetch(self, path: str) -> int:
        async with self.http.get(self.address + path, raise_for_status=True) as response:
            return len(await response.read())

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
        edit = json.dumps({"events": [[self.edits, "text", text]]})
        message.rerun_script.widget_states.widgets.add(id=self.post, json_value=edit)
        await self.run(message)
        return waits, time.perf_counter() - began

    async def preview(self, text: str) -> None:
        question, headers = {"picture": "heatmap", "text": text}, self.line
        async with self.http.post(f"{self.address}/live", json=question, headers=headers) as reply:
            self.expect_own(await reply.read())

    @property
    def line(self) -> dict[str, str]:
        return {"x-line": json.loads(self.components["text_box"].json)["line"]}

    async def run(self, message: BackMsg) -> list[ForwardMsg]:
        message.rerun_script.query_string, message.rerun_script.page_name = self.query, self.page
        replies = await self.exchange(message, "script_finished")
        elements = [reply.delta.new_element for reply in replies]
        if any(element.HasField("exception") for element in elements):
            raise RuntimeError("The page crashed.")
        drawn = {each.bidi_component.component_name: each.bidi_component for each in elements}
        self.components |= drawn
        [self.post] = {id for each in elements if "post-box" in (id := each.bidi_component.id)}
        self.session = next(filter(None, (r.new_session.initialize.session_id for r in replies)))
        if not self.page:  # on Heads the picture comes over the direct line
            self.expect_own(drawn["heatmap"].SerializeToString())
        self.expect_own(b"".join(reply.SerializeToString() for reply in replies))
        return replies

    async def exchange(self, message: BackMsg, last: Any) -> list[ForwardMsg]:
        """The replies, up to one of the `last` kind."""
        await self.socket.send_bytes(message.SerializeToString())
        replies = list[ForwardMsg]()
        while not (replies and replies[-1].HasField(last)):
            replies.append(ForwardMsg.FromString(await asyncio.wait_for(self.inbox.get(), 600)))
        return replies

    def expect_own(self, received: bytes) -> None:
        if (marks := set(re.findall(rb"zq\d+qz", received))) != {self.mark.encode()}:
            raise RuntimeError(f"{self.mark} was sent the texts of {marks or 'nobody'}.")

    async def leave(self) -> None:
        await self.socket.close()
        await self.http.close()


class HeadsVisitor(Visitor):
    page = "heads"

    async def look(self) -> int:
        """Fetch the picture's weights. Returns the number of tokens."""
        data = json.loads(self.components["explorer"].json)
        question = {"picture": data["key"], "view": data["view"]}
        async with self.http.post(
            f"{self.address}/live", json=question, headers=self.line
        ) as reply:
            payload = await reply.read()
        header = json.loads(payload[4 : 4 + int.from_bytes(payload[:4], "little")])
        self.expect_own("".join(header["queries"]["labels"][:12]).encode())
        return header["shape"][-1]

    async def export(self, kind: str) -> int:
        """Open Export, and download the head in view. Returns the bytes that were sent."""
        blocks = [reply.delta.add_block for reply in await self.run(BackMsg())]
        [menu] = [block.popover for block in blocks if block.popover.label == "Export"]
        message = BackMsg()
        message.rerun_script.widget_states.widgets.add(id=menu.id, bool_value=True)
        buttons = [reply.delta.new_element.download_button for reply in await self.run(message)]
        [button] = [button for button in buttons if button.label == kind]
        click = BackMsg()
        click.backend_operation_request.request_id = kind
        click.backend_operation_request.session_id = self.session
        click.backend_operation_request.deferred_file.file_id = button.deferred_file_id
        *_, reply = await self.exchange(click, "backend_operation_response")
        return await self.fetch(reply.backend_operation_response.deferred_file.url)
