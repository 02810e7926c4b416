"""The pictures of the encodings: one large, or several side by side."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import pandas  # noqa: F401 (or Plotly may find it half imported by the thread that loads Keras)
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from viz_attn.arrays import FloatArray
from viz_attn.charts import positions as charts
from viz_attn.charts.export.figure import Figure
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

WITH_A_TABLE = "distilbert/distilgpt2"
HOW = Path(__file__).with_name("how_this_works.md").read_text("utf-8")
PLOTLY = {"scrollZoom": False, "displaylogo": False, "modeBarButtons": [["toImage"]]}
NUMBERS = "To a model a word is a list of numbers, its *dimensions*."
SIMILARITY = "How alike two places look to the model: the stronger the colour, the more alike."
HALVES = "Dimensions 0, 2, 4… (even) are drawn first, then 1, 3, 5… (odd), to keep each smooth."
BOTH = ("memory_network", "memory_network_centered")


def places(kinds: Sequence[str], across: int) -> dict[str, DeltaGenerator]:
    """A column for each encoding."""
    columns: list[DeltaGenerator] = []
    while len(columns) < len(kinds):
        columns += [place.container(gap="xsmall") for place in st.columns(across, gap="medium")]
    return dict(zip(kinds, columns, strict=False))


def lay_out(kind: str, place: DeltaGenerator, alone: bool) -> tuple[DeltaGenerator, DeltaGenerator]:
    """Places for its pictures and its verdict. Side by side, words go below the pictures."""
    title, meaning = KINDS[kind]
    place.markdown(f"{NUMBERS} **{title}** {meaning}" if alone else f"**{title}**")
    if alone:
        verdict = place.container(key=f"verdict-{kind}")
        return place.container(), verdict
    pictures = place.container()
    place.markdown(f"It {meaning}")
    return pictures, place.container(key=f"verdict-{kind}")


def picture(name: str, kind: str, view: PositionsView, table: FloatArray | None) -> Heatmap:
    """What the screen and the export draw under this name of `VIEWS`."""
    if kind == "learned" and table is not None:
        encoding = table[: view.length, : None if name == "similarity" else view.width]
    elif kind == "alibi":
        encoding = position_encoding(kind, view.length, ALIBI_HEADS)[:, [view.head]]
    else:
        encoding = position_encoding(kind, view.length, view.width)
    return (charts.similarity_of if name == "similarity" else charts.heatmap_of)(kind, encoding)


def show_encoding(
    kind: str, view: PositionsView, width: float, table: FloatArray | None = None
) -> None:
    height = {1: 420, 2: 300}.get(view.across, 220)
    for name in (name for name in VIEWS if name in view.views):
        heatmap, key = picture(name, kind, view, table), f"{kind}-{name}"
        if name == "surface":
            figure = charts.surface(kind, heatmap, width, min(height, round(0.8 * width)))
            st.plotly_chart(figure, key=key, config=PLOTLY)
            if len(figure.data) > 1:
                st.caption(HALVES)
        else:
            show_sheet(replace(heatmap, title=""), key, height - 50)
        if name == "similarity":
            st.caption(SIMILARITY)


def offer_figures(kinds: list[str], view: PositionsView, table: FloatArray | None) -> None:
    """A surface has Plotly's own button, and is exported here as its heatmap."""
    caption = f"Length {view.length}, width {view.width}"
    caption += f", ALiBi head {view.head}" * ("alibi" in kinds)
    if "learned" in kinds and table is not None:
        caption += f". Learned: {extent(table, view)}"

    def figure(name: str) -> Figure:
        return heatmap_figure(TITLES[name], caption, [picture(name, k, view, table) for k in kinds])

    for name in view.views if kinds else ():
        name = name.replace("surface", "heatmap")
        export.offer(TITLES[name], partial(figure, name))


def table_of(model: Transformer) -> FloatArray | None:
    return remembered("positions/table", model, lambda: model.position_table)


def show_learned(
    model: Transformer, table: FloatArray | None, view: PositionsView, width: float
) -> None:
    if table is None:
        rotary = (
            f"There is nothing to draw: the model {model.name} marks places the Rotary way, so it"
            " learned no marks. Choose a model that did, such as a GPT-2 or a BERT."
        )
        st.caption(plain(rotary if model.rotary else model.lacks["positions"]))
        if offered.allowed(WITH_A_TABLE):
            st.button(
                "Choose distilgpt2", on_click=lambda: visitor().update(transformer=WITH_A_TABLE)
            )
        return
    show_encoding("learned", view, width, table)
    st.caption(f"{plain(model.name)}: {extent(table, view)}")


def extent(table: FloatArray, view: PositionsView) -> str:
    length, width = table.shape
    return (
        f"{min(view.length, length):,} of {length:,} positions and {min(view.width, width):,} of "
        f"{width:,} dimensions. Similarity uses every dimension. The largest 5% of values pass the "
        "ends of the colour scale."
    )


def show_ratio(view: PositionsView) -> None:
    first, second = (position_encoding(kind, view.length, view.width) for kind in BOTH)
    ratio = second / first
    st.markdown(
        "**Why are there two memory-network formulas?** They are one shape at two sizes. Over "
        f"all {ratio.size:,} points, centred ÷ original runs from **{ratio.min():.6f}** to "
        f"**{ratio.max():.6f}**. The original is its inventors', and averages {first.mean():.2f}. "
        f"The centred one averages {second.mean():.2f}, so words keep about their size. "
        "A model can learn numbers half as large, so neither does more than the other."
    )
    if not {*BOTH} <= {*view.encodings}:
        st.button("Show both", on_click=partial(view.update, encodings=BOTH, several=True))
