"""What does my own model look at?"""

import streamlit as st

from viz_attn.ui import link
from viz_attn.ui.model.tab import show_upload
from viz_attn.ui.training.tab import show_training

PARTS = {"upload": "Upload weights", "train": "Train on a table"}

part = st.segmented_control(
    "Your model",
    PARTS,
    required=True,
    format_func=PARTS.__getitem__,
    key=link.bind("part", "upload", PARTS),
    label_visibility="collapsed",
)
if part == "train":
    show_training()
else:
    show_upload()
