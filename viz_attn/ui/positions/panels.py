"""The encodings, side by side."""

from dataclasses import dataclass
from functools import lru_cache, partial
from pathlib import Path

import pandas  # noqa: F401 (or Plotly may find it half imported by the thread that loads Keras)
import plotly.graph_objects as go
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from viz_attn.arrays import FloatArray
from viz_attn.charts import positions as charts
from viz_attn.charts.export.figure import Figure
from viz_attn.charts.export.positions import TITLES, position_figure
from viz_attn.charts.positions import KINDS
from viz_attn.hub import offered
from viz_attn.models.transformer import Transformer
from viz_attn.positions import ALIBI_HEADS, position_encoding
from viz_attn.ui import export, link
from viz_attn.ui.escaping import plain
from viz_attn.ui.memory import remembered
from viz_attn.ui.theme import paper

VIEWS = ("surface", "heatmap", "similarity")
TALLEST_SURFACE = 280  # pixels: a taller one is wider than a phone
WITH_A_TABLE = "distilbert/distilgpt2"
PLOTLY = {"scrollZoom": False, "displaylogo": False, "modeBarButtons": [["toImage"]]}
HOW = Path(__file__).with_name("how_this_works.md").read_text("utf-8")


@dataclass(frozen=True)
class Settings:
    views: tuple[str, ...]
    length: int
    width: int
    head: int  # of ALiBi
    height: int  # of a heatmap, in pixels
    paper: str


def kind_picker() -> list[str]:
    key = link.bind("encodings", list(KINDS)[:3], lambda kinds: set(kinds) <= set(KINDS))
    kinds = st.pills(
        "Encodings", KINDS, selection_mode="multi", format_func=lambda kind: KINDS[kind][0],
        key=key, label_visibility="collapsed",
    )  # fmt: skip
    return list(dict.fromkeys(kinds))


def settings_picker(kinds: list[str]) -> Settings:
    with st.container(horizontal=True, gap="medium"):
        key = link.bind("views", list(VIEWS[:2]), lambda views: set(views) <= set(VIEWS))
        views = st.segmented_control(
            "Show", VIEWS, selection_mode="multi", format_func=str.capitalize, key=key
        )
        length = slider("Length", "length", 20, range(2, 513))
        width = slider("Width", "width", 50, range(2, 257))
        head = slider("ALiBi head", "head", 0, range(ALIBI_HEADS)) if "alibi" in kinds else 0
        st.space("stretch")
        export.place()
    shown = tuple(view for view in VIEWS if view in views)
    return Settings(shown, length, width, head, {1: 340, 2: 270}.get(across(kinds), 180), paper())


def slider(label: str, name: str, default: int, values: range) -> int:
    return st.slider(label, values[0], values[-1], key=link.bind(name, default, values), width=160)


def across(kinds: list[str]) -> int:
    return 2 if len(kinds) == 4 else min(len(kinds), 3)


def places(kinds: list[str]) -> dict[str, DeltaGenerator]:
    """A column for each encoding, at most three in a row."""
    columns: list[DeltaGenerator] = []
    while len(columns) < len(kinds):
        columns += [
            place.container(gap="xsmall") for place in st.columns(across(kinds), gap="medium")
        ]
    return dict(zip(kinds, columns, strict=False))


def show_title(kind: str) -> None:
    title, meaning = KINDS[kind]
    st.markdown(f"**{title}**  \n:small[{meaning}]")


def show_formula(kind: str, settings: Settings) -> None:
    show_figures(kind, formula_figures(kind, settings))


@lru_cache(16)
def formula_figures(kind: str, settings: Settings) -> dict[str, go.Figure]:
    return figures(kind, encoding_of(kind, settings), settings)


def encoding_of(kind: str, settings: Settings) -> FloatArray:
    if kind == "alibi":
        return position_encoding(kind, settings.length, ALIBI_HEADS)[:, [settings.head]]
    return position_encoding(kind, settings.length, settings.width)


def offer_figures(kinds: list[str], settings: Settings, table: FloatArray | None) -> None:
    """A surface has Plotly's own button, and is exported here as its heatmap."""
    kinds = [kind for kind in kinds if kind != "learned" or table is not None]
    caption = f"Length {settings.length}, width {settings.width}"
    caption += f", ALiBi head {settings.head}" * ("alibi" in kinds)

    def figure(view: str) -> Figure:
        encodings = {}
        for kind in kinds:
            if kind == "learned" and table is not None:
                encodings[kind] = table[
                    : settings.length, : settings.width if view == "heatmap" else None
                ]
            else:
                encodings[kind] = encoding_of(kind, settings)
        return position_figure(encodings, view, caption)

    for view in settings.views if kinds else ():
        view = view.replace("surface", "heatmap")
        export.offer(TITLES[view], partial(figure, view))


def table_of(model: Transformer) -> FloatArray | None:
    return remembered("positions/table", model.name, lambda: model.position_table)


def show_learned(model: Transformer, table: FloatArray | None, settings: Settings) -> None:
    if table is None:
        st.caption(f"{plain(model.name)} is rotary, so it has no table. GPT-2 and BERT models do.")
        if offered.allowed(WITH_A_TABLE):
            change = {"transformer": WITH_A_TABLE}
            st.button("Choose distilgpt2", on_click=lambda: st.session_state.update(change))
        return
    rows = table[: settings.length]
    inputs = (model.name, settings)
    show_figures(
        "learned", remembered("learned", inputs, lambda: figures("learned", rows, settings))
    )
    st.caption(
        f"{plain(model.name)}: {len(rows):,} of {len(table):,} positions and "
        f"{min(settings.width, table.shape[1]):,} of {table.shape[1]:,} dimensions. Similarity "
        "uses every dimension. The largest 5% of values pass the ends of the colour scale."
    )


def figures(kind: str, encoding: FloatArray, settings: Settings) -> dict[str, go.Figure]:
    picture = charts.picture_of(kind, encoding[:, : settings.width])
    draw = {
        "surface": lambda: charts.surface(
            picture, min(settings.height + 40, TALLEST_SURFACE), settings.paper
        ),
        "heatmap": lambda: charts.heatmap(picture, settings.height),
        "similarity": lambda: charts.heatmap(charts.similarity_of(kind, encoding), settings.height),
    }
    return {view: draw[view]() for view in settings.views}


def show_figures(kind: str, named: dict[str, go.Figure]) -> None:
    for view, figure in named.items():
        st.plotly_chart(figure, key=f"{kind}-{view}", config=PLOTLY)


def show_ratio(settings: Settings) -> None:
    first, second = (
        position_encoding(kind, settings.length, settings.width)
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
