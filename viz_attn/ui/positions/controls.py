"""What the Positions page shows, and the controls that choose it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import streamlit as st

from viz_attn.charts.positions import KINDS
from viz_attn.positions import ALIBI_HEADS
from viz_attn.ui import export, link, widgets
from viz_attn.ui.view import View

VIEWS = {"surface": "Surface", "heatmap": "Heatmap", "similarity": "Similarity"}
TITLES = {kind: title for kind, (title, _) in KINDS.items()}
HEAD_HELP = "A model has several heads, each a way of looking. Later ones mind distance less."


@dataclass
class PositionsView(View):
    other: str = ""  # the text to compare with
    encodings: tuple[str, ...] = ("sinusoidal",)
    views: tuple[str, ...] = ("surface",)
    several: bool = False  # whether a click adds to those two, or replaces them
    length: int = 30
    width: int = 128
    head: int = 0  # of ALiBi
    how: bool = False

    @property
    def across(self) -> int:
        """Encodings in a row."""
        return 2 if (count := len({*self.encodings})) == 4 else min(count, 3)


def kind_picker(view: PositionsView) -> tuple[str, ...]:
    """One at a time, unless the visitor or their link asks for several."""
    counts = [
        len(link.settle(view, name, set(titles).issuperset))
        for name, titles in (("encodings", TITLES), ("views", VIEWS))
    ]
    with st.container(horizontal=True, vertical_alignment="center"):
        pills = st.container(width="content")
        widgets.switch(view, "several", "Side by side", False, True, counts != [1, 1])
        st.space("stretch")
        export.place()
    with pills:
        return pick(view, "encodings", "Encodings", TITLES, st.pills)


def pick(
    view: PositionsView,
    name: str,
    label: str,
    titles: Mapping[str, str],
    widget: Callable[..., Any],
) -> tuple[str, ...]:
    if view.several:
        return widgets.choice(view, name, label, titles, widget, label_visibility="collapsed")
    setattr(view, name, getattr(view, name)[-1:] or getattr(PositionsView, name))
    alone = {(value,): title for value, title in titles.items()}
    return widgets.choice(view, name, label, alone, widget, label_visibility="collapsed")


def settings_picker(view: PositionsView) -> None:
    with st.container(horizontal=True, gap="medium", vertical_alignment="center"):
        pick(view, "views", "Show", VIEWS, st.segmented_control)
        widgets.value(view, "length", "Positions", st.slider, range(2, 513), width=160)
        widgets.value(view, "width", "Dimensions", st.slider, range(2, 257), width=160)
        if "alibi" in view.encodings:
            heads = range(ALIBI_HEADS)
            widgets.value(view, "head", "ALiBi head", st.slider, heads, width=160, help=HEAD_HELP)
