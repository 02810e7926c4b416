"""The Classifier page's switches."""

from collections.abc import Collection, Sequence

import streamlit as st

from viz_attn.explain.classifier import Classifier
from viz_attn.explain.study import MEASURES, title_of
from viz_attn.text.tokens import Span
from viz_attn.ui import link
from viz_attn.ui.classifier.heatmap import restore_words


def measure_picker(offered: Collection[str] = MEASURES) -> str:
    key = link.bind("colour", "attention", offered)
    st.segmented_control(
        "Colour by",
        offered,
        required=True,
        format_func=title_of,
        key=key,
        label_visibility="collapsed",
        wrap=True,
    )
    return st.session_state[key]


def label_picker(classifier: Classifier) -> str | None:
    """Which of several independent labels to explain. None is the likeliest."""
    if not classifier.independent_labels:
        return None
    options = ["", *classifier.class_names]
    label = st.selectbox(
        "Label to explain",
        options,
        format_func=lambda name: name or "The likeliest label",
        key=link.bind("label", "", options),
        label_visibility="collapsed",
        width=200,
    )
    return label or None


def what_if(struck: Sequence[Span]) -> bool:
    """Whether attention is to be spread evenly."""
    with st.container(horizontal=True, vertical_alignment="center", width="content"):
        even = st.toggle("Spread attention evenly", key=link.bind("even", False))
        if struck:
            st.button(
                "Restore words", icon=":material/undo:", type="tertiary", on_click=restore_words
            )
    return even
