"""Streamlit's own scripts and fonts, compressed once and then served from memory.

Each new visitor fetches some seventy of them, which cost the server more than the model does.
"""

import asyncio
import re

from cachetools import LRUCache
from starlette.datastructures import Headers
from starlette.middleware.gzip import GZipMiddleware
from starlette.types import ASGIApp, Message, Receive, Scope, Send

BUILT = re.compile(r"/static/(js|css|media)/[^/]+$")  # named by content, so they never change
MOST_BYTES = 30_000_000


class RememberedFiles:
    def __init__(self, app: ASGIApp) -> None:
        self.app, self.compressing = app, GZipMiddleware(app, compresslevel=4)
        self.sent: LRUCache[str, tuple[Message, bytes]] = LRUCache(
            MOST_BYTES, lambda response: 1_000 + len(response[1])
        )

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if not (scope.get("method") == "GET" and BUILT.search(scope["path"]) and plain(scope)):
            return await self.app(scope, receive, send)
        start, body = self.sent.get(scope["path"]) or await self.fetch(scope)
        await send(start)
        await send({"type": "http.response.body", "body": body})

    async def fetch(self, scope: Scope) -> tuple[Message, bytes]:
        """The whole file. It never hears that the visitor has left, which would cut it short."""
        messages: list[Message] = []

        async def keep(message: Message) -> None:
            messages.append(message)

        await self.compressing(scope, asyncio.Future, keep)
        start, body = messages[0], b"".join(message.get("body", b"") for message in messages)
        if start["status"] == 200 and "set-cookie" not in Headers(raw=start["headers"]):
            self.sent[scope["path"]] = start, body
        return start, body


def plain(scope: Scope) -> bool:
    """Whether the request is for the whole file, and takes it compressed."""
    headers = Headers(scope=scope)
    return "gzip" in headers.get("accept-encoding", "") and "range" not in headers
