"""The Classifier page's switches."""

from collections.abc import Collection
from functools import partial

import streamlit as st

from viz_attn.explain.classifier import Classifier
from viz_attn.explain.study import MEASURES, title_of
from viz_attn.ui import widgets
from viz_attn.ui.classifier.view import ClassifierView
from viz_attn.ui.view import View, view_of


def measure_picker(offered: Collection[str] = MEASURES, view: View | None = None) -> str:
    titles = {name: title_of(name) for name in offered}
    view = view or view_of(ClassifierView, "dataset")
    return widgets.choice(
        view, "colour", "Colour by", titles, label_visibility="collapsed", wrap=True
    )


def label_picker(view: ClassifierView, classifier: Classifier) -> None:
    if classifier.independent_labels:
        labels = {"": "The likeliest label"} | {name: name for name in classifier.class_names}
        widgets.select(
            view, "label", "Label to explain", labels, label_visibility="collapsed", width=200
        )
    else:
        view.reset("label")


def what_if(view: ClassifierView) -> None:
    with st.container(horizontal=True, vertical_alignment="center", width="content"):
        widgets.value(view, "even", "Spread attention evenly")
        if view.struck:
            restore = partial(view.reset, "struck")
            st.button("Restore words", icon=":material/undo:", type="tertiary", on_click=restore)
