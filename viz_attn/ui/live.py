"""A direct line from a picture in the browser to the Python that draws it.

A run of a whole page costs tens of milliseconds, and Streamlit cancels it when the next begins. A
picture that must follow every key asks here instead, and the page runs once typing pauses.
"""

import json
import secrets
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any
from weakref import WeakValueDictionary

import streamlit as st
from starlette.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.routing import Route

from viz_attn.errors import InputError
from viz_attn.settings import limit
from viz_attn.ui import memory

Answer = Callable[[dict[str, Any]], bytes | None]  # None leaves the question to the page's next run


@dataclass
class Line:
    """One visitor's. Only their browser knows the secret."""

    kept: memory.Kept
    secret: str = field(default_factory=secrets.token_urlsafe)
    answers: dict[str, Answer] = field(default_factory=dict)

    def reply(self, body: bytes) -> bytes | None:
        try:
            question = json.loads(body)
            with memory.using(self.kept):
                return self.answers[question["picture"]](question)
        except (InputError, json.JSONDecodeError, LookupError):  # the page knows what to say
            return None


LINES: WeakValueDictionary[str, Line] = WeakValueDictionary()  # each ends with its session


def line() -> Line:
    if "line" not in st.session_state:
        st.session_state["line"] = new = Line(memory.kept())
        LINES[new.secret] = new
    return st.session_state["line"]


def stamp() -> dict[str, Any]:
    """For a component: its line, and which text this run is of. The browser may have a newer."""
    counts = {name: st.session_state.get(name, 0) for name in ("replacements", "edit")}
    return counts | {"line": line().secret}


def listen(picture: str, answer: Answer) -> None:
    """`answer` runs outside the page: it may use `remembered`, but no widget or session state."""
    line().answers[picture] = answer


async def respond(request: Request) -> Response:
    if not (found := LINES.get(request.headers.get("x-line", ""))):
        return Response(status_code=404)
    try:
        body = await request.body()
    except ClientDisconnect:  # the tab was closed between two keys
        return Response(status_code=400)
    reply = await run_in_threadpool(found.reply, body)
    uncompressed = {"content-encoding": "identity"}  # gzip would take longer than the model
    return Response(reply, 200 if reply else 204, uncompressed, "application/octet-stream")


LONGEST_QUESTION = 1_000 + 6 * limit("text_characters")  # bytes of JSON
ROUTE = Route("/{base:path}live", respond, methods=["POST"], max_body_size=LONGEST_QUESTION)
