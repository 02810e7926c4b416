"""The least that a Streamlit app can do with a keystroke."""

import streamlit as st

st.text(st.text_input("Text", live="0ms"))
