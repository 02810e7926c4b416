"""TensorFlow, loaded once for the whole server, after the first page has been sent."""

import gc
from pathlib import Path

import streamlit as st

from viz_attn.hub import foreign

ON_ITS_WAY = "The model is on its way…"


def wait_for_engine(folder: Path) -> None:
    """Of the transformer in this folder. PyTorch's door does its own waiting."""
    if not foreign.is_foreign(foreign.read_config(folder)):
        wait_for_keras()


@st.cache_resource(show_spinner=ON_ITS_WAY)
def wait_for_keras() -> None:
    """Call this before loading any model: two threads must not import Keras at once."""
    from viz_attn.nn.session import keep_session

    keep_session()
    gc.freeze()  # TensorFlow's million objects live for ever: spare the collector from them
