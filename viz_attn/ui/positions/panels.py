"""The encodings, side by side."""

from dataclasses import replace
from functools import partial
from pathlib import Path

import pandas  # noqa: F401 (or Plotly may find it half imported by the thread that loads Keras)
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from viz_attn.arrays import FloatArray
from viz_attn.charts import positions as charts
from viz_attn.charts.export.heatmap import heatmap_figure
from viz_attn.charts.export.positions import TITLES
from viz_attn.charts.heatmap import Heatmap
from viz_attn.charts.positions import KINDS
from viz_attn.hub import offered
from viz_attn.models.transformer import Transformer
from viz_attn.positions import ALIBI_HEADS, position_encoding
from viz_attn.ui import export
from viz_attn.ui.escaping import plain
from viz_attn.ui.memory import remembered
from viz_attn.ui.positions.controls import VIEWS, PositionsView
from viz_attn.ui.sheet import show_sheet
from viz_attn.ui.view import visitor

TALLEST_SURFACE = 280  # pixels: a taller one is wider than a phone
WITH_A_TABLE = "distilbert/distilgpt2"
PLOTLY = {"scrollZoom": False, "displaylogo": False, "modeBarButtons": [["toImage"]]}
HOW = Path(__file__).with_name("how_this_works.md").read_text("utf-8")


def places(kinds: tuple[str, ...], across: int) -> dict[str, DeltaGenerator]:
    """A column for each encoding."""
    columns: list[DeltaGenerator] = []
    while len(columns) < len(kinds):
        columns += [place.container(gap="xsmall") for place in st.columns(across, gap="medium")]
    return dict(zip(kinds, columns, strict=False))


def show_title(kind: str) -> None:
    title, meaning = KINDS[kind]
    st.markdown(f"**{title}**  \n:small[{meaning}]")


def show_encoding(kind: str, encoding: FloatArray, view: PositionsView) -> dict[str, Heatmap]:
    """Returns what was drawn, by its name in `TITLES`. A surface stands for its heatmap."""
    heatmap = charts.heatmap_of(kind, encoding[:, : view.width])
    drawn, height = {}, {1: 340, 2: 270}.get(view.across, 180)
    for name in (name for name in VIEWS if name in view.views):
        shown = charts.similarity_of(kind, encoding) if name == "similarity" else heatmap
        drawn[name.replace("surface", "heatmap")] = shown
        if name == "surface":
            figure = charts.surface(shown, min(height + 40, TALLEST_SURFACE))
            st.plotly_chart(figure, key=f"{kind}-{name}", config=PLOTLY)
        else:
            show_sheet(replace(shown, title=""), f"{kind}-{name}", height)
    return drawn


def formula_of(kind: str, view: PositionsView) -> FloatArray:
    if kind == "alibi":
        return position_encoding(kind, view.length, ALIBI_HEADS)[:, [view.head]]
    return position_encoding(kind, view.length, view.width)


def offer_figures(drawn: dict[str, dict[str, Heatmap]], view: PositionsView) -> None:
    caption = f"Length {view.length}, width {view.width}"
    caption += f", ALiBi head {view.head}" * ("alibi" in drawn)
    if drawn.get("learned"):
        caption += ". A learned table may be smaller, and its similarity uses every dimension."
    for name, title in TITLES.items():
        if heatmaps := [each[name] for each in drawn.values() if name in each]:
            export.offer(title, partial(heatmap_figure, title, caption, heatmaps))


def table_of(model: Transformer) -> FloatArray | None:
    return remembered("positions/table", model.name, lambda: model.position_table)


def show_learned(
    model: Transformer, table: FloatArray | None, view: PositionsView
) -> dict[str, Heatmap]:
    if table is None:
        st.caption(f"{plain(model.name)} is rotary, so it has no table. GPT-2 and BERT models do.")
        if offered.allowed(WITH_A_TABLE):
            st.button(
                "Choose distilgpt2", on_click=lambda: visitor().update(transformer=WITH_A_TABLE)
            )
        return {}
    rows = table[: view.length]
    drawn = show_encoding("learned", rows, view)
    st.caption(
        f"{plain(model.name)}: {len(rows):,} of {len(table):,} positions and "
        f"{min(view.width, table.shape[1]):,} of {table.shape[1]:,} dimensions. Similarity "
        "uses every dimension. The largest 5% of values pass the ends of the colour scale."
    )
    return drawn


def show_ratio(view: PositionsView) -> None:
    first, second = (
        position_encoding(kind, view.length, view.width)
        for kind in ("memory_network", "memory_network_centered")
    )
    ratio = second / first
    st.markdown(
        "**Why are there two memory-network formulas?** They are one formula at two sizes. Over "
        f"all {ratio.size:,} cells, centred ÷ original runs from **{ratio.min():.6f}** to "
        f"**{ratio.max():.6f}**. The original is the paper's, and averages {first.mean():.2f}. "
        f"The centred one averages {second.mean():.2f}, so its sums keep the size of bag of words. "
        "A learned embedding absorbs the factor, so neither can express more than the other."
    )
