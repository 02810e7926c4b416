"""Work within a run that may take long. It shows its progress, and it gives way to the visitor."""

import time
from collections.abc import Callable
from typing import TypeVar

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from viz_attn.ui import live
from viz_attn.ui.jobs import Stopped

T = TypeVar("T")
PATIENCE = 0.4  # seconds: shorter work shows no bar


def slowly(
    doing: str, work: Callable[[Callable[[float], None]], T], stop: Callable[[], None]
) -> T | None:
    """`work` is given a function to tell its share done. The Stop button calls `stop`.

    Any click ends it, along with its run. So does a key, and then this returns None.
    """
    line, place, start = live.line(), st.empty(), time.monotonic()
    bars: list[DeltaGenerator] = []

    def report(share: float) -> None:
        if line.edit > line.heard:  # the page will run again when the typing pauses
            raise Stopped
        if not bars and time.monotonic() - start >= PATIENCE:
            with place.container(horizontal=True, vertical_alignment="bottom"):
                bars.append(st.empty())
                st.button("Stop", icon=":material/stop:", on_click=stop, key=f"stop {doing}")
        for bar in bars:
            bar.progress(min(share, 1.0), f"{doing}…")

    try:
        result = work(report)
    except Stopped:
        result = None
    place.empty()
    return result
