"""The least that a Streamlit app can do with a surface: a second page that holds only that."""

import numpy as np
import plotly.graph_objects as go
import streamlit as st


def blank() -> None:
    st.text("Nothing")


def surface() -> None:
    heights = np.sin(np.outer(np.arange(30), np.geomspace(1, 1e-4, 128)))
    st.plotly_chart(go.Figure(go.Surface(z=heights), {"height": 420}))


st.set_page_config(layout="wide")
st.navigation(
    [st.Page(blank, title="Blank"), st.Page(surface, title="Surface")], position="top"
).run()
