"""The server's end of the post (see live.py), which also carries the address to the browser."""

from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl

import streamlit as st

from viz_attn.ui import link, live, widgets
from viz_attn.ui.assets import component
from viz_attn.ui.view import visitor

POST = component(Path(__file__))
EMBEDDING = ("embed", "embed_options")  # Streamlit's own


def receive(page: str, pages: list[str]) -> None:
    """Begin a run: read the link, and then all that the visitor has done since the last one."""
    widgets.hear()
    if page != link.current().page:
        widgets.ties().clear()
    link.read(page, st.query_params.to_dict())
    live.on("text", lambda text: visitor().update(text=text))
    live.on("second", lambda text: visitor().update(second=text))
    live.on("resume", partial(resume, page))
    live.line().hear(st.session_state.get("post-box", {}).get("events") or [])
    POST(key="post-box", data={"pages": pages} | live.stamp(), on_events_change=lambda: None)


def resume(page: str, tab: dict[str, Any]) -> None:
    """The tab is older than this session, after a reload or a restart. What it holds stands."""
    who = visitor()
    who.views.clear()
    who.reset("second", "classifier", "transformer")
    who.text, who.aside = tab["text"], tab.get("aside")
    link.current().visited.clear()
    query = dict(parse_qsl(tab["query"], keep_blank_values=True)) if tab["page"] == page else {}
    link.read(page, {name: query[name] for name in query if name not in EMBEDDING})


def send(name: str, **data: Any) -> None:
    """Tell the browser that the picture is drawn, along with `data`."""
    run = st.session_state["sent"] = st.session_state.get("sent", 0) + 1  # so that it is news
    POST(key=f"post-{name}", data=data | {"page": link.current().page, "run": run} | live.stamp())
