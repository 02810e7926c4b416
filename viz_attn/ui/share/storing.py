"""Putting the view in the store, once the visitor has agreed."""

from contextlib import suppress
from dataclasses import dataclass, field

import streamlit as st

from viz_attn.errors import InputError
from viz_attn.sharing import packing
from viz_attn.sharing.address import Query, Stored
from viz_attn.sharing.store import Store, id_of
from viz_attn.sharing.withdrawing import Part
from viz_attn.ui.link import Link, Thing
from viz_attn.ui.view import View, view_of

Keys = dict[str, tuple[str, str]]  # an id → its key, and what it is


@dataclass
class Sharing(View):
    """The state of the two dialogs. None of it is ever in the address."""

    open: bool = False
    problem: str = ""  # with the last try at storing
    keys: Keys = field(default_factory=dict)  # of what this session has stored
    withdrawing: tuple[str, ...] = ()  # the keys that are being asked about
    listed: tuple[str, ...] = ()  # all that the browser holds, if it was asked from its list
    parts: list[Part] | None = None  # what the asked keys stand for, once looked up
    deleted: tuple[Part, ...] = ()  # those of them that have been withdrawn
    dropped: tuple[str, ...] = ()  # keys that the browser is to forget


def sharing() -> Sharing:
    return view_of(Sharing)


def waiting(view: Link) -> list[Thing]:
    """What is on screen and not in the store. One model can stand under two names."""
    things = {thing.value: thing for thing in view.things.values() if thing.value is not None}
    return [thing for thing in things.values() if not view.id_of(thing)]


def store_view(view: Link, page: str, keys: Keys) -> None:
    """All of it or nothing. It draws nothing, where a click could cut it short."""
    store, new, visitor = Store(), Keys(), st.context.ip_address

    def put(thing: Thing) -> str:
        key = store.put(packing.pack(*thing), visitor)
        new[id_of(key)] = key, packing.named(thing.kind, thing.title)
        return id_of(key)

    try:
        for thing in waiting(view):
            view.ids[thing.value] = put(thing)
        query = view.query()
        view.stored = Stored(put(Thing("view", title_of(page, query), query)), query)
    except InputError:
        forget(view, set(new))
        with suppress(InputError):
            for key, _ in new.values():
                store.withdraw(key)
        raise
    keys.update(new)


def title_of(page: str, query: Query) -> str:
    text = " ".join(query.get("text", "")[:200].split())
    return f"{page}: {text[:40]}{'…' * (len(text) > 40)}" if text else page


def forget_withdrawn(view: Link) -> None:
    """Another tab, or whoever shared it, may have withdrawn what this session counts on."""
    ids = {view.id_of(thing) for thing in view.things.values()} | {view.stored and view.stored.id}
    forget(view, {id for id in ids if isinstance(id, str) and not Store().has(id)})


def forget(view: Link, ids: set[str]) -> None:
    for value in [value for value, id in view.ids.items() if id in ids]:
        del view.ids[value]
    if view.stored and view.stored.id in ids:
        view.stored = None
