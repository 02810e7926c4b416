"""A heatmap on a page."""

from collections.abc import Callable
from pathlib import Path

import streamlit as st

from viz_attn.charts.canvas import source
from viz_attn.charts.heatmap import Heatmap
from viz_attn.ui import live
from viz_attn.ui.assets import LIVE

HOST = Path(__file__).with_suffix(".js").read_text("utf-8")
SHEET = st.components.v2.component(
    "sheet",
    html=source(["sheet"], "html"),
    css=source(["heatmap"], "css"),
    js=LIVE + source(["paint", "legend", "heatmap", "sheet"], "js") + HOST,
)


def show_sheet(
    heatmap: Heatmap,
    key: str,
    height: int = 320,
    hint: str = "",
    pick: Callable[[int, int], None] | None = None,
) -> None:
    """`pick` hears of a click on a cell: its row and column, as positions."""
    if pick:
        live.on(key, lambda cell: pick(*cell))
    shown = {"height": height, "hint": hint, "picks": pick and key}
    SHEET(key=key, data=heatmap.for_canvas() | shown)
