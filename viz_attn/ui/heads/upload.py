"""Attention that was computed elsewhere, opened from an .npz in place of the model's."""

import streamlit as st

from viz_attn.files.npz import load_maps
from viz_attn.ui.escaping import plain
from viz_attn.ui.heads.view import HeadsView
from viz_attn.ui.link import Thing
from viz_attn.ui.uploads import take_files, zone

RECIPE = """import numpy

numpy.savez(
    "attention.npz",
    weights=[[1, 0], [0.7, 0.3]],  # (layers, heads, queries, keys)
    tokens=["the", "cat"],
    key_tokens=["die", "Katze"],  # only for cross-attention
    visible=[[1, 0], [1, 1]],  # optional: 1 = seen
)  # an encoder-decoder: cross=, encoder=, decoder="""


def uploader(view: HeadsView) -> None:
    key = f"heads/popover/{zone('npz').taken}"  # a new key closes it
    with st.popover(
        "Open .npz from another model", icon=":material/upload:", type="tertiary", key=key
    ):
        take_files(
            "Attention from any model",
            "npz",
            lambda file: Thing("maps", file.name, load_maps(file)),
            lambda file: view.update(file=file),
            type="npz",
        )
        st.code(RECIPE)


def close_button(view: HeadsView, title: str) -> None:
    st.button(
        f"Close {plain(title)}", icon=":material/close:", on_click=lambda: view.update(file=None)
    )
