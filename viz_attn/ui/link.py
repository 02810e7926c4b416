"""The state of a view, kept in the address bar.

A link is read when the visitor arrives by it, or by Back and Forward. From then on the session
leads, and the address follows it after every run.
"""

import json
from collections.abc import Callable, Container
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import quote_plus

import streamlit as st
from streamlit.runtime.scriptrunner import get_script_run_ctx

LONGEST_VALUE = 6_000  # characters, once encoded: proxies refuse addresses past about 8,000


@dataclass
class View:
    page: str | None = None
    unread: dict[str, str] = field(default_factory=dict)  # in the link, and not yet bound
    bound: dict[str, str] = field(default_factory=dict)  # name in the address → session key
    shown: set[str] = field(default_factory=set)  # the keys bound in the last finished run
    kept: dict[str, Any] = field(default_factory=dict)  # Streamlit forgets hidden widgets' values
    refused: list[str] = field(default_factory=list)


def view() -> View:
    return st.session_state.setdefault("view", View())


def read(page: str) -> None:
    """Begin a run of this page."""
    state, context = view(), get_script_run_ctx()
    if page != state.page or (context and context.is_history_navigation):
        state.page, state.unread, state.refused = page, st.query_params.to_dict(), []
        state.shown = set()
    state.bound = {}


def bind(
    name: str,
    default: Any,
    valid: Container[Any] | Callable[[Any], bool] | None = None,
    key: str | None = None,
) -> str:
    """Tie `name=` in the address to a session key, and return that key for a widget to use.

    The default gives the type: a string, or any JSON value. `valid` holds or tests the values that
    are allowed. The value belongs to this page unless a `key` is given.
    """
    state = view()
    key = key or f"{state.page}/{name}"

    def allowed(value: Any) -> bool:
        try:
            return valid is None or (valid(value) if callable(valid) else value in valid)
        except (TypeError, ValueError, LookupError):  # a link can hold JSON of any shape
            return False

    value = st.session_state.get(key, state.kept.get(key, default))
    if (written := state.unread.pop(name, None)) is not None:
        value = decode(written, type(default))
        if value is None or not allowed(value):
            state.refused.append(f"{name}={written[:60]}")
    if value is None or not allowed(value):
        value = default
    # Setting a widget's value makes the browser draw it again, so only do so when it is news.
    if key not in state.shown or value != st.session_state.get(key):
        st.session_state[key] = value
    state.kept[key] = value
    state.bound[name] = key
    return key


def write() -> None:
    """End a run: put the view in the address bar."""
    state = view()
    values = {name: st.session_state[key] for name, key in state.bound.items()}
    state.kept |= {state.bound[name]: value for name, value in values.items()}
    state.shown = set(state.bound.values())
    query = {name: encode(value) for name, value in values.items()} | state.unread
    query = {name: value for name, value in query.items() if fits(value)}
    if query != st.query_params.to_dict():
        st.query_params.from_dict(query)


def fits(value: str) -> bool:
    return len(value) <= LONGEST_VALUE and len(quote_plus(value)) <= LONGEST_VALUE


def encode(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, separators=(",", ":"))


def decode(written: str, kind: type) -> Any:
    """The value, or None if it is not of this kind."""
    try:
        value = written if kind is str else json.loads(written)
    except (ValueError, RecursionError):
        return None
    if kind is float and type(value) is int:
        return decode(f"{value}.0", float)
    return value if type(value) is kind else None
