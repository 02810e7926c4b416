"""The two ways from a picture in the browser to the Python that draws it.

What the visitor types and presses comes by post: numbered, and sent again until a run has heard it.
So each is acted on once and in order, however many runs Streamlit cancels.

A run of a whole page costs tens of milliseconds. A picture that must follow every key asks on a
direct line instead, and the page runs once typing pauses.
"""

import secrets
import threading
from collections.abc import Callable
from contextlib import suppress
from contextvars import copy_context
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
BOXES = ("text", "second")


@dataclass
class Line:
    """One visitor's. Only their browser knows the secret."""

    kept: memory.Kept
    secret: str = field(default_factory=secrets.token_urlsafe)
    answers: dict[str, Answer] = field(default_factory=dict)
    handlers: dict[str, Callable[[Any], object]] = field(default_factory=dict)
    heard: int = 0  # the number of the last event
    edit: int = 0  # of the last change to the text that a picture asked about
    hearing: threading.Lock = field(default_factory=threading.Lock)  # a cancelled run may linger

    def reply(self, question: dict[str, Any]) -> bytes | None:
        answer = self.answers.get(question["picture"])
        if isinstance(edit := question.get("edit"), int):
            self.edit = edit
        with memory.using(self.kept), suppress(InputError):  # the page knows what to say
            return copy_context().run(answer, question) if answer else None
        return None

    def hear(self, events: list[tuple[int, str, Any]]) -> None:
        with self.hearing:
            for number, name, value in events:
                if number > self.heard:
                    self.heard = number
                    if name in self.handlers:
                        self.handlers[name](value)


LINES: WeakValueDictionary[str, Line] = WeakValueDictionary()  # each ends with its session


def line() -> Line:
    if "line" not in st.session_state:
        st.session_state["line"] = new = Line(memory.kept())
        LINES[new.secret] = new
    return st.session_state["line"]


def stamp() -> dict[str, Any]:
    """For a component: its line, and how much this run knows. The browser may be further."""
    return {"line": line().secret, "heard": line().heard}


def on(name: str, handler: Callable[[Any], object]) -> None:
    """`handler` gets each value of `live.tell(name, value)`, before the page runs."""
    line().handlers[name] = handler


def listen(picture: str, answer: Answer) -> None:
    """`answer` runs outside the page: it may use `remembered`, but no widget or session state."""
    line().answers[picture] = answer


async def respond(request: Request) -> Response:
    if not (found := LINES.get(request.headers.get("x-line", ""))):
        return Response(status_code=404)
    try:
        question = await request.json()
    except (ClientDisconnect, ValueError):  # the tab may be closed between two keys
        question = None
    match question:
        case {"picture": str()} if all(isinstance(question.get(box, ""), str) for box in BOXES):
            reply = await run_in_threadpool(found.reply, question)
        case _:
            return Response(status_code=400)
    uncompressed = {"content-encoding": "identity"}  # gzip would take longer than the model
    return Response(reply, 200 if reply else 204, uncompressed, "application/octet-stream")


LONGEST_QUESTION = 1_000 + 6 * limit("text_characters")  # bytes of JSON
ROUTE = Route("/{base:path}live", respond, methods=["POST"], max_body_size=LONGEST_QUESTION)
