"""Results that a visitor's next run can use again, kept where nobody else can see them.

It is only a cache. All visitors share one budget, so any result may be dropped at any time, and
nothing else that outlasts a run should hold a large one.
"""

import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeVar
from weakref import WeakSet

import streamlit as st

from viz_attn.explain.classifier import Classifier
from viz_attn.models.transformer import Transformer
from viz_attn.settings import limit
from viz_attn.ui.footprint import footprint

T = TypeVar("T")
KEY = "remembered"


class Entry(NamedTuple):
    inputs: object
    result: Any
    sizes: Counter[int]


@dataclass(eq=False)
class Kept:
    """One visitor's results."""

    slots: dict[str, list[Entry]] = field(default_factory=dict)  # in each, the latest comes first
    size: int = 0  # bytes
    used: float = 0  # when

    def clear(self) -> None:
        self.slots, self.size = {}, 0


EVERYONE = WeakSet[Kept]()
COUNTING = threading.Lock()
LENT: ContextVar[Kept] = ContextVar("lent")


def remembered(slot: str, inputs: object, compute: Callable[[], T], most: int = 1) -> T:
    """The result for these inputs. It is computed unless it is among the slot's `most` latest."""
    own = kept()
    known = next((entry for entry in own.slots.get(slot, []) if entry.inputs == inputs), None)
    found = known or weighed(inputs, compute())
    with COUNTING:
        others = [entry for entry in own.slots.get(slot, []) if entry is not found]
        own.slots[slot], own.used = [found, *others][:most], time.monotonic()
        if not known or not own.size:  # or it was dropped meanwhile
            make_room(own)
    return found.result


def weighed(inputs: object, result: Any) -> Entry:
    entry = Entry(inputs, result, Counter())
    entry.sizes.update(footprint(entry, shared=(Classifier, Transformer)))
    return entry


def make_room(own: Kept) -> None:
    """Whoever has been idle for longest loses their results. The one who is asking never does."""
    entries = (entry for slot in own.slots.values() for entry in slot)
    own.size = sum({id: size for entry in entries for id, size in entry.sizes.items()}.values())
    EVERYONE.add(own)
    excess = sum(each.size for each in EVERYONE) - limit("results_mb") * 10**6
    for other in sorted(EVERYONE, key=lambda each: each.used):
        if excess > 0 and other is not own:
            excess -= other.size
            other.clear()


def kept() -> Kept:
    return LENT.get(None) or st.session_state.setdefault(KEY, Kept())


def lent(function: Callable[[], T]) -> Callable[[], T]:
    """The function with this visitor's results, for Streamlit to call outside any run."""
    return using(kept())(function)


@contextmanager
def using(results: Kept) -> Iterator[None]:
    """Lend a visitor's results to a thread that has no session."""
    before = LENT.set(results)
    try:
        yield
    finally:
        LENT.reset(before)
