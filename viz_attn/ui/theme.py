"""The visitor's theme, for the marks of a chart that Streamlit doesn't colour itself."""

import streamlit as st


def ink() -> str:
    """The colour of text."""
    return _option("textColor") or "gray"


def paper() -> str:
    """The colour of a panel, as #rrggbb."""
    return _option("secondaryBackgroundColor") or "#cccccc"


def _option(name: str) -> str | None:
    return st.get_option(f"theme.{st.context.theme.type or 'light'}.{name}")
