"""The visitor's theme, for the marks of a chart that Streamlit doesn't colour itself."""

import streamlit as st


def ink() -> str:
    """The colour of text."""
    return st.get_option(f"theme.{st.context.theme.type or 'light'}.textColor") or "gray"
