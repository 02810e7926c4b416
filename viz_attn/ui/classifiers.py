"""The classifiers that a visitor can choose from: the bundled ones, and their own."""

import re

import streamlit as st

from viz_attn.explain.classifier import Classifier
from viz_attn.loading import load_classifier
from viz_attn.sharing import fingerprint
from viz_attn.sharing.store import ID
from viz_attn.ui import link, widgets
from viz_attn.ui.engine import ON_ITS_WAY, wait_for_keras
from viz_attn.ui.launch import LAUNCHED, Own
from viz_attn.ui.share import things
from viz_attn.ui.view import View, visitor

TITLES = {
    "english": "English reviews",
    "english-raffel": "English, with the classic faults",
    "chinese": "中文 reviews",
}
OWN_NAMES = re.compile(r"yours|previous|trained(-\d+)?|launched-\d+")


def own() -> dict[str, Own]:
    """This visitor's models, by name. They live in the session, out of others' reach."""
    return visitor().own


def unbundled() -> dict[str, Own]:
    return LAUNCHED | own()


def add_classifier(name: str, model: Own) -> None:
    """Offer a visitor's model on every page, in place of any of that name, and choose it."""
    own()[name] = model
    choose(name)


def choose(name: str) -> None:
    visitor().classifier = name


def titles() -> dict[str, str]:
    return TITLES | {name: model.title for name, model in unbundled().items()}


def classifier_picker() -> str:
    """The name of the chosen classifier. Picking it loads nothing."""
    return pick_classifier(visitor(), "classifier", "Model")


def pick_classifier(view: View, name: str, label: str, default: str | None = None) -> str:
    """In a link, a visitor's own model goes by its id in the store, once it has one."""
    unread, written = link.current().unread, link.name_in_address(view, name)
    linked = "" if view.has(name) else unread.get(written, "")
    anothers = linked not in unbundled() and (OWN_NAMES.fullmatch(linked) or ID.fullmatch(linked))
    if anothers and (thing := things.receive(written, "classifier")):
        unread[written] = adopt(thing)
    chosen = widgets.select(view, name, label, titles(), default, width=280)
    if model := unbundled().get(chosen):
        link.carry(written, link.Thing("classifier", model.title, model.classifier))
    return chosen


def adopt(thing: link.Thing) -> str:
    """Offer a shared model on every page, and return its name there."""
    known = (name for name, model in list(own().items()) if model.classifier is thing.value)
    name = next(known, link.current().ids[thing.value])
    own().setdefault(name, Own(thing.title, thing.value))
    return name


def get_classifier(name: str) -> Classifier:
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
