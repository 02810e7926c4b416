"""A visitor's own models and files, which a link can only name once they are in the store."""

import threading
from typing import Any
from weakref import WeakValueDictionary

import streamlit as st

from viz_attn.errors import InputError
from viz_attn.sharing import packing
from viz_attn.sharing.store import ID, Store
from viz_attn.ui import link
from viz_attn.ui.engine import wait_for_keras
from viz_attn.ui.link import Thing
from viz_attn.ui.view import View, visitor

NOT_SHARED = (
    "That was an upload or a trained model, which stays in its own tab, until a reload, unless it "
    "is stored with Share."
)

# A class that opens one link reads one copy, which lasts for as long as a session uses it.
OPENED: WeakValueDictionary[str, Any] = WeakValueDictionary()
OPENING: WeakValueDictionary[str, threading.Lock] = WeakValueDictionary()
LOOKING = threading.Lock()


def everything() -> list[Thing]:
    """What the visitor has open, on any page."""
    values = (value for view in visitor().views.values() for value in vars(view).values())
    return [value for value in values if isinstance(value, Thing)]


def settle(view: View, name: str, *kinds: str) -> Thing | None:
    """As `link.settle`, for a field that holds a thing of one of these kinds, or None."""
    written = link.name_in_address(view, name)
    if not view.has(name) and (shared := receive(written, *kinds)):
        setattr(view, name, shared)
    link.current().unread.pop(written, None)
    if thing := getattr(view, name):
        link.carry(written, thing)
    return thing


def receive(name: str, *kinds: str) -> Thing | None:
    """What the link names, if it can be opened."""
    if (written := link.current().unread.get(name)) is None:
        return None
    if not ID.fullmatch(written):
        link.refuse(name, NOT_SHARED)
        return None
    try:
        return fetch(written, kinds)
    except InputError as error:
        link.refuse(name, str(error))
        return None


def fetch(id: str, kinds: tuple[str, ...]) -> Thing:
    opened, store = link.current(), Store()
    item = store.describe(id)  # always, as it may have been withdrawn on another server
    if item.kind not in kinds:
        raise InputError("Its id belongs to something else.")
    if item.kind in ("classifier", "layer"):
        wait_for_keras()
    with LOOKING:
        opening = OPENING.setdefault(id, threading.Lock())
    with st.spinner("Opening what was shared…"), opening:
        value = next((value for value, known in opened.ids.items() if known == id), None)
        if value is None and (value := OPENED.get(id)) is None:
            value = OPENED[id] = packing.unpack(store.get(id))
        opened.ids[value], opened.received[id] = id, value
    return Thing(item.kind, item.title, value)


def stand_in(thing: Thing, value: Any) -> Thing:
    """Let `value`, which was built from a received thing, go by that thing's id."""
    ids = link.current().ids
    ids[value] = ids[thing.value]
    return thing._replace(value=value)
