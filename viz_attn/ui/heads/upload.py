"""Attention that was computed elsewhere, opened from an .npz in place of the model's."""

from dataclasses import dataclass

import streamlit as st

from viz_attn.errors import InputError
from viz_attn.files.npz import load_maps
from viz_attn.results.maps import AttentionMaps
from viz_attn.ui.escaping import plain
from viz_attn.ui.link import Thing
from viz_attn.ui.share import things
from viz_attn.ui.uploads import drop_zone

RECIPE = """numpy.savez(
    "attention.npz",
    weights=weights,  # (layers, heads, queries, keys)
    tokens=tokens,
    key_tokens=source,  # only for cross-attention
    visible=mask,  # optional: (queries, keys), 1 = seen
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
    key = f"{uploader_key()}/popover"  # a new key closes it
    with st.popover("Open .npz", icon=":material/upload:", type="tertiary", key=key):
        drop_zone("Attention from any model", type="npz", key=uploader_key(), on_change=take_file)
        if problem := st.session_state.get("heads/upload_problem"):
            st.error(plain(problem))
        st.code(RECIPE)


def uploader_key() -> str:
    return f"heads/uploader/{st.session_state.get('heads/uploads', 0)}"


def take_file() -> None:
    """A file that can't be read leaves the open one as it is."""
    state = st.session_state
    state["heads/upload_problem"] = None
    if file := state[uploader_key()]:
        try:
            state["heads/upload"] = Upload(file.name, load_maps(file))
        except InputError as error:
            state["heads/upload_problem"] = f"{file.name}: {error}"
        else:
            state["heads/uploads"] = state.get("heads/uploads", 0) + 1  # frees the file's bytes


def close_button(upload: Upload) -> None:
    st.button(
        f"Close {plain(upload.name)}",
        icon=":material/close:",
        on_click=lambda: st.session_state.update({"heads/upload": None}),
    )
