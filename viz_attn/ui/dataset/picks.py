"""Pictures with parts to click."""

from pathlib import Path
from typing import Any

import streamlit as st

from viz_attn import charts
from viz_attn.ui.assets import component

STYLES = [Path(charts.__file__).with_name(name) for name in ("text.css", "dataset.css")]
PICKS = component(Path(__file__), '<div class="va-picks"></div>', isolate_styles=False)


def show_picks(name: str, html: str, into: str | None = None, neither: Any = None) -> Any:
    """What was just clicked. It is also put `into` a session key; a second click puts `neither`."""

    def keep() -> None:
        state = st.session_state
        if into and (pick := state[name].get("pick")) is not None:
            state[into] = neither if neither is not None and pick == state.get(into) else pick

    return PICKS(key=name, data={"html": html}, on_pick_change=keep).get("pick")
