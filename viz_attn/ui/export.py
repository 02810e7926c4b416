"""The Export control. A page offers what it has drawn, and nothing is made until it is asked for.

The session keeps an offer until its next run, so an offer must not refer to a transformer.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from viz_attn.charts.export.figure import NUMBERS, PICTURES, Figure
from viz_attn.ui.escaping import plain


@dataclass
class Offers:
    figures: dict[str, Callable[[], Figure]] = field(default_factory=dict)
    html: tuple[str, Callable[[], str]] | None = None
    place: DeltaGenerator | None = None
    drawn: bool = False


def offers() -> Offers:
    return st.session_state.setdefault("offers", Offers())


def prepare() -> None:
    """Begin a run, with nothing on offer."""
    st.session_state["offers"] = Offers()


def offer(name: str, make: Callable[[], Figure]) -> None:
    """`make` is called inside the open control, where it may ask a question with a widget."""
    offers().figures[name] = make


def offer_html(name: str, make: Callable[[], str]) -> None:
    """The page as one interactive file. `make` is called on a click, outside any run."""
    offers().html = (name, make)


def place() -> None:
    """The control goes here, once the page has made its offers. Otherwise it ends the page."""
    offers().place = st.container(width="content", key="export_place")


def finish() -> None:
    """Draw the control. Every run ends so; call it before work that takes long."""
    if (offered := offers()).figures and not offered.drawn:
        offered.drawn = True
        with offered.place or st.container():
            control()


@st.fragment
def control() -> None:
    menu = st.popover("Export", icon=":material/download:", key="export", on_change="rerun")
    if not menu.open or not (figures := offers().figures):
        return
    with menu, st.container(width=290, gap="xsmall", key="export_menu"):
        name = next(iter(figures))
        if len(figures) > 1:
            name = st.radio("What to export", figures, format_func=plain, key="export_figure")
        figure = figures[name]()
        buttons("Picture", figure, PICTURES)
        buttons("Numbers", figure, NUMBERS, figure.refusal)
        html_button("export_html")


def buttons(label: str, figure: Figure, kinds: dict[str, str], refusal: str | None = None) -> None:
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        st.text(label, width=66)
        for kind, mime in kinds.items():
            st.download_button(
                kind.upper(),
                partial(figure.to_bytes, kind),
                f"{figure.stem}.{kind}",
                mime,
                on_click="ignore",
                disabled=bool(refusal),
                width="stretch",
            )
    if refusal:
        st.caption(refusal)


def html_button(key: str = "html") -> bool:
    """A download of the current page as one file that works offline, if the page has one."""
    if offered := offers().html:
        name, make = offered
        st.download_button(
            "Interactive web page",
            make,
            f"{name}.html",
            "text/html",
            key=key,
            on_click="ignore",
            icon=":material/download:",
            width="stretch",
        )
    return bool(offered)
