"""Attention that was computed elsewhere, opened from an .npz in place of the model's."""

from dataclasses import dataclass

import streamlit as st

from viz_attn.files.npz import load_maps
from viz_attn.results.maps import AttentionMaps
from viz_attn.ui.escaping import plain
from viz_attn.ui.link import Thing
from viz_attn.ui.share import things
from viz_attn.ui.uploads import take_files, zone

RECIPE = """import numpy

numpy.savez(
    "attention.npz",
    weights=[[1, 0], [0.7, 0.3]],  # (layers, heads, queries, keys)
    tokens=["the", "cat"],
    key_tokens=["die", "Katze"],  # only for cross-attention
    visible=[[1, 0], [1, 1]],  # optional: 1 = seen
)"""


@dataclass(frozen=True)
class Upload:
    name: str
    maps: AttentionMaps


def opened() -> Upload | None:
    """The visitor's open file, or the one that their link shares."""
    upload: Upload | None = st.session_state.get("heads/upload")
    thing = Thing("maps", upload.name, upload.maps) if upload else None
    if shared := things.receive("file", "maps", current=thing):
        thing = shared
        upload = st.session_state["heads/upload"] = Upload(shared.title, shared.value)
    things.hold("file", thing)
    return upload


def uploader() -> None:
    key = f"heads/popover/{zone('npz').taken}"  # a new key closes it
    with st.popover("Open .npz", icon=":material/upload:", type="tertiary", key=key):
        take_files(
            "Attention from any model",
            "npz",
            lambda file: Upload(file.name, load_maps(file)),
            lambda upload: st.session_state.update({"heads/upload": upload}),
            type="npz",
        )
        st.code(RECIPE)


def close_button(upload: Upload) -> None:
    st.button(
        f"Close {plain(upload.name)}",
        icon=":material/close:",
        on_click=lambda: st.session_state.update({"heads/upload": None}),
    )
