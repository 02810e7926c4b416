"""The encodings, side by side."""

from dataclasses import dataclass, replace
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
from viz_attn.ui import export, link
from viz_attn.ui.escaping import plain
from viz_attn.ui.memory import remembered
from viz_attn.ui.sheet import show_sheet
from viz_attn.ui.view import visitor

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
    return Settings(shown, length, width, head, {1: 340, 2: 270}.get(across(kinds), 180))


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


def show_encoding(kind: str, encoding: FloatArray, settings: Settings) -> dict[str, Heatmap]:
    """Returns what was drawn, by view. A surface stands for its heatmap."""
    heatmap = charts.heatmap_of(kind, encoding[:, : settings.width])
    drawn = {}
    for view in settings.views:
        shown = charts.similarity_of(kind, encoding) if view == "similarity" else heatmap
        drawn[view.replace("surface", "heatmap")] = shown
        if view == "surface":
            figure = charts.surface(shown, min(settings.height + 40, TALLEST_SURFACE))
            st.plotly_chart(figure, key=f"{kind}-{view}", config=PLOTLY)
        else:
            show_sheet(replace(shown, title=""), f"{kind}-{view}", settings.height)
    return drawn


def formula_of(kind: str, settings: Settings) -> FloatArray:
    if kind == "alibi":
        return position_encoding(kind, settings.length, ALIBI_HEADS)[:, [settings.head]]
    return position_encoding(kind, settings.length, settings.width)


def offer_figures(drawn: dict[str, dict[str, Heatmap]], settings: Settings) -> None:
    caption = f"Length {settings.length}, width {settings.width}"
    caption += f", ALiBi head {settings.head}" * ("alibi" in drawn)
    caption += ". A learned table may be smaller; its similarity uses every dimension." * bool(
        drawn.get("learned")
    )
    for view, title in TITLES.items():
        if heatmaps := [views[view] for views in drawn.values() if view in views]:
            export.offer(title, partial(heatmap_figure, title, caption, heatmaps))


def table_of(model: Transformer) -> FloatArray | None:
    return remembered("positions/table", model.name, lambda: model.position_table)


def show_learned(
    model: Transformer, table: FloatArray | None, settings: Settings
) -> dict[str, Heatmap]:
    if table is None:
        st.caption(f"{plain(model.name)} is rotary, so it has no table. GPT-2 and BERT models do.")
        if offered.allowed(WITH_A_TABLE):
            st.button(
                "Choose distilgpt2", on_click=lambda: visitor().update(transformer=WITH_A_TABLE)
            )
        return {}
    rows = table[: settings.length]
    drawn = show_encoding("learned", rows, settings)
    st.caption(
        f"{plain(model.name)}: {len(rows):,} of {len(table):,} positions and "
        f"{min(settings.width, table.shape[1]):,} of {table.shape[1]:,} dimensions. Similarity "
        "uses every dimension. The largest 5% of values pass the ends of the colour scale."
    )
    return drawn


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
