"""The Export control. A page offers what it has drawn, and nothing is made until it is asked for."""

from collections.abc import Callable

import streamlit as st


def prepare() -> None:
    """Begin a run, with nothing on offer."""
    st.session_state["export/html"] = None


def offer_html(name: str, make: Callable[[], str]) -> None:
    """The page as one interactive file. `make` is called on a click, outside any run."""
    st.session_state["export/html"] = (name, make)


def html_button() -> None:
    """A download of the current page as one file that works offline, if the page has one."""
    if offered := st.session_state.get("export/html"):
        name, make = offered
        st.download_button(
            "Download as a web page",
            make,
            f"{name}.html",
            "text/html",
            on_click="ignore",
            icon=":material/download:",
        )
