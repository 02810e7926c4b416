"""Results that a visitor's next run can use again, kept where nobody else can see them."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, TypeVar

import streamlit as st

T = TypeVar("T")
Kept = dict[str, list[tuple[object, Any]]]  # slot → inputs and their result, the latest first
LENT: ContextVar[Kept] = ContextVar("lent")


def remembered(slot: str, inputs: object, compute: Callable[[], T], most: int = 1) -> T:
    """The result for these inputs, computed unless they equal one of the slot's `most` latest."""
    slots = kept()
    known = slots.get(slot, [])
    found = next((pair for pair in known if pair[0] == inputs), None) or (inputs, compute())
    slots[slot] = [found, *(pair for pair in known if pair is not found)][:most]
    return found[1]


def kept() -> Kept:
    lent = LENT.get(None)
    return st.session_state.setdefault("remembered", {}) if lent is None else lent


@contextmanager
def using(slots: Kept) -> Iterator[None]:
    """Lend a visitor's results to a thread that has no session."""
    before = LENT.set(slots)
    try:
        yield
    finally:
        LENT.reset(before)
