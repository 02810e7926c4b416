"""What the Positions page shows, and the controls that choose it."""

from dataclasses import dataclass

import streamlit as st

from viz_attn.charts.positions import KINDS
from viz_attn.positions import ALIBI_HEADS, MULTIPLIERS
from viz_attn.ui import export, widgets
from viz_attn.ui.view import View

VIEWS = {"surface": "Surface", "heatmap": "Heatmap", "similarity": "Similarity"}


@dataclass
class PositionsView(View):
    other: str = ""  # the text to compare with
    encodings: tuple[str, ...] = MULTIPLIERS
    views: tuple[str, ...] = ("surface", "heatmap")
    length: int = 20
    width: int = 50
    head: int = 0  # of ALiBi
    how: bool = False

    @property
    def across(self) -> int:
        """Encodings in a row."""
        return 2 if (count := len({*self.encodings})) == 4 else min(count, 3)


def kind_picker(view: PositionsView) -> tuple[str, ...]:
    titles = {kind: title for kind, (title, _) in KINDS.items()}
    style = {"label_visibility": "collapsed"}
    return widgets.choice(view, "encodings", "Encodings", titles, st.pills, **style)


def settings_picker(view: PositionsView) -> None:
    with st.container(horizontal=True, gap="medium"):
        widgets.choice(view, "views", "Show", VIEWS)
        widgets.value(view, "length", "Length", st.slider, range(2, 513), width=160)
        widgets.value(view, "width", "Width", st.slider, range(2, 257), width=160)
        if "alibi" in view.encodings:
            widgets.value(view, "head", "ALiBi head", st.slider, range(ALIBI_HEADS), width=160)
        st.space("stretch")
        export.place()
