"""The Export control. A page offers what it has drawn, and nothing is made until it is asked for.

After its run an offer lasts only as one of the visitor's results, within their budget.
"""

from collections.abc import Callable
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from viz_attn.charts.export.figure import NUMBERS, PICTURES, Figure
from viz_attn.ui import memory, widgets
from viz_attn.ui.escaping import plain


class Offer(NamedTuple):
    make: Callable[..., Figure]
    ask: Callable[[], object] | None


@dataclass
class Offers:
    figures: dict[str, Offer] = field(default_factory=dict)
    html: tuple[str, Callable[[], str]] | None = None
    place: DeltaGenerator | None = None
    drawn: bool = False


THIS_RUN: ContextVar[Offers] = ContextVar("offers")  # ends with the run's thread


def offers() -> Offers:
    """A fragment finds those of the last run, and if they were dropped, runs the page again."""
    return THIS_RUN.get(None) or memory.remembered("offers", st.session_state["offered"], st.rerun)


def prepare() -> None:
    """Begin a run, with nothing on offer."""
    THIS_RUN.set(Offers())
    st.session_state["offered"] = None


def offer(name: str, make: Callable[..., Figure], ask: Callable[[], object] | None = None) -> None:
    """`ask` draws a question in the open control, and `make` is given the answer.

    `make` is called again on a click, outside any run.
    """
    offers().figures[name] = Offer(make, ask)


def offer_html(name: str, make: Callable[[], str]) -> None:
    """The page as one interactive file. `make` is called on a click, outside any run."""
    offers().html = (name, make)


def place() -> None:
    """The control goes here, once the page has made its offers. Otherwise it ends the page."""
    offers().place = st.container(width="content", key="export_place")


def finish() -> None:
    """Draw the control. Every run ends so; call it before work that takes long."""
    offered, st.session_state["offered"] = offers(), (token := object())
    memory.remembered("offers", token, lambda: offered)
    if offered.figures and not offered.drawn:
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
        make, ask = figures[name]
        figure = (make := partial(make, ask()) if ask else make)()
        buttons("Picture", figure.stem, make, PICTURES)
        buttons("Numbers", figure.stem, make, NUMBERS, figure.refusal)
        if figure.arrays:
            buttons("Arrays", "attention", make, {"npz": "application/zip"})
        html_button("export_html")


def buttons(
    label: str,
    stem: str,
    make: Callable[[], Figure],
    kinds: dict[str, str],
    refusal: str | None = None,
) -> None:
    """They hold no figure, as Streamlit keeps them for as long as the session."""
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        st.text(label, width=66)
        for kind, mime in kinds.items():
            st.download_button(
                kind.upper(),
                memory.lent(partial(lambda kind: make().to_bytes(kind), kind)),
                f"{stem}.{kind}",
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
        name, make = f"{offered[0]}.html", memory.lent(offered[1])
        label = "Interactive web page"
        widgets.download(label, make, name, mime="text/html", key=key, width="stretch")
    return bool(offered)
