"""The classifiers that a visitor can choose from: bundled, from Hugging Face, and their own."""

import sys

import streamlit as st

from viz_attn.errors import InputError
from viz_attn.explain.classifier import Classifier
from viz_attn.hub import offered
from viz_attn.hub.loading import as_classifier
from viz_attn.hub.names import SST2, SUGGESTED_MB, is_id
from viz_attn.loading import load_classifier
from viz_attn.sharing import fingerprint
from viz_attn.ui import link, transformers
from viz_attn.ui.engine import ON_ITS_WAY, wait_for_keras
from viz_attn.ui.launch import Own
from viz_attn.ui.menu import adopt, own, own_titles, pick_model, unbundled
from viz_attn.ui.view import View, visitor

__all__ = ["Own", "adopt", "own"]

TITLES = {
    "english": "English reviews",
    "english-raffel": "English, with the classic faults",
    "chinese": "中文 reviews",
}


def add_classifier(name: str, model: Own) -> None:
    """Offer a visitor's model on every page, in place of any of that name, and choose it."""
    own()[name] = model
    choose(name)
    if model.classifier.model.self_attention:
        visitor().transformer = name


def choose(name: str) -> None:
    visitor().classifier = name


def titles() -> dict[str, str]:
    names = [*offered.classifiers(), *filter(offered.classifies, transformers.opened())]
    return TITLES | transformers.titled(names) | own_titles()


def title_of(name: str) -> str:
    return titles().get(name, name)


def classifier_picker() -> str:
    """The name of the chosen classifier. Picking it loads nothing."""
    return pick_classifier(visitor(), "classifier", "Model")


def pick_classifier(view: View, name: str, label: str, default: str | None = None) -> str:
    return pick_model(view, name, label, titles, is_id, default)


def takes_pairs(name: str) -> bool:
    """Whether it is a classifier that does. Asking loads nothing."""
    if model := unbundled().get(name):
        return model.classifier.model.pairs
    return name not in TITLES and (name == SST2 or offered.classifies(name))


def get_classifier(
    name: str, view: View | None = None, field: str = "classifier"
) -> Classifier | None:
    """None while it is not on disk: then its download is offered here instead."""
    if name not in TITLES and name not in unbundled():
        if name in SUGGESTED_MB and name != SST2:  # which spares the download
            raise InputError(f"{name} has no classifier's head. See its attention on Heads.")
        ready = transformers.fetched(name, view or visitor(), field, "english")
        return fine_tuned(name) if ready else None
    if name in TITLES or "keras" in sys.modules:  # a launched model may be PyTorch's
        wait_for_keras()
    if model := unbundled().get(name):
        return model.classifier
    classifier, weights = bundled(name)
    link.stamp(name, weights)
    return classifier


@st.cache_resource(show_spinner=ON_ITS_WAY)
def bundled(name: str) -> tuple[Classifier, str]:
    """With the fingerprint of its weights."""
    classifier = load_classifier(name)
    classifier.explain("good 好")  # traces its functions, so that no visitor waits for that
    return classifier, fingerprint.of_classifier(classifier)


@st.cache_resource(show_spinner=ON_ITS_WAY, max_entries=8)
def fine_tuned(name: str) -> Classifier:
    """It holds a tokenizer, and only borrows its network."""
    classifier = as_classifier(transformers.borrowed(name))
    classifier.glance("good")  # traces what the first key needs
    return classifier
