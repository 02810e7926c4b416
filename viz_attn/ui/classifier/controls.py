"""The Classifier page's switches."""

from collections.abc import Collection
from functools import partial
from pathlib import Path

import streamlit as st

from viz_attn.explain.classifier import Classifier
from viz_attn.explain.study import MEASURES
from viz_attn.ui import widgets
from viz_attn.ui.classifier.view import ClassifierView
from viz_attn.ui.view import View

STYLE = Path(__file__).with_suffix(".css").read_text("utf-8")
HINT = '[class*="st-key-colour-"] button:nth-of-type(%d) p::after {content: "%s" / ""}'


def measure_picker(view: View, offered: Collection[str] = MEASURES) -> str:
    """Streamlit's buttons hold one line, so a style writes each one's hint."""
    titles = {name: MEASURES[name].title for name in offered}
    hints = (HINT % (at, MEASURES[name].hint) for at, name in enumerate(offered, 1))
    st.html(f"<style>{STYLE}{''.join(hints)}</style>")
    return widgets.choice(
        view, "colour", "Colour by", titles, label_visibility="collapsed", wrap=True
    )


def label_picker(view: ClassifierView, classifier: Classifier) -> None:
    if classifier.model.activation != "softmax" and classifier.model.outputs > 1:
        labels = {"": "The likeliest label"} | {name: name for name in classifier.class_names}
        widgets.select(
            view, "label", "Label to explain", labels, label_visibility="collapsed", width=200
        )
    else:
        view.reset("label")


def layer_picker(view: ClassifierView, classifier: Classifier, name: str) -> Classifier:
    """The classifier, with the attention layer that is to colour the text."""
    view.based_on(name, "layer")
    if (count := classifier.model.layers) == 1:
        return classifier
    layers = {layer: f"Attention layer {layer}" for layer in range(count)}
    style = {"label_visibility": "collapsed", "width": 180}
    layer = widgets.select(view, "layer", "Layer", layers, count - 1, **style)
    return classifier.coloured_by(layer)


def what_if(view: ClassifierView) -> None:
    with st.container(horizontal=True, vertical_alignment="center", width="content"):
        hint = "Make the model give every word the same weight, and see what it answers then."
        widgets.value(view, "even", "Spread attention evenly", help=hint)
        if view.struck:
            restore = partial(view.reset, "struck")
            st.button("Restore words", icon=":material/undo:", type="tertiary", on_click=restore)
