"""What a visitor's session costs, and how long it outlives their connection.

Nothing tells a closed tab from a sleeping laptop. So results are given back at once, and a session
that has held an upload or a trained model waits for hours, as far as there is room.
"""

import asyncio
import ctypes
import gc
import os
import sys
import time
from dataclasses import dataclass
from typing import Any

import streamlit as st
from streamlit.runtime import get_instance
from streamlit.runtime.memory_session_storage import MemorySessionStorage

from viz_attn.settings import limit
from viz_attn.ui import memory
from viz_attn.ui.footprint import footprint

KEY = "visit"
SWEEP, BRIEFLY = 2, 120  # seconds: between two sweeps, and that a session with no work waits
MOST_WAITING = 100  # sessions, each of which holds three file descriptors
LIBC: Any = ctypes.CDLL(None) if sys.platform == "linux" else None
M_ARENA_MAX = -8


@dataclass(eq=False)
class Visit:
    has_work: bool = False  # something that can't be computed again
    size: int = 0  # bytes, without the results
    left: float | None = None  # when the connection was lost


PRESENT: list[Visit] = []  # at the last sweep


def note(has_work: bool) -> None:
    """End a run. Work that has since been stored still counts: the address may not name it."""
    visit = own()
    visit.has_work |= has_work
    if visit.has_work:
        visit.size = footprint(st.session_state.to_dict(), shared=(memory.Kept,)).total()


def own() -> Visit:
    return st.session_state.setdefault(KEY, Visit())


def crowded() -> bool:
    """Whether the other visitors who are connected have taken all the room for work."""
    mine = own()
    return sum(visit.size for visit in PRESENT if visit is not mine) > limit("work_mb") * 10**6


def choose_allocators() -> None:
    """Those that give freed memory back. Call it before Streamlit starts its threads."""
    os.environ.setdefault("TF_ONEDNN_USE_SYSTEM_ALLOCATOR", "1")  # its own keeps its peak
    if hasattr(LIBC, "mallopt"):  # each thread's own arena would keep up to 64 MB
        LIBC.mallopt(M_ARENA_MAX, 1)


async def keep_house() -> None:
    """For as long as the server runs."""
    keep_sessions(runtime := get_instance())
    while True:
        await asyncio.sleep(SWEEP)
        if sweep(runtime, time.monotonic()):
            gc.collect()  # a session refers to itself
            if hasattr(LIBC, "malloc_trim"):
                LIBC.malloc_trim(0)


def keep_sessions(runtime: Any) -> None:
    """Leave it to `sweep`. Streamlit keeps the last 128, so passers-by would push out work."""
    runtime._session_mgr._session_storage = MemorySessionStorage(sys.maxsize, sys.maxsize)


def sweep(runtime: Any, now: float) -> bool:
    """Take back what absent visitors no longer need. Returns whether there was any."""
    present, absent, freed = [], [], False
    for info in runtime._session_mgr.list_sessions():
        session, state = info.session, info.session.session_state
        if KEY not in state:
            state[KEY] = Visit()
        visit = state[KEY]
        if runtime.is_active_session(session.id):
            visit.left = None
            present.append(visit)
            continue
        visit.left = now if visit.left is None else visit.left
        absent.append((visit, session))
        if memory.KEY in state and state[memory.KEY].size:
            state[memory.KEY].clear()
            freed = True
    PRESENT[:] = present
    room = limit("work_mb") * 10**6 - sum(visit.size for visit in present)
    patience = {True: st.get_option("server.disconnectedSessionTTL"), False: BRIEFLY}
    absent.sort(key=lambda pair: (pair[0].has_work, pair[0].left), reverse=True)
    for place, (visit, session) in enumerate(absent):
        fits = place < MOST_WAITING and visit.size <= max(room, 0)
        if fits and now - visit.left < patience[visit.has_work]:
            room -= visit.size
        else:
            runtime.close_session(session.id)
            session.session_state.clear()  # `gc.freeze` may have put it beyond the collector
            freed = True
    return freed
