"""The classifiers that a visitor can choose from: the bundled ones, and their own."""

from dataclasses import dataclass

import streamlit as st

from viz_attn.classifier import Classifier
from viz_attn.loading import load_classifier
from viz_attn.ui import link
from viz_attn.ui.engine import ON_ITS_WAY, wait_for_keras

TITLES = {
    "english": "English reviews",
    "english-raffel": "English, with the classic faults",
    "chinese": "中文 reviews",
}


@dataclass(frozen=True)
class Own:
    title: str
    classifier: Classifier


def own() -> dict[str, Own]:
    """This visitor's models, by name. They live in the session, out of others' reach."""
    return st.session_state.setdefault("own_classifiers", {})


def add_classifier(name: str, model: Own) -> None:
    """Offer a visitor's model on every page, in place of any of that name, and choose it."""
    own()[name] = model
    choose(name)


def choose(name: str) -> None:
    st.session_state["classifier"] = link.view().kept["classifier"] = name


def titles() -> dict[str, str]:
    return TITLES | {name: model.title for name, model in own().items()}


def classifier_picker() -> str:
    """The name of the chosen classifier. Picking it loads nothing."""
    names = titles()
    key = link.bind("model", "english", names, key="classifier")
    return st.selectbox("Model", names, format_func=names.__getitem__, key=key, width=280)


def get_classifier(name: str) -> Classifier:
    if name in own():
        return own()[name].classifier
    wait_for_keras()
    return bundled(name)


@st.cache_resource(show_spinner=ON_ITS_WAY)
def bundled(name: str) -> Classifier:
    classifier = load_classifier(name)
    classifier.explain("good 好")  # traces its functions, so that no visitor waits for that
    return classifier
