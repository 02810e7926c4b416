"""The views on screen, as an address.

A link is read on the first visit to its page, and fills in only what the visitor has not chosen.
From then on the session leads, through Back and Forward too, and the address follows every run.
"""

from collections.abc import Callable, Container
from dataclasses import dataclass, field
from types import UnionType
from typing import Any, NamedTuple, get_args, get_origin
from weakref import WeakKeyDictionary

import streamlit as st

from viz_attn.sharing import address
from viz_attn.sharing.address import Query, Stored, decode, encode
from viz_attn.text.wording import joined

Allowed = Container[Any] | Callable[[Any], bool] | None


class Thing(NamedTuple):
    """A model or a file of the visitor's."""

    kind: str  # one of packing.KINDS
    title: str
    value: Any  # None while it is not ready to be stored


@dataclass
class Link:
    page: str | None = None
    visited: dict[str, Query] = field(default_factory=dict)  # a page → its `unread`
    unread: Query = field(default_factory=dict)  # in the link, and not yet settled
    refused: dict[str, str] = field(default_factory=dict)  # a part of the link → why, if known
    warnings: list[str] = field(default_factory=list)  # about the link as a whole
    notices: list[str] = field(default_factory=list)  # of this run, about what was typed
    opened_as: Query | None = None  # the view that the link led to
    values: Query = field(default_factory=dict)  # of this run, by name in the address
    things: dict[str, Thing] = field(default_factory=dict)  # likewise
    stored: Stored | None = None  # the view that was last stored, or opened from the store
    ids: WeakKeyDictionary[Any, str] = field(default_factory=WeakKeyDictionary)  # in the store
    received: dict[str, Any] = field(default_factory=dict)  # outlasts a run that is cut short

    def id_of(self, thing: Thing) -> str | None:
        return None if thing.value is None else self.ids.get(thing.value)

    def query(self) -> Query:
        """All that is on screen, however long."""
        titles = {name: thing.title for name, thing in self.things.items()}
        ids = {name: id for name, thing in self.things.items() if (id := self.id_of(thing))}
        return titles | self.values | ids | self.unread


def current() -> Link:
    return st.session_state.setdefault("link", Link())


def read(page: str, query: Query) -> None:
    """Begin a run of this page."""
    link = current()
    if page != link.page or page not in link.visited:
        found = address.read({} if page in link.visited else query)
        link.unread = link.visited.setdefault(page, found.query)
        link.refused, link.warnings = found.lost, found.warnings
        link.stored, link.opened_as = found.stored or link.stored, None
        link.page, link.received = page, {}
    link.values, link.things, link.notices = {}, {}, []


def settle(
    view: Any, name: str, allowed: Allowed = None, default: Any = None, ready: bool = True
) -> Any:
    """A field's value, which this puts in the address: the visitor's, the link's, or the default.

    `allowed` holds or tests the values of the field's type that make sense, and `default` is for
    one that depends on the model or the data. Until the data is `ready`, the link's value waits.
    """
    link, written = current(), name_in_address(view, name)
    if view.has(name):
        link.unread.pop(written, None)
    elif ready and written in link.unread:
        linked = parsed(link.unread[written], view.__dataclass_fields__[name].type)
        if linked is None or not allows(allowed, linked):
            refuse(written)
        else:
            setattr(view, name, linked)
            del link.unread[written]
    value = getattr(view, name)
    if not (view.has(name) and allows(allowed, value)):
        value = getattr(type(view), name) if default is None else default
        if ready:
            setattr(view, name, value)
    link.values[written] = encode(value)
    return value


def name_in_address(view: Any, name: str) -> str:
    return view.__dataclass_fields__[name].metadata.get("name", name)


def allows(allowed: Allowed, value: Any) -> bool:
    return allowed is None or (allowed(value) if callable(allowed) else value in allowed)


def parsed(written: str, kind: Any) -> Any:
    """A value of this type, or None."""
    origin = get_origin(kind) or kind
    value = decode(written, list if origin is tuple else origin)
    return frozen(value) if fits(value, kind) else None


def frozen(value: Any) -> Any:
    return tuple(map(frozen, value)) if isinstance(value, list) else value


def fits(value: Any, kind: Any) -> bool:
    """Whether this JSON is of that type."""
    origin, parts = get_origin(kind) or kind, get_args(kind)
    if origin is UnionType:
        return any(fits(value, part) for part in parts)
    if type(value) is not (list if origin is tuple else origin):
        return False
    if origin is tuple:
        parts = parts[:1] * len(value) if ... in parts else parts
        return len(value) == len(parts) and all(map(fits, value, parts))
    return not isinstance(value, dict) or all(fits(each, parts[1]) for each in value.values())


def carry(name: str, thing: Thing) -> None:
    """`name=` stands for this thing, and holds its id once it is stored."""
    link = current()
    link.things[name] = thing
    link.unread.pop(name, None)


def stamp(model: str, fingerprint: str) -> None:
    """Record which weights a model's name stood for, and say if the link knew others."""
    link, name = current(), f"weights.{model}"
    if link.unread.pop(name, fingerprint) != fingerprint:
        link.warnings.append(
            f"The weights of {model} have changed since this link was made, so the picture may "
            "differ from what was shared."
        )
    link.values[name] = fingerprint


def refuse(name: str, why: str = "") -> None:
    link = current()
    link.refused[f"{name}={link.unread.pop(name, '')[:60]}"] = why


def keeps(name: str, value: str) -> bool:
    """Whether the address holds this value, or the id of a stored view that does."""
    stored = current().stored
    return not address.too_long({name: value}) or bool(stored and stored.query.get(name) == value)


def problems() -> str:
    """What the visitor should know about the link that they came by, or a name they typed."""
    link = current()
    sentences = [*link.notices, *link.warnings]
    for why in dict.fromkeys(link.refused.values()):
        parts = joined([part for part, reason in link.refused.items() if reason == why])
        sentences += [f"Part of this link can't be restored ({parts}), so it shows the default."]
        sentences += [why]
    return " ".join(filter(None, sentences))


def write() -> tuple[Query, bool]:
    """End a run. Returns its address, and whether the address bar is to follow."""
    link = current()
    query = address.write(link.query(), link.stored)
    # A link with a problem stays until the visitor changes something, so a reload tries it again.
    untouched = link.opened_as in (None, query)
    link.opened_as = query if untouched else {}
    return query, not (untouched and (link.refused or link.warnings))
